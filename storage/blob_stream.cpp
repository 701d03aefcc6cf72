#include "storage/blob_stream.h"

#include <openssl/evp.h>

#include "core/reserve_bytes.h"

namespace kiln {
namespace {

// Hash::of(), for content that comes in pieces.
class Hasher {
 public:
  Hasher() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
    if (!context_ || EVP_DigestInit(context_.get(), EVP_sha256()) != 1) throw std::bad_alloc();
  }

  void add(std::string_view piece) const { EVP_DigestUpdate(context_.get(), piece.data(), piece.size()); }
  void expect(const Hash& name) const {
    Hash hash;
    EVP_DigestFinal(context_.get(), hash.digest.data(), nullptr);
    if (hash != name) throw DamagedBlob("blob {} does not match its name", name.hex());
  }

 private:
  std::shared_ptr<EVP_MD_CTX> context_;
};

}  // namespace

BlobStream::BlobStream(Blob blob, ByteRange range) : left_(range.within(std::ssize(*blob)).length) {
  source_ = [blob = std::move(blob), offset = static_cast<size_t>(range.offset)](size_t most) mutable {
    const std::string_view piece = std::string_view(*blob).substr(offset, most);
    offset += piece.size();
    return piece;
  };
}

std::string_view BlobStream::next(size_t most) {
  if (left_ == 0) return {};
  const std::string_view piece = source_(std::min<size_t>(most, left_));
  if (piece.empty()) throw DamagedBlob("a blob ended {} bytes early", left_);
  left_ -= std::ssize(piece);
  return piece;
}

Blob BlobStream::read_all() {
  std::string content = reserve_bytes(left_);
  while (left_ > 0) content += next();
  return std::make_shared<const std::string>(std::move(content));
}

BlobStream BlobStream::checked(const Hash& name) && {
  const Hasher hasher;
  const int64_t length = left_;
  if (length == 0) hasher.expect(name);
  return {length, [stream = std::move(*this), hasher, name](size_t most) mutable {
            const std::string_view piece = stream.next(most);
            hasher.add(piece);
            if (stream.left() == 0) hasher.expect(name);
            return piece;
          }};
}

}  // namespace kiln
