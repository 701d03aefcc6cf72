#include "wire/rpc/bucket_transfers.h"

#include "wire/limits.h"
#include "wire/messages.h"

namespace kiln {
namespace {

// Blobs are signed in batches, each of which should be under way before its URLs expire.
constexpr size_t kBatchBlobs = 256;
constexpr size_t kBatchBytes = size_t{32} << 20;
constexpr size_t kCallsAtOnce = 8;

}  // namespace

std::vector<std::string> BucketTransfers::urls(v1::SignRequest request, const Sign& sign) {
  std::unique_lock lock(mutex_);
  v1::UrlForm form = form_;
  lock.unlock();
  request.set_known_form(form.id());
  const v1::Signatures reply = sign(request);
  if (reply.signatures().size() != request.blobs().size()) {
    may_have_bucket_ = false;
    return {};
  }
  if (reply.has_form()) {
    lock.lock();
    form_ = form = reply.form();
  }
  const std::vector<Hash> names = unpack(request.blobs());
  const std::string& tail = request.sizes().empty() ? form.read_tail() : form.write_tail();
  std::vector<std::string> found;
  for (const Hash& signature : unpack(reply.signatures()))
    found.push_back(signature == Hash() ? "" : form.head() + names[found.size()].hex() + tail + signature.hex());
  return found;
}

std::vector<Hash> BucketTransfers::upload(std::span<const Hash> names, const std::function<Blob(const Hash&)>& read,
                                          const Sign& sign, const Confirm& confirm, const std::stop_token& stop) {
  while (!names.empty() && may_have_bucket_) {
    std::vector<Blob> blobs;
    v1::SignRequest request;
    for (size_t bytes = 0; blobs.size() < std::min(names.size(), kBatchBlobs) && bytes < kBatchBytes;) {
      bytes += blobs.emplace_back(read(names[blobs.size()]))->size();
      request.add_sizes(std::ssize(*blobs.back()));
    }
    request.set_blobs(pack(names.first(blobs.size())));
    const std::vector<std::string> places = urls(request, sign);
    if (places.empty()) break;
    for_each_at_once(blobs.size(), kCallsAtOnce, [&](size_t index) {
      client_.put(places[index], names[index], [&] { return BlobStream(blobs[index]); }, BucketClient::kTries, stop);
    });
    v1::StoredBlobs stored;
    stored.set_blobs(request.blobs());
    *stored.mutable_sizes() = request.sizes();
    confirm(stored);
    names = names.subspan(blobs.size());
  }
  return {names.begin(), names.end()};
}

std::vector<Hash> BucketTransfers::download(std::span<const Hash> names,
                                            const std::function<void(const Hash&, const Blob&)>& receive,
                                            const Sign& sign, const std::stop_token& stop) {
  std::vector<Hash> left;
  std::mutex receiving;
  while (!names.empty() && may_have_bucket_) {
    v1::SignRequest request;
    request.set_blobs(pack(names.first(std::min(names.size(), kBatchBlobs))));
    const std::vector<std::string> places = urls(request, sign);
    for_each_at_once(places.size(), kCallsAtOnce, [&](size_t index) {
      std::optional<HttpAnswer> answer;
      if (!places[index].empty())
        answer = client_.call({.url = places[index], .most_bytes = limits::kBlobBytes, .stop = stop});
      const bool is_whole = answer && Hash::of(answer->body) == names[index];
      const std::scoped_lock lock(receiving);
      if (is_whole) {
        receive(names[index], std::make_shared<const std::string>(std::move(answer->body)));
      } else {
        left.push_back(names[index]);
      }
    });
    names = names.subspan(places.size());
  }
  left.insert(left.end(), names.begin(), names.end());
  return left;
}

}  // namespace kiln
