#include "import/fbx/document.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "core/error.h"
#include "core/suggest.h"

namespace kiln::fbx {
namespace {

using std::string_view_literals::operator""sv;

// A property's fields are its name, two types and its flags, and then its value.
constexpr size_t kFirstValue = 4;

// The format changed its unit of time. A header that keeps the old one says so with this code.
constexpr double kOldTicksPerSecond = 46'186'158'000;
constexpr double kNewTicksPerSecond = 141'120'000;
constexpr int64_t kOldTimeCode = 127;

// A name is copied or compared at each use, and a file may use it any number of times.
constexpr size_t kMaxNameBytes = 4096;

std::string_view checked_name(std::string_view name) {
  if (name.size() <= kMaxNameBytes) return name;
  throw InputError("a name has {} bytes, but the limit is {}", name.size(), kMaxNameBytes);
}

void expect_version_7(int64_t version) {
  if (version <= 0 || version >= 7000) return;
  throw InputError("it is in version {}.{} of the format, and Kiln reads version 7; export it as FBX 2011 or later",
                   version / 1000, version % 1000 / 100);
}

// The text form writes "Type::name", and the binary form the name, two control codes and the type.
std::string object_name(std::string_view written, bool is_text) {
  if (!is_text) return std::string(written.substr(0, written.find("\0\1"sv)));
  if (const size_t colons = written.find("::"); colons != std::string_view::npos) written.remove_prefix(colons + 2);
  constexpr std::string_view kQuote = "&quot;";
  std::string name;
  for (size_t at = 0; (at = written.find(kQuote)) != std::string_view::npos;
       written.remove_prefix(at + kQuote.size())) {
    name.append(written.substr(0, at)).push_back('"');
  }
  return name.append(written);
}

}  // namespace

Properties::Properties(const Record& owner, const Properties* defaults) : defaults_(defaults) {
  for (const Record& property : owner["Properties70"].children) sorted_.emplace_back(property.text(), &property);
  std::ranges::sort(sorted_);
}

const Record* Properties::find_own(std::string_view name) const {
  // Of two with one name, the later counts.
  const auto after = std::ranges::upper_bound(sorted_, name, {}, &Entry::first);
  return after != sorted_.begin() && after[-1].first == name ? after[-1].second : nullptr;
}

const Record& Properties::find(std::string_view name) const {
  if (const Record* own = find_own(name)) return *own;
  return defaults_ == nullptr ? Record::absent() : defaults_->find(name);
}

double Properties::number(std::string_view name, double fallback) const {
  return find(name).number(kFirstValue, fallback);
}

int64_t Properties::integer(std::string_view name, int64_t fallback) const {
  return find(name).integer(kFirstValue, fallback);
}

glm::dvec3 Properties::vector(std::string_view name, const glm::dvec3& fallback) const {
  const Record& property = find(name);
  const size_t step = property.fields.size() > kFirstValue + 1 ? 1 : 0;
  return {property.number(kFirstValue, fallback.x), property.number(kFirstValue + step, fallback.y),
          property.number(kFirstValue + 2 * step, fallback.z)};
}

std::string_view Properties::text(std::string_view name) const { return find(name).text(kFirstValue); }

const Record& Object::operator[](std::string_view child) const {
  budget->spend(record->children.size());
  return (*record)[child];
}

std::vector<const Object*> Object::sources(std::string_view of_type, std::string_view of_subtype) const {
  budget->spend(inputs.size(), sizeof(Link));
  std::vector<const Object*> found;
  for (const auto& [object, property] : inputs) {
    if (property.empty() && object->type == of_type && (of_subtype.empty() || object->subtype == of_subtype)) {
      found.push_back(object);
    }
  }
  return found;
}

const Object* Object::source_of(std::string_view property, std::string_view of_type) const {
  budget->spend(inputs.size());
  const auto found = std::ranges::find_if(
      inputs, [&](const Link& link) { return link.property == property && link.object->type == of_type; });
  return found == inputs.end() ? nullptr : found->object;
}

Document::Document(std::string_view file, const ModelSource& source)
    : source_(&source), budget_(file.size()), is_text_(!is_binary(file)), version_(stated_version(file)) {
  expect_version_7(version_);
  root_ = is_text_ ? parse_text(file) : parse_binary(file);
  read_header();
  if (!root_["Objects"]) throw InputError("it has no Objects section");
  if (!root_["Connections"]) throw InputError("it has no Connections section, so it may be cut short");
  settings_ = Properties(root_["GlobalSettings"], nullptr);
  for (const Record& definition : root_["Definitions"].children) {
    templates_.try_emplace(definition.text(), definition["PropertyTemplate"], nullptr);
  }
  read_objects();
}

void Document::read_header() {
  const Record& header = root_["FBXHeaderExtension"];
  if (is_text_) version_ = header["FBXVersion"].integer(0, version_);
  expect_version_7(version_);
  is_from_blender_ = header["Creator"].text().starts_with("Blender");
  const Record& time_code = header["OtherFlags"]["TCDefinition"];
  const bool states_unit = time_code && header["FBXHeaderVersion"].integer() >= 1004;
  const bool has_old_unit = states_unit ? time_code.integer() == kOldTimeCode : version_ < 8000;
  ticks_per_second_ = has_old_unit ? kOldTicksPerSecond : kNewTicksPerSecond;
}

void Document::read_objects() {
  std::unordered_map<int64_t, Object*> by_id;
  for (const Record& record : root_["Objects"].children) {
    const auto defaults = templates_.find(record.name);
    Object& object = objects_.emplace_back(
        Object{.record = &record,
               .type = record.name,
               .subtype = record.text(2),
               .name = object_name(checked_name(record.text(1)), is_text_),
               .properties = Properties(record, defaults == templates_.end() ? nullptr : &defaults->second),
               .budget = &budget_});
    // Zero stands for the scene's root.
    if (record.integer() != 0) by_id.try_emplace(record.integer(), &object);
  }
  for (const Record& connection : root_["Connections"].children) {
    // Connections that start at a property drive one value by another, which exporters also bake into curves.
    if (connection.text() != "OO" && connection.text() != "OP") continue;
    const auto from = by_id.find(connection.integer(1));
    const auto to = by_id.find(connection.integer(2));
    if (from == by_id.end() || to == by_id.end()) continue;
    const std::string_view property = connection.text() == "OP" ? checked_name(connection.text(3)) : "";
    to->second->inputs.push_back({from->second, property});
    from->second->outputs.push_back({to->second, property});
  }
}

std::vector<const Object*> Document::objects(std::string_view type) const {
  std::vector<const Object*> found;
  for (const Object& object : objects_) {
    if (object.type == type) found.push_back(&object);
  }
  return found;
}

void Document::warn_of(std::string_view what, const std::set<std::string_view>& names) const {
  constexpr size_t kMaxNames = 4;
  if (names.empty()) return;
  std::vector<std::string> listed;
  for (auto name = names.begin(); name != names.end() && listed.size() < kMaxNames; ++name) {
    listed.push_back(in_quotes(*name));
  }
  if (names.size() > kMaxNames) listed.push_back(fmt::format("and {} more", names.size() - kMaxNames));
  warn(fmt::format("{}: {}", what, fmt::join(listed, ", ")));
}

}  // namespace kiln::fbx
