#include "job/job_file.h"

#include <algorithm>
#include <array>
#include <set>

#include "core/error.h"
#include "core/suggest.h"
#include "import/blend/blender_process.h"
#include "import/files.h"
#include "import/model/import_model.h"
#include "import/volume/vdb_file.h"
#include "job/terrain/terrain_job.h"

namespace kiln {
namespace {

bool looks_like_job(const std::filesystem::path& file, std::string_view text) {
  if (lower_case(file.extension().string()).starts_with(".json")) return true;
  const size_t start = text.find_first_not_of(" \t\r\n");
  return start != std::string_view::npos && (text[start] == '{' || text[start] == '/');
}

bool is_scene_file(const std::filesystem::path& file) {
  return is_model_file(file) || is_blend_file(file) || is_vdb_file(file);
}

// A downloaded model often comes as a folder, with the file in it or one level down.
void refuse_if_folder(const std::filesystem::path& path) {
  std::error_code error;
  if (!std::filesystem::is_directory(path, error)) return;
  std::set<std::pair<int, std::filesystem::path>> models;
  std::filesystem::recursive_directory_iterator entry(path, std::filesystem::directory_options::skip_permission_denied,
                                                      error);
  for (; entry != end(entry); entry.increment(error)) {
    if (entry.depth() > 0) entry.disable_recursion_pending();
    if (is_scene_file(*entry) && entry->is_regular_file(error)) models.emplace(entry.depth(), *entry);
  }
  throw InputError("{}: this is a folder; name a job file or a model{}", shown(path),
                   models.empty() ? "" : ", such as " + shown(models.begin()->second));
}

}  // namespace

JobFile::JobFile(const std::filesystem::path& file, const std::vector<std::string>& overrides, ImportLog& log,
                 bool shows_terrain)
    : file_(file),
      log_(log),
      context_{.locate = [this](const std::string& place) { return locate(place); },
               .import_file = [this](const Parameter&, const std::string& path) { return Value(find(path)); }} {
  refuse_if_folder(file);
  if (is_scene_file(file)) {
    written_ = Value::object({{"scene", file.string()}});
  } else {
    folder_ = file.parent_path();
    std::string content = log.read_text(file);
    if (!looks_like_job(file, content)) {
      throw InputError("{}: expected a JSON job file, a .blend or .vdb file, or a model ending in {}", shown(file),
                       model_extensions());
    }
    written_ = text_.emplace(file, std::move(content), JsonText::RepeatedKeys::kRefused).root();
    if (!written_.is_object()) throw InputError("{}: a job must be a JSON object, in braces", shown(file));
    // Editors look for it.
    written_ = written_.with("$schema", {});
    if (shows_terrain && written_["kind"] == "terrain") {
      text_.reset();
      written_ = Value::object({{"objects", Value::list({Value::object({{"terrain", file.filename().string()}})})}});
    }
  }
  for (const std::string& assignment : overrides) {
    Overridden overridden = apply_override(written_, assignment);
    written_ = std::move(overridden.job);
    overridden_places_.push_back(std::move(overridden.place));
  }
}

std::string JobFile::kind() const {
  static constexpr std::array kKind{
      Parameter{.name = "kind", .type = Type::kChoice, .fallback = R"("render")", .choices = "render post terrain"}};
  return check_object({.parameters = kKind}, Value::object({{"kind", written_["kind"]}}), context_)["kind"].text();
}

Value JobFile::import_terrain(BlobSink& blobs, bool with_models) const {
  return import_terrain_job(written_, folder_, context_, blobs,
                            {.is_preview = std::ranges::count(overridden_places_, "size") > 0,
                             .warn = [this](const std::string& warning) { log_.warn(file_, warning); },
                             .note_file = [this](const std::filesystem::path& file) { log_.note(file); },
                             .with_models = with_models});
}

bool JobFile::is_overridden(const std::string& place) const {
  return std::ranges::any_of(overridden_places_, [&](const std::string& set) { return is_within(place, set); });
}

std::string JobFile::locate(const std::string& place) const {
  if (is_overridden(place)) return "on the command line: " + place;
  if (text_) return text_->locate(place);
  if (place == "scene") return {};
  return place.empty() ? shown(file_) : fmt::format("{}: {}", shown(file_), place);
}

std::string JobFile::find(const std::string& written) const {
  const std::optional<std::filesystem::path> file = find_file(folder_, written);
  if (!file) {
    // As in "maps\new.png".
    const bool has_escape = written.find_first_of("\b\f\n\r\t") != std::string::npos;
    throw InputError("{}: there is no such file{}{}", shown(folder_ / written), has_escape ? "; " : "",
                     has_escape ? kBackslashAdvice : "");
  }
  log_.note(*file);
  return file->string();
}

}  // namespace kiln
