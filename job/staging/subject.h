#pragma once

#include <span>

#include "job/staging/scene_objects.h"

namespace kiln {

// A box around a snapshot, from its parts' boxes. It is quick but loose.
Bounds rough_bounds(const Snapshot& snapshot);

// Where the shadow of a point falls on the floor, for each metre of its height: this far to one side, and spread so
// far.
struct ShadowReach {
  glm::dvec3 offset{0};
  double spread = 0;
};

// The space that a scene takes up over the whole of its animation, whichever frames are asked for, so that a frame
// is the same alone and in a sequence.
class Subject {
 public:
  // `first` is the snapshot at the start. With a duration of zero it is the only one.
  Subject(std::span<const SceneObject> objects, const Snapshot& first, double duration, bool turns);

  // It is tight, and is never empty or a point.
  const Bounds& bounds() const { return bounds_; }
  // Whether it is on a turntable, whose axis is upright through the centre of the bounds.
  bool turns() const { return turns_; }

  // How far it reaches from the centre along each direction, at any turn, with any shadow.
  std::vector<double> reach(std::span<const glm::dvec3> directions, const std::optional<ShadowReach>& shadow) const;

 private:
  template <class Visit>
  void for_each_point(const Visit& visit) const;

  std::span<const SceneObject> objects_;
  const Snapshot& first_;
  double duration_;
  bool turns_;
  Bounds bounds_;
};

// Where the camera is, seen from the subject, in degrees.
struct Viewpoint {
  double azimuth = 0;
  double elevation = 0;
};

// A three-quarter view from the front and a little above, turned towards the face of anything flat.
Viewpoint flattering_viewpoint(const Subject& subject);

// Puts a camera with this lens as close as it can be with all of the subject in a picture of this shape.
// An orthographic lens gets the height that fits.
PlacedCamera frame_subject(const Subject& subject, Viewpoint viewpoint, Camera lens, double aspect,
                           const std::optional<ShadowReach>& shadow);

}  // namespace kiln
