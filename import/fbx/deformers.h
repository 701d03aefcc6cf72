#pragma once

#include <span>
#include <vector>

#include "import/fbx/geometry.h"
#include "import/fbx/take.h"

namespace kiln::fbx {

struct Bone {
  const Object* node = nullptr;
  // From the space of the mesh's node to the bone's, when they were bound.
  glm::dmat4 inverse_bind{1};
};

// Gives the geometry's parts their influences, and returns its bones, if it has a skin. Joint 0 is the mesh's own node,
// which keeps the points that no bone moves, and the bones follow it. Throws InputError.
std::vector<Bone> add_skin(const Document& document, const Object& mesh, Geometry& geometry);

// One slider of a blend shape, which passes through one or more shapes.
class BlendChannel {
 public:
  // Each shape is reached at its own percentage, and is a morph target from `first_target` on.
  BlendChannel(std::span<const double> percentages, size_t first_target);

  // Sets the weights of its own targets, which must be zero.
  void weigh(double percent, std::vector<double>& weights) const;

 private:
  struct Stop {
    double percent = 0;
    // None for the mesh's own shape.
    std::optional<size_t> target;
  };

  std::vector<Stop> stops_;
};

struct BlendShapes {
  struct Slider {
    // The property that holds its percentage.
    const Object* object = nullptr;
    std::string_view property;
    BlendChannel channel;
  };

  std::vector<Slider> sliders;
  size_t target_count = 0;
};

// Gives the geometry's parts a morph target for each shape that ever has any weight. Throws InputError.
BlendShapes add_blend_shapes(const Document& document, const Object& mesh, std::span<const Take> takes,
                             Geometry& geometry);

}  // namespace kiln::fbx
