#include "gateway/importer.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "client/commands.h"
#include "core/farm_errors.h"
#include "core/read_file.h"
#include "core/suggest.h"
#include "core/text.h"
#include "gateway/archives.h"
#include "gateway/job_order.h"
#include "gateway/sandbox.h"
#include "gateway/upload.h"
#include "import/blend/blender_process.h"
#include "import/model/import_model.h"
#include "import/node_pictures.h"
#include "import/volume/vdb_file.h"
#include "job/job_file.h"
#include "scene/frames.h"
#include "scene/stored.h"
#include "storage/folder_store.h"

namespace kiln {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMostListed = 500;
constexpr int64_t kPreviewTerrainSide = 513;
constexpr const char* kOnlyOwnFiles = "an upload may use only its own files, so drop that one with it";
constexpr const char* kNoBlend = "the gateway does not open .blend files; send it from Blender, with Kiln's add-on";

// Mipmaps change what a job's blobs are, so they are made here as `kiln render` makes them.
class ImportedBlobs : public MipmapCache {
 public:
  explicit ImportedBlobs(const fs::path& folder) : store_(folder, Durability::kCache) {}

  Hash put(std::string content) override {
    const Hash name = Hash::of(content);
    if (!contains(name)) store_.write(name, BlobStream(std::make_shared<const std::string>(std::move(content))));
    return name;
  }
  Blob find(const Hash& name) override {
    std::optional<BlobStream> stored = store_.read(name, {});
    return stored ? stored->read_all() : nullptr;
  }
  bool contains(const Hash& name) override { return store_.info(name).has_value(); }
  std::string note(const Hash& key) override {
    const std::scoped_lock lock(mutex_);
    return notes_[key];
  }
  void keep_note(const Hash& key, std::string_view note) override {
    const std::scoped_lock lock(mutex_);
    notes_[key] = note;
  }

 private:
  FolderStore store_;
  std::mutex mutex_;
  std::map<Hash, std::string> notes_;
};

std::string extension_of(const fs::path& file) { return lower_case(file.extension().string()); }

// Null for JSON of some other kind. The job's own values let a page show what it would change.
Value describe_job_file(const fs::path& path) try {
  ImportLog log;
  const JobFile file(path, {}, log);
  const Value& written = file.written();
  if (std::ranges::none_of(std::array{"kind", "scene", "objects"}, [&](auto key) { return written.has(key); }))
    return {};
  Value own = Value::object();
  for (const char* key : {"size", "samples", "frames", "turntable", "denoise", "transparent", "fps", "seed"})
    own = own.with(key, written[key]);
  return Value::object({{"kind", file.kind()}, {"own", own}});
} catch (const InputError& error) {
  return Value::object({{"kind", "render"}, {"error", printable(error.what())}});
}

// Fewer frames and samples, where leaving them out saves the import time.
std::vector<std::string> preview_overrides(const Value& written, bool is_terrain) {
  if (is_terrain) {
    const glm::vec2 size = written.has("size") ? written["size"].vec2() : glm::vec2(kPreviewTerrainSide);
    const float scale = std::min(1.0F, (kPreviewTerrainSide - 1) / (std::max(size.x, size.y) - 1));
    const auto side = [&](float samples) { return std::max<int64_t>(std::lround((samples - 1) * scale), 1) + 1; };
    return {fmt::format("size={}x{}", side(size.x), side(size.y))};
  }
  const Value frames = written["frames"];
  if (frames.is_text() && frames != "all") return {fmt::format("frames={}", parse_frames(frames.text()).front())};
  if (written.has("turntable") && !frames.is_number()) return {"frames=1"};
  return {};
}

// It works in out/files, so that messages name files as their owner does.
class Importer {
 public:
  Importer(fs::path folder, const Value& request)
      : folder_(std::move(folder)),
        order_(from_stored<JobOrder>(request["order"])),
        room_(request["room"].integer()),
        upload_(Upload::read(order_.upload.value(), [this](const Hash& name) { return chunk(name); })) {
    fs::create_directory(folder_ / "out/files");
    fs::current_path(folder_ / "out/files");
    assemble(std::nullopt);
  }

  Value list() {
    for (const UploadedFile& file : upload_.files) unpack_if_zip(file.path);
    std::vector<std::tuple<int, bool, fs::path>> found;
    for (fs::recursive_directory_iterator entry("."), end; entry != end; ++entry) {
      const fs::path path = entry->path().lexically_relative(".");
      // macOS adds a hidden twin of each file to a zip.
      if (entry->is_regular_file() && !path.filename().string().starts_with('.'))
        found.emplace_back(entry.depth(), extension_of(path) != ".json", path);
    }
    std::ranges::sort(found);
    std::vector<Value> jobs;
    std::vector<Value> panoramas;
    bool has_blend = false;
    for (const auto& [depth, is_not_job, path] : found) {
      Value job = is_not_job ? Value() : describe_job_file(path);
      if (is_model_file(path) || is_vdb_file(path)) job = Value::object({{"kind", "render"}});
      if (!job.is_null() && jobs.size() < kMostListed) jobs.push_back(job.with("path", path.string()));
      const bool is_panorama = extension_of(path) == ".hdr" || extension_of(path) == ".exr";
      if (is_panorama && panoramas.size() < kMostListed) panoramas.emplace_back(path.string());
      has_blend |= is_blend_file(path);
    }
    std::ranges::stable_partition(jobs, [](const Value& job) { return !job.has("error"); });
    if (jobs.empty() && has_blend) throw InputError("{}", kNoBlend);
    if (jobs.empty()) throw InputError("there is no job here, and no model ending in {}", model_extensions());
    return Value::object({{"jobs", Value::list(jobs)}, {"panoramas", Value::list(panoramas)}});
  }

