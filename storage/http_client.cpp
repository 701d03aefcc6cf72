#include "storage/http_client.h"

#include <curl/curl.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <future>

#include "core/farm_errors.h"
#include "storage/home.h"

namespace kiln {
namespace {

constexpr long kConnectSeconds = 5;          // NOLINT(google-runtime-int): libcurl's options are longs.
constexpr long kLeastBytesPerSecond = 1024;  // NOLINT(google-runtime-int)

struct Transfer {
  CURL* handle;
  HttpCall& call;
  HttpAnswer answer;
  bool is_cut_short = false;
  // None may pass through libcurl.
  std::exception_ptr failure;
};

int64_t content_length(CURL* handle) {
  curl_off_t length = -1;
  curl_easy_getinfo(handle, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
  return length;
}

size_t take_answer(const char* bytes, size_t /*one*/, size_t count, Transfer* transfer) try {
  std::string& body = transfer->answer.body;
  const size_t most = transfer->call.most_bytes;
  if (body.empty()) body.reserve(std::min<size_t>(std::max<int64_t>(content_length(transfer->handle), 0), most));
  transfer->is_cut_short = body.size() + count > most;
  body.append(bytes, std::min(count, most - body.size()));
  return transfer->is_cut_short ? 0 : count;
} catch (...) {
  transfer->failure = std::current_exception();
  return 0;
}

size_t give_body(char* into, size_t /*one*/, size_t most, Transfer* transfer) try {
  return transfer->call.body->next(most).copy(into, most);
} catch (...) {
  transfer->failure = std::current_exception();
  return CURL_READFUNC_ABORT;
}

int check_stop(Transfer* transfer, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
  return transfer->call.stop.stop_requested() ? 1 : 0;
}

// A range's header is such as "bytes 0-9/100".
int64_t whole_size(CURL* handle) {
  curl_header* header = nullptr;
  if (curl_easy_header(handle, "Content-Range", 0, CURLH_HEADER, -1, &header) != CURLHE_OK)
    return content_length(handle);
  const std::string_view range = header->value;
  int64_t size = -1;
  std::from_chars(range.begin() + (range.find('/') + 1), range.end(), size);
  return size;
}

using TextList = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;

TextList start_list(const std::string& first) {
  TextList list(curl_slist_append(nullptr, first.c_str()), curl_slist_free_all);
  if (!list) throw std::bad_alloc();
  return list;
}

void configure(Transfer& transfer, const curl_slist* headers, const curl_slist* route) {
  CURL* handle = transfer.handle;
  const HttpCall& call = transfer.call;
  curl_easy_reset(handle);
  curl_easy_setopt(handle, CURLOPT_URL, call.url.c_str());
  curl_easy_setopt(handle, CURLOPT_CUSTOMREQUEST, call.method);
  curl_easy_setopt(handle, CURLOPT_NOBODY, std::string_view(call.method) == "HEAD" ? 1L : 0L);
  curl_easy_setopt(handle, CURLOPT_HTTPHEADER, headers);
  if (!call.via.empty()) curl_easy_setopt(handle, CURLOPT_CONNECT_TO, route);
  curl_easy_setopt(handle, CURLOPT_USERAGENT, "Kiln");
  curl_easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(handle, CURLOPT_PROXY, "");
  curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
  curl_easy_setopt(handle, CURLOPT_LOW_SPEED_LIMIT, kLeastBytesPerSecond);
  curl_easy_setopt(handle, CURLOPT_LOW_SPEED_TIME, call.patience.count());
  if (const auto file = environment_variable("SSL_CERT_FILE")) curl_easy_setopt(handle, CURLOPT_CAINFO, file->c_str());
  curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, take_answer);
  curl_easy_setopt(handle, CURLOPT_WRITEDATA, &transfer);
  curl_easy_setopt(handle, CURLOPT_NOPROGRESS, 0L);
  curl_easy_setopt(handle, CURLOPT_XFERINFOFUNCTION, check_stop);
  curl_easy_setopt(handle, CURLOPT_XFERINFODATA, &transfer);
  if (!call.body) return;
  curl_easy_setopt(handle, CURLOPT_UPLOAD, 1L);
  curl_easy_setopt(handle, CURLOPT_INFILESIZE_LARGE, curl_off_t{call.body->left()});
  curl_easy_setopt(handle, CURLOPT_READFUNCTION, give_body);
  curl_easy_setopt(handle, CURLOPT_READDATA, &transfer);
}

}  // namespace

HttpAnswer HttpClient::send(HttpCall call) {
  if (call.stop.stop_requested()) throw Interrupted();
  std::unique_lock lock(mutex_);
  if (idle_.empty()) idle_.emplace_back(curl_easy_init(), curl_easy_cleanup);
  std::shared_ptr<void> handle = std::move(idle_.back());
  idle_.pop_back();
  lock.unlock();

  // Asking leave to send a body would cost each tile a round trip.
  const TextList headers = start_list("Expect:");
  const TextList route = start_list("::" + call.via);
  if (!handle) throw std::bad_alloc();
  for (const std::string& header : call.headers) curl_slist_append(headers.get(), header.c_str());
  Transfer transfer{handle.get(), call};
  configure(transfer, headers.get(), route.get());
  const CURLcode result = curl_easy_perform(handle.get());
  if (transfer.failure) std::rethrow_exception(transfer.failure);
  if (result == CURLE_ABORTED_BY_CALLBACK) throw Interrupted();
  if (result != CURLE_OK && !transfer.is_cut_short) throw Unavailable("{}", curl_easy_strerror(result));
  long status = 0;  // NOLINT(google-runtime-int)
  curl_easy_getinfo(handle.get(), CURLINFO_RESPONSE_CODE, &status);
  transfer.answer.status = static_cast<int>(status);
  transfer.answer.size = whole_size(handle.get());
  lock.lock();
  idle_.push_back(std::move(handle));
  return std::move(transfer.answer);
}

void for_each_at_once(size_t count, size_t threads, const std::function<void(size_t)>& action) {
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    try {
      for (size_t index = next++; index < count; index = next++) action(index);
    } catch (...) {
      next = count;
      throw;
    }
  };
  std::vector<std::future<void>> helpers;
  while (helpers.size() + 1 < std::min(count, threads)) helpers.push_back(std::async(std::launch::async, work));
  work();
  for (std::future<void>& helper : helpers) helper.get();
}

}  // namespace kiln
