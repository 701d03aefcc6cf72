#include "gateway/results.h"

#include <algorithm>

#include "client/collector.h"
#include "client/job_json.h"
#include "client/receipt.h"
#include "client/tile_stream.h"
#include "core/farm_errors.h"
#include "gateway/archives.h"
#include "gateway/pass_picture.h"
#include "gateway/work_folder.h"
#include "picture/output_paths.h"
#include "scene/frames.h"
#include "server/dashboard/site.h"
#include "wire/messages.h"
#include "wire/versions.h"

namespace kiln {
namespace {

namespace fs = std::filesystem;

// Each time, the coordinator makes the lost tiles again.
constexpr int kMostLosses = 20;

struct Collection {
  int64_t job = 0;
  std::vector<int> frames;
  // Whether the store may evict what has been delivered.
  bool acknowledges = false;
  bool with_drafts = false;
  Collector::OpenDelivery open;
  std::function<void(const v1::JobStatus&)> on_update = [](const v1::JobStatus&) {};
};

v1::WatchRequest watch_for(const Collection& wanted) {
  v1::WatchRequest request;
  request.set_job(wanted.job);
  request.set_protocol(kProtocol);
  request.set_with_tiles(true);
  request.set_with_drafts(wanted.with_drafts);
  request.mutable_frames()->Assign(wanted.frames.begin(), wanted.frames.end());
  return request;
}

void require_done(const v1::JobStatus& last) {
  if (last.state() == v1::JOB_STATE_CANCELLED)
    throw Error("job {} was cancelled before all of this was made", last.id());
  if (last.state() != v1::JOB_STATE_DONE) throw Error("job {} failed: {}", last.id(), last.note());
}

// Returns the files of the delivery. Throws unless the frames are done.
std::vector<fs::path> collect(const JobSession& session, const Collection& wanted) {
  Collector collector(session, wanted.job, wanted.open);
  v1::WatchRequest request = watch_for(wanted);
  std::optional<v1::JobStatus> last;
  const auto receive = [&](v1::JobUpdate update) {
    if (!update.wanted_blobs().empty()) throw Error("an input has left the store; submit the job again");
    if (!wanted.acknowledges) update.set_fetcher(0);
    collector.take(update);
    wanted.on_update(update.status());
    if (update.has_report()) last = update.status();
  };
  for (int losses = 0; !last;) {
    try {
      session.patiently([&] {
        if (wanted.acknowledges) *request.mutable_so_far() = collector.so_far();
        session.connection.watch(request, receive, session.stop);
      });
    } catch (const MissingBlob&) {
      if (++losses == kMostLosses) throw;
    }
  }
  require_done(*last);
  return collector.files();
}

void control_if_possible(const Session& session, int64_t job, v1::ControlRequest::Action action) try {
  // The request's own stop may be why this is needed.
  session.connection.control(job, action, {});
} catch (const Error&) {  // NOLINT(bugprone-empty-catch): the job has ended, or another error says what is wrong.
}

std::string attachment(const std::string& name) {
  std::string encoded;
  for (const unsigned char byte : name) encoded += fmt::format("%{:02X}", byte);
  return "attachment; filename*=UTF-8''" + encoded;
}

// Calls back whenever its delivery may have written a file.
class ObservedDelivery : public Delivery {
 public:
  ObservedDelivery(std::unique_ptr<Delivery> inner, std::function<void()> on_progress)
      : inner_(std::move(inner)), on_progress_(std::move(on_progress)) {}

  void receive(const OutputId& output, const Raster& raster) override {
    inner_->receive(output, raster);
    on_progress_();
  }
  std::vector<OutputId> take_finished() override { return inner_->take_finished(); }
  std::vector<fs::path> finish() override { return inner_->finish(); }

 private:
  std::unique_ptr<Delivery> inner_;
  std::function<void()> on_progress_;
};

// Whatever is wrong with the request is thrown by the constructor, while a status can still say so.
class Download {
 public:
  Download(std::shared_ptr<const Visit> visit, int64_t job, DownloadOptions options)
      : visit_(std::move(visit)), folder_(visit_->resources.work), options_(std::move(options)), wanted_{.job = job} {
    const v1::JobUpdate found = look_up_job(visit_->session(), job);
    settings_ = Value::parse(found.spec().settings());
    destination_ = recall_destination(visit_->session().home, found.spec());
    destination_.force = true;
    if (is_bake()) {
      destination_.paths = {destination_.paths.empty() ? fs::path(destination_.job_name) : destination_.paths[0]};
    } else {
      choose_frames();
      choose_files();
    }
    for (fs::path& path : destination_.paths) path = folder_.path() / path;
    // Any other job has files on some machine that are still to be written.
    wanted_.acknowledges = options_.is_saved && !found.status().read_only() && is_all_of(found.spec()) &&
                           !visit_->uploads->recall_request(found.spec().key()).is_null();
    open(found.spec());
    if (has_ended(found.status().state()) && found.status().state() != v1::JOB_STATE_DONE) {
      const auto check = [](const v1::JobUpdate& update) {
        if (update.has_report()) require_done(update.status());
      };
      visit_->session().connection.watch(watch_for(wanted_), check, visit_->session().stop);
    }
  }

