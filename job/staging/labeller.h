#pragma once

#include <mutex>
#include <set>

#include "job/staging/scene_builder.h"
#include "scene/labels.h"

namespace kiln {

// Names the objects, materials and light groups of a job's scenes. All that it is given must outlive it.
class Labeller {
 public:
  Labeller(const Staging& staging, std::span<const SceneObject> objects, const MaterialTable& materials)
      : staging_(staging), objects_(objects), materials_(materials) {}

  // `scene` was made from `posed`. Several threads may call it at once.
  SceneLabels label(const PosedScene& posed, const Scene& scene);
  // Lists those of the names that the job's passes need.
  void list_names(RenderSettings& settings);

 private:
  Label label_of(const PartOrigin& origin);
  uint32_t add_name(std::string_view name, std::set<std::string>& names);
  uint32_t add_group(std::string_view name);

  const Staging& staging_;
  std::span<const SceneObject> objects_;
  const MaterialTable& materials_;
  std::mutex mutex_;
  std::set<std::string> object_names_, material_names_, groups_;
};

}  // namespace kiln
