#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "job/staging/scene_objects.h"
#include "job/staging/staging.h"

namespace kiln {

// The materials of a job's scenes: those of its models, and those with which the job replaces them.
class MaterialTable {
 public:
  explicit MaterialTable(const Staging& staging) : staging_(staging) {}

  // `chosen` is an object's "material", which comes before any other, and `place` is the object's place. The first
  // returns an index for each of the model's materials.
  std::vector<uint32_t> add_for_model(const SceneObject& scene_object, const std::optional<std::string>& chosen,
                                      const std::string& place);
  uint32_t add_for_shape(const Value& fallback, const std::optional<std::string>& chosen, const std::string& place);
  uint32_t add(const Value& material, const std::string& name = {}, std::vector<const Channel*> channels = {});
  // Appends one whose pictures are blobs already. Until store(), a plain one stands in for it.
  void add_stored(const Value& material);

  // Throws InputError if the job has a material that nothing uses.
  void expect_all_used() const;
  // Throws InputError with all that are missing, and the way to render without them.
  void expect_pictures_present() const;

  // The set of uvs along which a material wants tangents, if it ever does.
  std::optional<int> tangent_uv_set(uint32_t index) const;
  // That of the first model's material that it was made from, if any.
  const std::string& name(uint32_t index) const { return origins_[index].name; }
  bool is_animated(uint32_t index, std::string_view parameter) const;

  // As they are at the start. They hold tickets in place of pictures.
  const std::vector<Value>& materials() const { return materials_; }

  // Decodes the pictures, and returns the materials with the names of their blobs, which it adds to `assets`.
  std::vector<Value> store(BlobSink& blobs, std::set<Hash>& assets) const;
  // What store() returned, at a moment of the animation.
  std::vector<Value> at(std::vector<Value> stored, double seconds) const;

 private:
  struct Origin {
    std::string name;
    std::vector<const Channel*> channels;
    Value stored;
  };

  std::vector<std::string> changes_to(const std::string& name, const std::optional<std::string>& chosen,
                                      const std::string& place);
  Value changed(Value material, const std::vector<std::string>& changes, bool inherits) const;

  const Staging& staging_;
  std::vector<Value> materials_;
  std::vector<Origin> origins_;
  std::map<std::pair<std::string, std::vector<const Channel*>>, uint32_t> indices_;
  std::set<std::string> names_in_use_;
};

}  // namespace kiln
