#include "editor/job_folder.h"

#include <algorithm>
#include <glm/common.hpp>
#include <nlohmann/json.hpp>

#include "core/atomic_file.h"
#include "core/suggest.h"
#include "import/files.h"
#include "import/json_text.h"
#include "shaders/families.h"
#include "storage/files.h"

namespace kiln {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr const char* kDraftName = "draft.json";

void write_whole(const fs::path& path, std::string_view content) {
  AtomicFile file(path);
  file.append(content);
  file.commit();
}

// Whether no link leads the path elsewhere. It need not exist.
bool is_direct(const fs::path& path) try { return resolve_output(path) == path; } catch (const Error&) {
  return false;
}

bool is_hash(const std::string& name) {
  return name.size() == Hash().hex().size() && name.find_first_not_of("0123456789abcdef") == std::string::npos;
}

// What the editor keeps is a convenience, so a damaged file counts as none.
Value read_json(const fs::path& path) try {
  const std::optional<std::string> text = read_if_present(path);
  return text ? JsonText(path, as_utf8(*text), JsonText::RepeatedKeys::kLastCounts).root() : Value();
} catch (const InputError&) {
  return {};
}

// The keys under which a job can name a file, directly or as the value of a graph's parameter.
bool may_hold_path(std::string_view key) {
  static const std::set<std::string_view> known = [] {
    std::set<std::string_view> keys{"parameters"};
    for (const Declaration* node : terrain_node_family()) {
      for (const Parameter& parameter : node->parameters) {
        if (parameter.type == Type::kFile || parameter.type == Type::kImage || parameter.type == Type::kAny)
          keys.insert(parameter.name);
      }
    }
    return keys;
  }();
  return known.contains(key);
}

void find_paths(const Json& value, bool is_path, std::set<std::string>& paths) {
  if (value.is_string() && is_path) paths.insert(value.get<std::string>());
  if (!value.is_structured()) return;
  for (auto item = value.begin(); item != value.end(); ++item)
    find_paths(*item, is_path || (value.is_object() && may_hold_path(item.key())), paths);
}

std::set<std::string> paths_in(const Value& job) {
  std::set<std::string> paths;
  find_paths(job.json(), /*is_path=*/false, paths);
  return paths;
}

bool is_layout(const Value& layout) {
  return layout.is_object() && std::ranges::all_of(layout.json(), [](const Json& place) {
           return place.is_array() && place.size() == 2 && place[0].is_number() && place[1].is_number();
         });
}

// A node to a line, so that a diff shows which have moved.
std::string layout_text(const Value& layout) {
  std::string text;
  for (const auto& [name, place] : layout.entries()) {
    const glm::ivec2 corner(glm::clamp(place.vec2(), -1e9F, 1e9F));
    text += fmt::format("{}  {}: [{}, {}]", text.empty() ? "" : ",\n", Value(name).dump(), corner.x, corner.y);
  }
  return "{\n" + text + "\n}\n";
}

}  // namespace

JobFolder::JobFolder(const fs::path& job) {
  std::error_code error;
  folder_ = fs::canonical(fs::absolute(job).parent_path(), error);
  if (error) throw InputError("{}: there is no such folder", shown(job.parent_path()));
  job_ = folder_ / job.filename();
  if (fs::is_directory(job_, error)) throw InputError("{}: this is a folder; name a job file", shown(job));
  drafts_ = folder_ / ".kiln-edit" / job.filename();

  const std::string text = read_text();
  if (text.find_first_not_of(" \t\r\n") == std::string::npos) return;
  if (JsonText(job, text, JsonText::RepeatedKeys::kRefused).root()["kind"] != "terrain")
    throw InputError(R"({}: the editor takes only a job of "kind": "terrain")", shown(job));
}

JobFolder::~JobFolder() {
  if (!is_direct(drafts_)) return;
  std::error_code ignored;
  std::string draft;
  try {
    draft = read_if_present(drafts_ / kDraftName).value_or("");
  } catch (const Error&) {
    return;
  }
  // Another editor may have this job open, and need its own pictures for undoing.
  const auto abandoned = fs::file_time_type::clock::now() - std::chrono::days(7);
  std::set<fs::path> own;
  for (const Hash& name : own_pictures_) own.insert(picture(name));
  for (fs::directory_iterator entry(drafts_, ignored); entry != end(entry); entry.increment(ignored)) {
    const fs::path& path = entry->path();
    const std::string stem = path.stem().string();
    if (path.extension() != ".png" || !is_hash(stem) || draft.find(stem) != std::string::npos) continue;
    if (own.contains(path) || fs::last_write_time(path, ignored) < abandoned) fs::remove(path, ignored);
  }
  // These go only if they are empty.
  fs::remove(drafts_, ignored);
  fs::remove(drafts_.parent_path(), ignored);
}

