#pragma once

#include "core/farm_errors.h"
#include "storage/blob_store.h"
#include "storage/http_client.h"
#include "storage/s3_signer.h"

namespace kiln {

// The bucket cannot be reached, or has refused. Like a full disk, this is waited out and shown to people.
class BucketTrouble : public DiskFull {
 public:
  using DiskFull::DiskFull;
};

// Calls a bucket by signed URLs, which is all that workers and clients can do. Each call is tried a few times, unless
// it streams a body, and then throws BucketTrouble. Safe from several threads.
class BucketClient {
 public:
  // `via` is as in HttpCall.
  explicit BucketClient(std::string via = {}) : via_(std::move(via)) {}

  // Empty if there is no such object.
  std::optional<HttpAnswer> call(const HttpCall& request);
  // The server checks the content against the name.
  void put(const std::string& url, const Hash& name, const std::function<BlobStream()>& content, int tries,
           const std::stop_token& stop);

  static constexpr int kTries = 4;

 private:
  std::optional<HttpAnswer> attempt(const std::function<HttpCall()>& make_request, int tries);

  std::string via_;
  HttpClient http_;
};

// Leave for others to move blobs to and from a bucket, for a quarter of an hour at most.
class BucketPass {
 public:
  // A URL is the head, the blob's name, a tail and a signature.
  std::string head() const { return endpoint_ + folder_; }
  std::string read_tail() const { return signer_.tail({}, {}); }
  std::string write_tail() const;
  Hash sign_read(const Hash& name) const { return signer_.signature("GET", folder_ + name.hex(), {}, {}); }
  // It is good for exactly that content.
  Hash sign_write(const Hash& name, int64_t size) const;

 private:
  friend class S3Store;
  BucketPass(const S3Settings& settings, std::string folder);

  std::string endpoint_;
  std::string folder_;
  S3Signer signer_;
};

// Blobs as objects named PREFIX/blobs/HASH. It touches no other object, and knows only when each was written.
class S3Store : public BlobStore {
 public:
  explicit S3Store(S3Settings settings);

  // A large blob that is removed while it is being read ends early.
  std::optional<BlobStream> read(const Hash& name, ByteRange range) override;
  void write(const Hash& name, BlobStream content) override;
  std::optional<int64_t> size(const Hash& name) override;
  void remove(const Hash& name) override;
  std::vector<BlobInfo> list() override;
  size_t calls_at_once() const override;

  BucketPass pass() const { return {settings_, folder_}; }

 private:
  std::string url(const char* method, const std::string& path, const S3Signer::Fields& parameters = {},
                  const S3Signer::Fields& headers = {}) const;
  std::optional<HttpAnswer> read_piece(const Hash& name, int64_t offset, int64_t most);

  S3Settings settings_;
  // The escaped path of the objects, up to their names.
  std::string folder_;
  BucketClient client_;
};

}  // namespace kiln