  bool is_archive() const {
    return options_.as_tar || is_bake() || destination_.paths.size() > 1 ||
           (frame_count_ > 1 && !first_output().is_video());
  }
  std::string name() const {
    if (is_archive()) return destination_.job_name + (options_.as_tar ? ".tar" : ".zip");
    return first_output().for_frame(first_frame_).filename();
  }

  // Returns the one file, or a bake's preview.
  const fs::path& write() {
    if (!file_.empty()) return file_;
    wanted_.open = [&](const v1::JobSpec& spec) { return open(spec); };
    const std::vector<fs::path> files = collect(visit_->session(), wanted_);
    return file_ = is_bake() ? destination_.paths[0] / "preview.png" : files.at(0);
  }

  void send(const HttpSink& sink) {
    if (is_archive()) {
      send_archive(sink);
    } else {
      read_in_pieces(write(), sink);
    }
    if (wanted_.acknowledges)
      control_if_possible(visit_->session(), wanted_.job, v1::ControlRequest::ACTION_MARK_FETCHED);
  }

 private:
  OutputPath first_output() const { return OutputPath::of(destination_.paths[0]); }
  bool is_bake() const { return kind_of(settings_) == JobKind::kTerrain; }

  // Another format may lack something that the job was submitted for, as a PNG lacks the passes.
  bool is_all_of(const v1::JobSpec& spec) const {
    const auto is_sent = [&](const std::string& file) {
      return options_.format.empty() || file.ends_with("." + options_.format);
    };
    return wanted_.frames.empty() && options_.layer.empty() && std::ranges::all_of(spec.files(), is_sent);
  }

  void choose_frames() {
    if (kind_of(settings_) != JobKind::kRender) return;
    RenderSettings render = read_render_settings(settings_);
    if (!options_.frames.empty()) {
      const std::vector<int> asked = parse_frames(options_.frames);
      const auto is_left_out = [&](const StagedFrame& frame) {
        return !std::ranges::binary_search(asked, frame.number);
      };
      if (std::erase_if(render.frames, is_left_out) > 0) {
        for (const StagedFrame& frame : render.frames) wanted_.frames.push_back(frame.number);
      }
      if (render.frames.empty()) throw InputError("the job has none of these frames");
    }
    frame_count_ = render.frames.size();
    first_frame_ = render.frames.at(0).number;
    is_numbered_ = render.animated;
    if (!options_.layer.empty() && frame_count_ > 1) throw InputError("a pass is shown one frame at a time");
    // They are then read, and left out of the files.
    if (!options_.format.empty() && options_.format != "exr") render.compositor_passes = render.passes;
    settings_ = stored_settings(render);
  }

  void choose_files() {
    std::vector<fs::path>& paths = destination_.paths;
    if (options_.format.empty() && paths.empty()) options_.format = "png";
    if (!options_.format.empty()) {
      const std::string extension = "." + options_.format;
      if (!std::ranges::all_of(options_.format, [](unsigned char letter) { return std::isalnum(letter) != 0; }))
        throw InputError("there is no such format");
      const auto named = std::ranges::find(paths, fs::path(extension), &fs::path::extension);
      const char* number = is_numbered_ && !OutputPath::of("file" + extension).is_video() ? "_####" : "";
      paths = {named == paths.end() ? fs::path(destination_.job_name + number + extension) : *named};
    }
    if (!uses_tone_map_file(settings_)) return;
    if (options_.format != "exr" && options_.layer.empty())
      throw InputError("{}; download the EXR, or use `kiln fetch {}`", kNoToneMapFiles, wanted_.job);
    // No tone map touches an EXR.
    settings_ = check_settings(settings_.with("tonemap", Value::object({{"type", "standard"}})));
  }

  std::unique_ptr<Delivery> open(const v1::JobSpec& running) const {
    // A time limit may have changed them since.
    const Value settings = settings_.with("samples", Value::parse(running.settings())["samples"]);
    if (options_.layer.empty()) return open_delivery(settings, destination_);
    return open_pass_picture(read_render_settings(settings), options_.layer, destination_.paths[0]);
  }