std::string JobFolder::read_text() {
  const std::scoped_lock lock(mutex_);
  return read_text_locked();
}

std::string JobFolder::read_text_locked() {
  const std::string content = read_if_present(job_).value_or("");
  std::string text = as_utf8(content);
  if (text == last_read_) return text;
  // The page could not give such bytes back as they are.
  if (Value::parse(Value(text).dump()).text() != text)
    throw InputError("{}: the text is not UTF-8; save it as that", shown(job_));
  has_byte_order_mark_ = content.starts_with(kByteOrderMark) || is_utf16(content);
  try {
    named_.merge(paths_in(JsonText(job_, text, JsonText::RepeatedKeys::kLastCounts).root()));
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): it is half typed, and the page says so.
  }
  return last_read_ = text;
}

fs::path JobFolder::layout_file() const { return folder_ / (job_.stem().string() + ".layout.json"); }

Value JobFolder::read_layout() const {
  const Value layout = is_inside(layout_file()) ? read_json(layout_file()) : Value();
  return is_layout(layout) ? layout : Value();
}

void JobFolder::save_layout(const Value& layout) {
  const fs::path path = inside(layout_file().filename().string());
  // It is damaged, or is a file of the user's that has this name by chance.
  if (fs::exists(path) && read_layout().is_null())
    fs::copy_file(path, unused(path.stem().string() + ".clash-", ".json"));
  write_whole(path, layout_text(layout));
}

Value JobFolder::read_draft() const {
  return is_direct(drafts_ / kDraftName) ? read_json(drafts_ / kDraftName)["draft"] : Value();
}

std::string JobFolder::draft_version() const {
  if (!is_direct(drafts_ / kDraftName)) return "";
  const std::optional<std::string> text = read_if_present(drafts_ / kDraftName);
  return text ? Hash::of(*text).hex() : "";
}

Value JobFolder::list_files() const {
  constexpr size_t kMostEntries = 5000;
  constexpr int kDeepest = 2;
  std::set<std::string> names;
  std::error_code error;
  fs::recursive_directory_iterator entry(folder_, fs::directory_options::skip_permission_denied, error);
  for (size_t seen = 0; entry != end(entry) && seen < kMostEntries; entry.increment(error), ++seen) {
    const bool is_hidden = entry->path().filename().string().starts_with('.');
    if (is_hidden || entry.depth() == kDeepest) entry.disable_recursion_pending();
    if (!is_hidden && entry->is_regular_file(error) && entry->path() != job_ && entry->path() != layout_file())
      names.insert(entry->path().lexically_relative(folder_).string());
  }
  return Value::list(std::vector<Value>(names.begin(), names.end()));
}

bool JobFolder::is_inside(const fs::path& path) const try {
  const fs::path real = resolve_output(path);
  return std::ranges::mismatch(folder_, real).in1 == folder_.end();
} catch (const Error&) {
  return false;
}

// A wildcard may stand for a link that leads elsewhere.
bool JobFolder::may_escape(const std::string& pattern) const {
  const size_t wildcard = pattern.find_first_of("*?");
  if (wildcard == std::string::npos) return false;
  const std::optional<fs::path> start = find_file(folder_, pattern.substr(0, pattern.rfind('/', wildcard) + 1) + ".");
  if (!start) return false;
  if (!is_inside(*start) || pattern.find("..", wildcard) != std::string::npos) return true;
  const auto deepest = std::ranges::count(pattern.substr(wildcard), '/');
  std::error_code error;
  constexpr auto kOptions =
      fs::directory_options::follow_directory_symlink | fs::directory_options::skip_permission_denied;
  for (fs::recursive_directory_iterator entry(*start, kOptions, error); entry != end(entry); entry.increment(error)) {
    if (entry->is_symlink(error) && !is_inside(*entry)) return true;
    if (entry.depth() == deepest) entry.disable_recursion_pending();
  }
  return false;
}

fs::path JobFolder::inside(const std::string& name) const {
  std::string plain = name;
  std::ranges::replace(plain, '\\', '/');
  const fs::path path = find_file(folder_, name).value_or(folder_ / plain);
  if (name.find('\0') != std::string::npos || !is_inside(path) || !is_inside(folder_ / plain) || may_escape(plain)) {
    throw InputError("{} lies outside the job's folder; move it there, or name it in the job with a text editor",
                     in_quotes(name));
  }
  return path;
}

