#pragma once

#include <array>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "import/fbx/animation_curve.h"
#include "import/fbx/euler.h"

namespace kiln::fbx {

// How an animation layer combines with those below it.
struct Layer {
  // In the file's order.
  enum class Mode : uint8_t { kAdd, kReplace, kMix };

  Mode mode = Mode::kReplace;
  // Whether rotations and scales combine as such, or as plain numbers.
  bool composes_rotations = false;
  bool multiplies_scales = false;
  double percent = 100;
  std::shared_ptr<const AnimationCurve> percent_curve;
};

// What one layer does to one property. A component without a curve has a constant value.
struct Track {
  Layer layer;
  glm::dvec3 constants{0};
  std::array<std::shared_ptr<const AnimationCurve>, 3> curves;
};

// A property over the time of a take. It outlives the document.
struct AnimatedValue {
  glm::dvec3 rest{0};
  std::vector<Track> tracks;
  // The file's time at which the take begins.
  double start = 0;

  glm::dvec3 at(double seconds) const;
  glm::dvec3 scale_at(double seconds) const;
  glm::dquat rotation_at(double seconds, const RotationOrder& order) const;
  bool is_always_zero() const;
};

// An animation stack. One that is default-constructed moves nothing, and so gives the file's still pose.
struct Take {
  using Tracks = std::map<std::string_view, std::vector<Track>>;

  std::string name;
  double start = 0;
  double duration = 0;
  std::map<const Object*, Tracks> tracks;

  bool animates(const Object& object, std::string_view property) const;
  AnimatedValue value(const Object& object, std::string_view property) const;
};

// Those that have any keys. Throws InputError.
std::vector<Take> read_takes(const Document& document);

// By default Blender saves a take named "object|action" for every action that could move an object, and does not say
// which one did. Returns the index of the likeliest take for each object, or nothing if no two objects share an action.
std::vector<size_t> assigned_actions(const Document& document, std::span<const Take> takes);

// Names what would change the picture, and is not read.
void warn_of_omissions(const Document& document, std::span<const Take> takes);

// The end of a message about a file that gave no triangles. It may be empty.
std::string why_nothing_shows(const Document& document);

}  // namespace kiln::fbx