  // A file appears only when it is whole, and leaves the disk as soon as it is sent.
  void send_archive(const HttpSink& sink) {
    ArchiveWriter archive(options_.as_tar ? ArchiveFormat::kTar : ArchiveFormat::kZip, sink);
    std::set<fs::path> sent;
    const auto send_file = [&](const fs::path& file) {
      if (sent.insert(file).second) archive.add(file.lexically_relative(folder_.path()), file);
      fs::remove(file);
    };
    const auto send_written = [&] {
      for (const fs::path& file : std::set<fs::path>(fs::directory_iterator(folder_.path()), {})) {
        if (fs::is_regular_file(file) && !file.filename().string().starts_with('.')) send_file(file);
      }
    };
    wanted_.open = [&](const v1::JobSpec& spec) {
      return std::make_unique<ObservedDelivery>(open(spec), send_written);
    };
    std::ranges::for_each(collect(visit_->session(), wanted_), send_file);
    archive.finish();
  }

  std::shared_ptr<const Visit> visit_;
  WorkFolder folder_;
  DownloadOptions options_;
  Collection wanted_;
  Value settings_;
  Destination destination_;
  size_t frame_count_ = 1;
  int first_frame_ = PostSettings::kFrame;
  bool is_numbered_ = false;
  fs::path file_;
};

}  // namespace

bool uses_tone_map_file(const Value& settings) {
  return settings.has("tonemap") && ToneMapSettings::from_stored(check_settings(settings)["tonemap"]).reads_file;
}

v1::JobUpdate look_up_job(const Session& session, int64_t job) {
  v1::WatchRequest request;
  request.set_job(job);
  request.set_with_spec(true);
  v1::JobUpdate first;
  std::stop_source enough;
  const std::stop_callback on_stop(session.stop, [&] { enough.request_stop(); });
  const auto receive = [&](const v1::JobUpdate& update) {
    if (enough.request_stop()) first = update;
  };
  try {
    session.connection.watch(request, receive, enough.get_token());
  } catch (const Interrupted&) {
    if (!first.has_spec()) throw;
  }
  return first;
}

Value describe_results(const Visit& visit, int64_t job) {
  const v1::JobSpec spec = look_up_job(visit.session(), job).spec();
  const Value settings = Value::parse(spec.settings());
  Value described = Value::object({{"kind", settings["kind"]},
                                   {"file", printable_line(spec.name())},
                                   {"name", spec.title()},
                                   {"hasToneMapFile", uses_tone_map_file(settings)},
                                   {"hasCompositor", settings.has("compositor")}});
  if (const Value request = visit.uploads->recall_request(spec.key());
      request["order"].has("upload") && visit.uploads->is_whole(Hash::from_hex(request["order"]["upload"].text()))) {
    described = described.with("request", request);
  }
  if (kind_of(settings) != JobKind::kRender) return described;
  const std::vector<std::string> passes = pass_names(read_render_settings(settings));
  return described.with("passes", Value::list({passes.begin(), passes.end()}))
      .with("own", Value::object({{"samples", settings["samples"]}, {"denoise", settings["denoise"]}}));
}

HttpReply download_results(const std::shared_ptr<Visit>& visit, int64_t job, const DownloadOptions& options) {
  const auto download = std::make_shared<Download>(visit, job, options);
  if (options.only_checks) return json_reply(Value::object());
  HttpReply reply{.stream = [download](const HttpSink& sink) { download->send(sink); }};
  // A browser that is saving gives up if the head is late. A page that is showing the file wants to know of a failure.
  if (!download->is_archive() && !options.is_saved) reply.length = fs::file_size(download->write());
  reply.type = media_type(download->name());
  reply.headers.emplace_back("Content-Disposition", attachment(download->name()));
  return reply;
}

std::string take_preview(const std::shared_ptr<Visit>& visit, int64_t job) {
  const auto remove = [job](const Session* session) {
    control_if_possible(*session, job, v1::ControlRequest::ACTION_REMOVE);
  };
  const std::unique_ptr<const Session, decltype(remove)> removal(&visit->session(), remove);
  return read_if_present(Download(visit, job, {.format = "png"}).write()).value();
}

void stream_tiles(const Visit& visit, int64_t job, const Value& warnings, const HttpSink& send) try {
  send(Value::object({{"warnings", warnings}}).dump() + "\n");
  const auto send_status = [&](const v1::JobStatus& status) { send(to_json(status).dump() + "\n"); };
  const auto open = [&](const v1::JobSpec& spec) { return open_tile_stream(Value::parse(spec.settings()), send); };
  collect(visit.session(),
          {.job = job, .acknowledges = true, .with_drafts = true, .open = open, .on_update = send_status});
  control_if_possible(visit.session(), job, v1::ControlRequest::ACTION_MARK_FETCHED);
} catch (const Error&) {
  control_if_possible(visit.session(), job, v1::ControlRequest::ACTION_CANCEL);
  throw;
}

}  // namespace kiln