Value JobFolder::parse_locked(const std::string& text) {
  const Value job = JsonText(job_.filename(), text, JsonText::RepeatedKeys::kRefused).root();
  if (!job.is_object()) throw InputError("a job must be a JSON object, in braces");
  for (const std::string& path : paths_in(job)) {
    if (!named_.contains(path)) inside(path);
  }
  return job.with("$schema", {});
}

Value JobFolder::parse(const std::string& text, const Value& pictures) {
  const std::scoped_lock lock(mutex_);
  Value job = parse_locked(text);
  if (pictures.entries().empty() || !job["nodes"].is_object()) return job;
  Json painted = job.json();
  for (Json& node : painted["nodes"]) {
    if (!node.contains("file")) continue;
    Json& file = node["file"].is_array() && node["file"].size() == 1 ? node["file"][0] : node["file"];
    const Value unsaved = file.is_string() ? pictures[file.get<std::string>()] : Value();
    if (!unsaved.is_null()) file = picture(Hash::from_hex(unsaved.text())).lexically_relative(folder_).string();
  }
  return Value(std::move(painted));
}

bool JobFolder::save(const std::string& text, const std::string& base, const Value& layout, const Value& pictures) {
  const std::scoped_lock lock(mutex_);
  if (read_text_locked() != base) return false;
  parse_locked(text);
  // The job comes last, so that it never names a picture that is not there.
  for (const auto& [name, content] : pictures.entries()) save_picture(name, Hash::from_hex(content.text()));
  if (!layout.is_null()) save_layout(layout);
  if (text == base) return true;
  AtomicFile file(job_);
  file.append(has_byte_order_mark_ ? std::string(kByteOrderMark) + text : text);
  if (read_text_locked() != base) return false;
  file.commit();
  return true;
}

void JobFolder::save_picture(const std::string& name, const Hash& content) {
  const fs::path path = inside(name);
  if (lower_case(path.extension().string()) != ".png") throw InputError("{} is not a .png file", in_quotes(name));
  const std::string painted = read_file(picture(content));
  // The editor has a copy of each picture that it has opened or saved, so any other is someone else's work.
  const std::optional<std::string> old = read_if_present(path);
  if (old && !fs::exists(picture(Hash::of(*old))))
    write_whole(unused(fs::path(path).replace_extension().string() + ".clash-", ".png"), *old);
  write_whole(path, painted);
}

std::optional<std::string> JobFolder::write_draft(const Value& draft, const std::string& known) {
  const std::scoped_lock lock(mutex_);
  // Under one key, so that no job can include it.
  const std::string text = Value::object({{"draft", draft}}).dump();
  std::string version = draft.is_null() ? "" : Hash::of(text).hex();
  const std::string present = draft_version();
  if (present == version) return version;
  if (!present.empty() && present != known) return {};
  if (draft.is_null()) {
    fs::remove(drafts_ / kDraftName);
  } else {
    write_whole(scratch(kDraftName), text);
  }
  return version;
}

std::string JobFolder::keep_copy(const std::string& text) {
  const std::scoped_lock lock(mutex_);
  parse_locked(text);
  return write_copy(text);
}

std::string JobFolder::keep_copy_of_file() {
  const std::scoped_lock lock(mutex_);
  return write_copy(read_if_present(job_).value_or(""));
}

std::string JobFolder::write_copy(const std::string& text) {
  const fs::path path = unused(job_.stem().string() + ".clash-", job_.extension().string());
  write_whole(path, text);
  return path.filename().string();
}

fs::path JobFolder::unused(const std::string& start, const std::string& end) {
  const std::scoped_lock lock(naming_);
  for (int number = 1;; ++number) {
    const fs::path path = inside(fmt::format("{}{}{}", start, number, end));
    if (!fs::exists(fs::symlink_status(path)) && given_names_.insert(path).second) return path;
  }
}

fs::path JobFolder::scratch(const std::string& name) const {
  const fs::path path = drafts_ / name;
  if (!is_direct(path)) throw InputError("{}: unsaved work is not kept behind a link; remove the link", shown(path));
  std::error_code error;
  fs::create_directories(drafts_, error);
  if (error) throw Error("{}: cannot keep unsaved work there: {}", shown(drafts_), error.message());
  return path;
}

Hash JobFolder::keep_picture(std::string_view content) {
  const Hash name = Hash::of(content);
  const std::scoped_lock lock(mutex_);
  const fs::path path = scratch(picture(name).filename().string());
  if (!fs::exists(path)) write_whole(path, content);
  own_pictures_.insert(name);
  return name;
}

void JobFolder::forget_picture(const Hash& name) {
  const std::scoped_lock lock(mutex_);
  if (own_pictures_.erase(name) > 0) fs::remove(picture(name));
}

}  // namespace kiln
