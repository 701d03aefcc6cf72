#pragma once

#include <deque>
#include <glm/vec3.hpp>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"
#include "import/fbx/record.h"
#include "import/model/import_model.h"

namespace kiln::fbx {

// The named values of an object. Those that it leaves out come from the file's template for its type.
class Properties {
 public:
  Properties() = default;
  Properties(const Record& owner, const Properties* defaults);

  bool has(std::string_view name) const { return static_cast<bool>(find(name)); }
  // Not counting the template.
  bool has_own(std::string_view name) const { return find_own(name) != nullptr; }
  double number(std::string_view name, double fallback = 0) const;
  int64_t integer(std::string_view name, int64_t fallback = 0) const;
  // A single number fills every component.
  glm::dvec3 vector(std::string_view name, const glm::dvec3& fallback = glm::dvec3(0)) const;
  std::string_view text(std::string_view name) const;

 private:
  using Entry = std::pair<std::string_view, const Record*>;

  const Record* find_own(std::string_view name) const;
  const Record& find(std::string_view name) const;

  std::vector<Entry> sorted_;
  const Properties* defaults_ = nullptr;
};

struct Object;

// One end of a connection. It leads to an object, or to one of its properties.
struct Link {
  const Object* object = nullptr;
  std::string_view property;
};

struct Object {
  const Record* record = nullptr;
  // Such as "Geometry" and "Mesh".
  std::string_view type;
  std::string_view subtype;
  std::string name;
  Properties properties;
  // What is connected to it, and what it is connected to, in the file's order.
  std::vector<Link> inputs;
  std::vector<Link> outputs;
  // Searches are charged to it, since any number of objects may share this one.
  Budget* budget = nullptr;

  const Record& operator[](std::string_view child) const;
  template <class Number>
  std::vector<Number> numbers(std::string_view child) const {
    return (*this)[child].numbers<Number>(*budget);
  }

  // Its inputs of one type, and of any subtype unless one is given.
  std::vector<const Object*> sources(std::string_view of_type, std::string_view of_subtype = {}) const;
  // The first input of a type that is connected to a property, or null.
  const Object* source_of(std::string_view property, std::string_view of_type) const;
};

// An FBX 7 file as a graph of objects.
class Document {
 public:
  // Throws InputError with the cause.
  Document(std::string_view file, const ModelSource& source);

  std::vector<const Object*> objects(std::string_view type) const;
  const Properties& settings() const { return settings_; }

  const ModelSource& source() const { return *source_; }
  Budget& budget() const { return budget_; }
  void warn(std::string_view warning) const { source_->log.warn(source_->file, warning); }
  // Warns once of all that Kiln leaves out for one reason, and names the first few.
  void warn_of(std::string_view what, const std::set<std::string_view>& names) const;

  int64_t version() const { return version_; }
  bool is_text() const { return is_text_; }
  // Blender gives some properties a meaning of its own.
  bool is_from_blender() const { return is_from_blender_; }
  double seconds(int64_t ticks) const { return static_cast<double>(ticks) / ticks_per_second_; }

 private:
  void read_header();
  void read_objects();

  const ModelSource* source_;
  mutable Budget budget_;
  bool is_text_;
  int64_t version_;
  Record root_;
  bool is_from_blender_ = false;
  double ticks_per_second_ = 0;
  Properties settings_;
  std::map<std::string_view, Properties> templates_;
  std::deque<Object> objects_;
};

}  // namespace kiln::fbx
