#include "gateway/gateway.h"

#include <charconv>

#include "core/farm_errors.h"
#include "gateway/results.h"
#include "gateway/submission.h"
#include "gateway/work_folder.h"
#include "job/describe.h"
#include "scene/frames.h"
#include "server/dashboard/web_call.h"
#include "wire/forbidden.h"
#include "wire/machine.h"

namespace kiln {
namespace {

constexpr double kUploadGigabytes = 20;
constexpr double kTileGigabytes = 20;
constexpr int64_t kTileMemory = 256 << 20;
constexpr int kImportSeconds = 900;
// An import holds its files, and blobs that may be larger than they are.
constexpr int kImportDiskPerUpload = 3;
constexpr uint64_t kMostJsonBytes = 1 << 20;
// Each takes a thread.
constexpr int kMostVisitsOfOne = 24;

SandboxLimits import_limits(int64_t upload_bytes) {
  int seconds = kImportSeconds;
  if (const std::optional<std::string> text = environment_variable("KILN_IMPORT_SECONDS")) {
    const char* end = std::to_address(text->end());
    if (const auto [after, error] = std::from_chars(text->data(), end, seconds);
        after != end || error != std::errc() || seconds < 1)
      throw InputError("KILN_IMPORT_SECONDS must be a whole number above 0");
  }
  const double share =
      static_cast<double>(Allowance::of_this_process().memory) / (GatewayResources::kImportsAtOnce + 0.5);
  return {.time = std::chrono::seconds(seconds),
          .memory_bytes = size_cap("KILN_IMPORT_GB", share / 1e9),
          .disk_bytes = kImportDiskPerUpload * upload_bytes};
}

int64_t job_in(const HttpRequest& request) {
  if (const std::optional<int64_t> job = request.number("job")) return *job;
  throw InputError("job is needed");
}

Value json_in(const HttpRequest& request) { return Value::parse(request.read_body(kMostJsonBytes)); }

HttpReply find_missing(const std::shared_ptr<Visit>& visit, const HttpRequest& request) {
  std::vector<Value> missing = json_in(request).items();
  std::erase_if(missing, [&](const Value& chunk) { return visit->uploads->has(Hash::from_hex(chunk.text())); });
  return json_reply(Value::list(missing));
}

HttpReply put_chunk(const std::shared_ptr<Visit>& visit, const HttpRequest& request) {
  const Hash name = Hash::from_hex(request.parameter("name"));
  visit->uploads->put(name, request.read_body(kMostChunkBytes));
  return json_reply(Value::object());
}

HttpReply list_contents(const std::shared_ptr<Visit>& visit, const HttpRequest& request) {
  return json_reply(list_upload(*visit, Hash::from_hex(request.parameter("upload"))));
}

HttpReply submit(const std::shared_ptr<Visit>& visit, const HttpRequest& request) {
  const SubmittedJob job = submit_order(*visit, json_in(request), JobPurpose::kFiles);
  return json_reply(Value::object({{"id", job.id}, {"warnings", job.warnings}}));
}

// A line of JSON with the warnings, and then the picture.
HttpReply preview(const std::shared_ptr<Visit>& visit, const HttpRequest& request) {
  const SubmittedJob job = submit_order(*visit, json_in(request), JobPurpose::kPreview);
  return {.type = media_type(""), .body = job.warnings.dump() + "\n" + take_preview(visit, job.id)};
}

// What `kiln render --stream` prints, after {"warnings": [...]}. It ends with {"error": ...} unless the job is done.
HttpReply render(const std::shared_ptr<Visit>& visit, const HttpRequest& request) {
  const auto stream = [visit, order = json_in(request)](const HttpSink& send) {
    try {
      const SubmittedJob job = submit_order(*visit, order, JobPurpose::kTiles);
      stream_tiles(*visit, job.id, job.warnings, send);
    } catch (const Error& error) {
      send(Value::object({{"error", printable(error.what())}}).dump() + "\n");
    }
  };
  return {.type = media_type(""), .stream = stream};
}

HttpReply results(const std::shared_ptr<Visit>& visit, const HttpRequest& request) {
  return json_reply(describe_results(*visit, job_in(request)));
}

HttpReply download(const std::shared_ptr<Visit>& visit, const HttpRequest& request) {
  return download_results(visit, job_in(request),
                          {.format = request.parameter("format"),
                           .frames = request.parameter("frames"),
                           .layer = request.parameter("layer"),
                           .as_tar = request.parameters.contains("tar"),
                           .is_saved = request.parameters.contains("save"),
                           .only_checks = request.parameters.contains("check")});
}

HttpReply schema(const std::shared_ptr<Visit>&, const HttpRequest&) {
  return json_reply(Value::parse(describe_schema("")));
}

HttpReply list_frames(const std::shared_ptr<Visit>&, const HttpRequest& request) {
  const std::vector<int> frames = parse_frames(request.parameter("frames"));
  return json_reply(Value::list({frames.begin(), frames.end()}));
}

struct GatewayCall {
  std::string_view method;
  std::string_view name;
  HttpReply (*answer)(const std::shared_ptr<Visit>&, const HttpRequest&);
};

// For artists and admins. The coordinator answers all the others.
constexpr auto kCalls = std::to_array<GatewayCall>({
    {"POST", "missing", find_missing},
    {"POST", "chunk", put_chunk},
    {"GET", "contents", list_contents},
    {"POST", "submit", submit},
    {"POST", "preview", preview},
    {"POST", "render", render},
    {"GET", "results", results},
    {"GET", "download", download},
    {"GET", "schema", schema},
    {"GET", "frames", list_frames},
});

}  // namespace

Gateway::Gateway(Connection& farm, const Home& home, const std::string& engine, Value fingerprint)
    : farm_(farm),
      people_(home.cache / "gateway/people"),
      fingerprint_(std::move(fingerprint)),
      resources_{.work = home.cache / "gateway/work",
                 .engine = engine,
                 .upload_bytes = size_cap("KILN_UPLOAD_GB", kUploadGigabytes),
                 .tiles = LocalCache(home.cache / "gateway/tiles", size_cap("KILN_CACHE_GB", kTileGigabytes),
                                     LocalCache::Hold::kNothing, kTileMemory)} {
  resources_.import_limits = import_limits(resources_.upload_bytes);
  WorkFolder::remove_abandoned(resources_.work);
  UploadStore::remove_unused(people_);
}

void Gateway::check_token(const std::string& token) const { farm_.with_token(token)->who_am_i({}); }

std::shared_ptr<Visit> Gateway::begin_visit(const HttpRequest& request) {
  std::unique_ptr<Connection> connection = farm_.with_token(request.token);
  if (connection->who_am_i(request.stop).role() == "viewer") throw Forbidden("a viewer may only watch");
  const Hash person = Hash::of(request.token);
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<UploadStore>& uploads = uploads_[person];
  if (!uploads) uploads = std::make_shared<UploadStore>(people_ / person.hex(), resources_.upload_bytes);
  if (uploads.use_count() > kMostVisitsOfOne)
    throw HttpError(kHttpTooManyRequests, "you have too many uploads and downloads under way; wait for some to end");
  return std::make_shared<Visit>(resources_, uploads, std::move(connection), request.stop);
}

HttpReply Gateway::answer(const HttpRequest& request) {
  const std::string_view name = std::string_view(request.path).substr(kApiPrefix.size());
  if (name == "me") {
    const v1::User user = farm_.with_token(request.token)->who_am_i(request.stop);
    return json_reply(Value::object({{"name", user.name()},
                                     {"role", user.role()},
                                     {"isGateway", true},
                                     {"uploadBytes", resources_.upload_bytes},
                                     {"uploadFiles", int64_t{kMostUploadFiles}}})
                          .with("fingerprint", fingerprint_));
  }
  for (const GatewayCall& call : kCalls) {
    if (call.name == name && call.method == request.method) return call.answer(begin_visit(request), request);
  }
  return to_http_reply(farm_.with_token(request.token)->browse(to_web_request(request), request.stop));
}

}  // namespace kiln
