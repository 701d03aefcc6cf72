#pragma once

#include <functional>

#include "render/integrator/wave.h"
#include "shaders/closures/closures.h"

namespace kiln::KILN_ISA {

// What a path needs under a surface, beside its QueuedPath.
struct QueuedEntry {
  glm::vec3 radius;
  float anisotropy;
  glm::vec3 albedo;
  int32_t part;
  glm::vec3 face_normal;  // on the side that it came from
  int32_t flags;
};
KILN_RECORD(QueuedEntry, radius, anisotropy, albedo, part, face_normal, flags);

// The paths of a wave that are under a surface. They come out again, or are lost, within the same bounce.
class SubsurfacePaths {
 public:
  enum Flag : uint8_t { kBumped = 1, kFromFront = 2 };

  // Where some of them come out.
  struct Exit {
    Paths paths;
    Hit hit;
    Vec3 outward;  // any direction that leads away from the face
    Mask is_bumped;
    Float rays;  // that it took
  };
  using Leave = std::function<void(Exit&)>;

  explicit SubsurfacePaths(Wave& wave) : wave_(wave) {}

  // The paths' rays start just under the surface.
  void enter(Paths paths, const SubsurfaceEntry& entry, const SurfaceReader& reader, const Surface& surface);
  // Follows all that have entered.
  void follow(const Leave& leave);

  struct Entered {
    Queue<QueuedPath> paths;
    Queue<QueuedEntry> entries;
  };

 private:
  Wave& wave_;
  Entered walks_, probes_;
};

// Each is in a file of its name.
void follow_random_walks(const Wave& wave, const SubsurfacePaths::Entered& entered,
                         const SubsurfacePaths::Leave& leave);
void follow_burley_probes(const Wave& wave, const SubsurfacePaths::Entered& entered,
                          const SubsurfacePaths::Leave& leave);

// The chance of leading with each of red, green and blue, and the one that does.
struct HeroChannel {
  KILN_INLINE HeroChannel(const Color& worth, Float random)
      : chances(worth / max(worth.x + worth.y + worth.z, 1e-30F)) {
    is_red = random < chances.x;
    is_blue = (random >= chances.x + chances.y) & (chances.z > 0.0F);
  }
  KILN_INLINE Float of(const Color& color) const { return select(is_red, color.x, select(is_blue, color.z, color.y)); }

  Color chances;
  Mask is_red, is_blue;
};

}  // namespace kiln::KILN_ISA