  Value import(bool is_preview) {
    RunRequest request{.job = {checked_upload_path(order_.file), order_.set}, .preset = order_.preset};
    for (const UploadedFile& file : upload_.files) {
      const auto names_it = [&](const std::string& text) { return text.find(file.path + "/") != std::string::npos; };
      if (names_it(order_.file) || std::ranges::any_of(order_.set, names_it)) unpack_if_zip(file.path);
    }
    ImportLog log;
    const JobFile file(request.job.file, order_.set, log);
    if (const Value scene = file.written()["scene"]; order_.is_exported) {
      // Only its name is used.
      const File stand_in(request.job.file, O_WRONLY | O_CREAT);
      request.job.exported_frame = [this](int frame) { return assemble_frame(frame); };
    } else if (scene.is_text() && is_blend_file(scene.text())) {
      throw InputError("{}", kNoBlend);
    }
    request.bake = file.kind() == "terrain";
    if (is_preview) {
      request.preset.clear();
      std::ranges::move(preview_overrides(file.written(), request.bake), std::back_inserter(request.job.overrides));
    }
    ImportedBlobs blobs(folder_ / "out/cache/blobs");
    const Job job = load_job(job_to_load(request), blobs, {}, &blobs);
    plan_locally(job, request.job.file, 0);
    // The kernel still lets it read the system's libraries.
    for (const fs::path& read : job.files) {
      if (*fs::absolute(read).lexically_normal().lexically_relative(fs::current_path()).begin() == "..")
        throw InputError("{}: {}", read.string(), kOnlyOwnFiles);
    }
    std::vector<Value> warnings;
    warnings.reserve(job.warnings.size());
    for (const std::string& warning : job.warnings) warnings.emplace_back(printable(warning));
    return Value::object({{"settings", job.settings}, {"warnings", Value::list(warnings)}});
  }

 private:
  std::string chunk(const Hash& name) const {
    std::string bytes = read_file(folder_ / "in" / name.hex());
    if (Hash::of(bytes) != name) throw MissingBlob(name);
    return bytes;
  }

  void assemble(std::optional<int> frame) {
    for (const UploadedFile& file : upload_.files) {
      if (file.frame != frame) continue;
      if (const fs::path parent = fs::path(file.path).parent_path(); !parent.empty()) fs::create_directories(parent);
      const File whole(file.path, O_WRONLY | O_CREAT | O_EXCL);
      for (const Hash& name : file.chunks) whole.write(chunk(name));
      if (!frame && extension_of(file.path) != ".zip") room_ -= whole.size();
    }
  }

  // Returns its job. A long animation would not fit on the disk all at once.
  fs::path assemble_frame(int frame) {
    for (const UploadedFile& file : upload_.files) {
      if (file.frame && file.frame == assembled_frame_) fs::remove(file.path);
    }
    assembled_frame_ = frame;
    assemble(frame);
    return fmt::format("{}.json", frame);
  }

  // A folder of the same name takes its place, so its files can clash with no others.
  void unpack_if_zip(const std::string& path) {
    if (extension_of(path) != ".zip" || fs::path(path).filename().string().starts_with('.')) return;
    const int descriptor = open(path.c_str(), O_RDONLY);
    fs::remove(path);
    unpack_zip(descriptor, path, room_);
    close(descriptor);
  }

  fs::path folder_;
  JobOrder order_;
  int64_t room_;
  Upload upload_;
  std::optional<int> assembled_frame_;
};

// For someone who has used no command line, and to whom the gateway's other files are nothing.
std::string reworded(std::string message) {
  constexpr std::string_view kCommandLine = "on the command line: ";
  if (message.starts_with(kCommandLine)) message.erase(0, kCommandLine.size());
  if (message.find(std::generic_category().message(EACCES)) != std::string::npos)
    message += fmt::format("; {}", kOnlyOwnFiles);
  return printable(message);
}

}  // namespace

void run_importer(const char* memory_bytes, const char* disk_bytes) {
  const fs::path folder = fs::current_path();
  Value result;
  try {
    enter_sandbox(memory_bytes, disk_bytes);
    const Value request = Value::parse(read_file("in/request.json"));
    Importer importer(folder, request);
    result = request["task"] == "list" ? importer.list() : importer.import(request["task"] == "preview");
  } catch (const MissingBlob& damaged) {
    result = Value::object(
        {{"error", "a file was damaged on the gateway; send it again"}, {"damaged", damaged.name().hex()}});
  } catch (const std::bad_alloc&) {
    result = Value::object({{"error", fmt::format("importing it needs over {} of memory, the gateway's limit",
                                                  describe_bytes(std::stoll(memory_bytes)))}});
  } catch (const std::exception& error) {
    result = Value::object({{"error", reworded(error.what())}});
  }
  File(folder / "out/result.json", O_WRONLY | O_CREAT | O_EXCL).write(result.dump());
  // Nothing needs tidying, and what libraries do at exit may not be allowed.
  std::_Exit(0);
}

}  // namespace kiln
