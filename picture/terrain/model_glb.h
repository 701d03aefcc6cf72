#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <set>

#include "core/atomic_file.h"
#include "scene/terrain/terrain_bake.h"
#include "shaders/support/scatter_point.h"

namespace kiln {

// A binary glTF file of scattered models. Materials keep their colour, alpha and normal maps, and their other numbers.
class ModelGlb {
 public:
  ModelGlb(BlobSource& blobs, std::filesystem::path path) : blobs_(blobs), path_(std::move(path)) {}

  void add_model(const std::string& name, std::span<const ModelPart> parts);
  // With EXT_mesh_gpu_instancing. The points must last until write().
  void add_instances(const std::string& name, std::span<const ModelPart> parts, std::span<const ScatterPoint> points);
  // It can be turned half way round the vertical. Throws InputError if it is too large for the format.
  void write(bool turned = false);

 private:
  // Each of these returns an index into the list that it adds to.
  int add(const std::string& list, const Value& item);
  int add_view(size_t bytes, std::function<void(AtomicFile&)> write, int target = 0);
  template <class Vector>
  int add_attribute(const std::vector<Vector>& values, const Value& accessor = Value::object());
  template <class Vector>
  int add_instance_attribute(std::span<const ScatterPoint> points, Vector (*value_of)(const ScatterPoint&));
  int add_material(const Value& material);

  Value texture(const Value& colors, const Value& alpha);
  Value primitive(const ModelPart& part);

  BlobSource& blobs_;
  std::filesystem::path path_;
  std::map<std::string, std::vector<Value>> lists_;
  std::map<std::string, int> images_;
  // They write the buffer's views in turn.
  std::vector<std::function<void(AtomicFile&)>> writers_;
  size_t bytes_ = 0;
  std::set<std::string> extensions_;
};

}  // namespace kiln
