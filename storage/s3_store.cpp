#include "storage/s3_store.h"

#include <expat.h>
#include <openssl/evp.h>

#include <array>
#include <charconv>
#include <ctime>

#include "core/text.h"
#include "core/waiting.h"

namespace kiln {
namespace {

constexpr std::chrono::minutes kUrlLife{15};
// A pass is dated back to the start of such a period, so that its holders are sent its long tails only that often.
using PassPeriod = std::chrono::duration<int64_t, std::ratio<300>>;
constexpr int64_t kPieceBytes = 4 << 20;
constexpr size_t kCallsAtOnce = 32;
constexpr std::string_view kBlobFolder = "blobs/";
constexpr const char* kChecksumHeader = "x-amz-checksum-sha256";

enum S3Status : uint16_t {
  kPartial = 206,
  kNotFound = 404,
  kPastTheEnd = 416,
  kSlowDown = 429,
  kFirstServerError = 500
};

std::string in_base64(const Hash& name) {
  std::array<uint8_t, 2 * sizeof(Hash)> text{};
  const int length = EVP_EncodeBlock(text.data(), name.digest.data(), sizeof(Hash));
  return {text.begin(), text.begin() + length};
}

S3Signer::Fields write_headers(const Hash& name, int64_t size) {
  return {{"content-length", std::to_string(size)}, {kChecksumHeader, in_base64(name)}};
}

using Elements = std::vector<std::pair<std::string, std::string>>;

// Each element's name and text, in the order that they end. None unless it is well formed.
Elements read_xml(const std::string& xml) {
  struct Reading {
    Elements elements;
    std::string text;
  } reading;
  const std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser(XML_ParserCreate(nullptr), XML_ParserFree);
  XML_SetUserData(parser.get(), &reading);
  XML_SetElementHandler(
      parser.get(), [](void* data, const char*, const char**) { static_cast<Reading*>(data)->text.clear(); },
      [](void* data, const char* name) {
        auto& [elements, text] = *static_cast<Reading*>(data);
        elements.emplace_back(name, std::exchange(text, {}));
      });
  XML_SetCharacterDataHandler(parser.get(), [](void* data, const char* text, int length) {
    static_cast<Reading*>(data)->text.append(text, length);
  });
  const bool is_whole = XML_Parse(parser.get(), xml.data(), static_cast<int>(xml.size()), 1) == XML_STATUS_OK;
  return is_whole ? std::move(reading.elements) : Elements();
}

std::string text_of(const Elements& elements, std::string_view name) {
  const auto found = std::ranges::find(elements, name, &Elements::value_type::first);
  return found == elements.end() ? "" : found->second;
}

std::string describe_refusal(const HttpAnswer& answer) {
  constexpr size_t kLongest = 200;
  const Elements error = read_xml(answer.body);
  if (text_of(error, "Code").empty()) return fmt::format("it answers with status {}", answer.status);
  return printable_line(fmt::format("{} ({})", text_of(error, "Code"), text_of(error, "Message").substr(0, kLongest)));
}

BlobInfo::Time parse_time(const std::string& text) {
  std::tm fields{};
  strptime(text.c_str(), "%Y-%m-%dT%H:%M:%S", &fields);
  return BlobInfo::Time::clock::from_time_t(timegm(&fields));
}

void add_listed(const Elements& page, const std::string& folder, std::vector<BlobInfo>& blobs) {
  std::string hex;
  BlobInfo blob;
  for (const auto& [name, text] : page) {
    if (name == "Key") hex = text.starts_with(folder) ? text.substr(folder.size()) : "";
    if (name == "Size") std::from_chars(text.data(), std::to_address(text.end()), blob.size);
    if (name == "LastModified") blob.last_use = parse_time(text);
    if (name != "Contents" || !names_a_blob(hex)) continue;
    blob.name = Hash::from_hex(hex);
    blobs.push_back(blob);
  }
}

}  // namespace

std::optional<HttpAnswer> BucketClient::call(const HttpCall& request) {
  return attempt([&] { return request; }, kTries);
}

void BucketClient::put(const std::string& url, const Hash& name, const std::function<BlobStream()>& content, int tries,
                       const std::stop_token& stop) {
  const std::string checksum = fmt::format("{}: {}", kChecksumHeader, in_base64(name));
  const auto request = [&] {
    return HttpCall{.method = "PUT", .url = url, .headers = {checksum}, .body = content(), .stop = stop};
  };
  if (!attempt(request, tries)) throw BucketTrouble("the bucket does not exist");
}

std::optional<HttpAnswer> BucketClient::attempt(const std::function<HttpCall()>& make_request, int tries) {
  // Only what fails at once is worth repeating before anyone is told.
  const Clock::time_point deadline = Clock::now() + std::chrono::seconds(2);
  for (Backoff backoff;;) {
    HttpCall request = make_request();
    request.via = via_;
    std::string cause;
    try {
      HttpAnswer answer = http_.send(request);
      if (answer.is_success() || answer.status == kPastTheEnd) return answer;
      // A proxy whose server is away may answer 404 too, and that must not pass for the loss of every blob.
      // The answer to HEAD cannot be told apart, but only has a client send its files again.
      const bool is_head = std::string_view(request.method) == "HEAD";
      if (answer.status == kNotFound && (is_head || text_of(read_xml(answer.body), "Code") == "NoSuchKey"))
        return std::nullopt;
      if (answer.status < kFirstServerError && answer.status != kSlowDown) tries = 1;
      cause = describe_refusal(answer);
    } catch (const Unavailable& error) {
      cause = error.what();
    }
    if (--tries == 0 || Clock::now() > deadline) {
      const std::string server = request.url.substr(0, request.url.find('/', std::string_view("https://").size()));
      throw BucketTrouble("the bucket at {} cannot be used: {}", server, cause);
    }
    backoff.wait(request.stop);
  }
}

BucketPass::BucketPass(const S3Settings& settings, std::string folder)
    : endpoint_(settings.public_endpoint),
      folder_(std::move(folder)),
      signer_(settings, endpoint_, std::chrono::floor<PassPeriod>(std::chrono::system_clock::now()), kUrlLife) {}

std::string BucketPass::write_tail() const { return signer_.tail({}, write_headers({}, 0)); }

Hash BucketPass::sign_write(const Hash& name, int64_t size) const {
  return signer_.signature("PUT", folder_ + name.hex(), {}, write_headers(name, size));
}

S3Store::S3Store(S3Settings settings)
    : settings_(std::move(settings)),
      folder_(escape_url(fmt::format("/{}/{}{}", settings_.bucket, settings_.prefix, kBlobFolder), "/")) {}

std::string S3Store::url(const char* method, const std::string& path, const S3Signer::Fields& parameters,
                         const S3Signer::Fields& headers) const {
  const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  return S3Signer(settings_, settings_.endpoint, now, kUrlLife).url(method, path, parameters, headers);
}

std::optional<HttpAnswer> S3Store::read_piece(const Hash& name, int64_t offset, int64_t most) {
  const int64_t last = offset + std::clamp<int64_t>(most, 1, kPieceBytes) - 1;
  std::optional<HttpAnswer> piece = client_.call(
      {.url = url("GET", folder_ + name.hex()), .headers = {fmt::format("Range: bytes={}-{}", offset, last)}});
  if (piece && piece->status == kPastTheEnd) return HttpAnswer{.size = 0};
  if (piece && (piece->size < 0 || (offset > 0 && piece->status != kPartial)))
    throw BucketTrouble("the bucket's server does not read parts of objects");
  return piece;
}

std::optional<BlobStream> S3Store::read(const Hash& name, ByteRange range) {
  std::optional<HttpAnswer> first = read_piece(name, range.offset, range.length);
  if (!first) return std::nullopt;
  range = range.within(first->size);
  return BlobStream(range.length,
                    [this, name, range, piece = std::move(first->body), taken = size_t{0}](size_t most) mutable {
                      if (taken == piece.size()) {
                        piece = read_piece(name, range.offset, range.length).value_or(HttpAnswer()).body;
                        taken = 0;
                      }
                      const std::string_view bytes = std::string_view(piece).substr(taken, most);
                      taken += bytes.size();
                      range = {range.offset + std::ssize(bytes), range.length - std::ssize(bytes)};
                      return bytes;
                    });
}

void S3Store::write(const Hash& name, BlobStream content) {
  const std::string signed_url = url("PUT", folder_ + name.hex(), {}, write_headers(name, content.left()));
  const auto passing = [&] { return BlobStream(content.left(), [&](size_t most) { return content.next(most); }); };
  client_.put(signed_url, name, passing, 1, {});
}

std::optional<int64_t> S3Store::size(const Hash& name) {
  const std::optional<HttpAnswer> answer = client_.call({.method = "HEAD", .url = url("HEAD", folder_ + name.hex())});
  return answer ? std::optional(answer->size) : std::nullopt;
}

void S3Store::remove(const Hash& name) {
  client_.call({.method = "DELETE", .url = url("DELETE", folder_ + name.hex())});
}

std::vector<BlobInfo> S3Store::list() {
  const std::string folder = settings_.prefix + std::string(kBlobFolder);
  S3Signer::Fields parameters{{"list-type", "2"}, {"prefix", folder}};
  for (std::vector<BlobInfo> blobs;;) {
    const Elements page =
        read_xml(client_.call({.url = url("GET", '/' + settings_.bucket, parameters)}).value_or(HttpAnswer()).body);
    if (page.empty() || page.back().first != "ListBucketResult")
      throw BucketTrouble("{} does not answer as an S3 server does", settings_.endpoint);
    add_listed(page, folder, blobs);
    if (text_of(page, "IsTruncated") != "true") return blobs;
    const std::string next = text_of(page, "NextContinuationToken");
    if (std::exchange(parameters["continuation-token"], next) == next)
      throw BucketTrouble("{} does not say where its list goes on", settings_.endpoint);
  }
}

size_t S3Store::calls_at_once() const { return kCallsAtOnce; }

}  // namespace kiln
