#pragma once

#include "render/glass/faces.h"
#include "render/integrator/queues.h"
#include "render/lights/light_sampler.h"
#include "render/media/media.h"

namespace kiln::KILN_ISA {

// The stored form of a Chain.
struct QueuedChain {
  glm::vec3 source_position;
  float light_total;
  glm::vec3 source_normal;
  int32_t cell;
  glm::vec3 direction;
  float density;
  glm::vec3 entry_position;
  float entry_curvature;
  glm::vec3 entry_outward;
  int32_t state;  // the flags, and above them the medium
};
KILN_RECORD(QueuedChain, source_position, light_total, source_normal, cell, direction, density, entry_position,
            entry_curvature, entry_outward, state);

// A path's medium, and the run of glass that it has crossed since its source: the last surface whose shadow rays could
// have come the same way. Light at the end of such a run is shared with those shadow rays.
struct Chain {
  enum Flag : uint8_t {
    kCrossed = 1,   // there is glass between the source and the path
    kNoSource = 2,  // no shadow ray comes this way
    kOneDeeper = 4,
    kDepth = 12,  // counts the solids that the path has entered and not left. The latest is at `entry`
    kLone = 16,   // it has left the solid that the source is in
    kFrosted = 32,
    kFrostedWall = 64,
    kDiffused = 128,  // a surface that is not sharp came before this glass
  };
  static constexpr int kFlagBits = 8;

  // The source, and the ray that left it.
  Receiver source;
  Float light_total;
  Vec3 direction;
  Float density;

  SolidFace entry;
  Int flags;
  Int medium;
  Color extinction;  // of the medium that the path arrived in

  Mask has(uint32_t flag) const { return has_flag(flags, flag); }
  // Whether the path's last surface is its source.
  Mask is_at_source() const { return !has(kCrossed | kNoSource); }

  // In these lanes, the ray comes straight from the source.
  void set_source(Mask lanes, const LightSampler::Finder& ray);

  // For a path that has not met glass since its source.
  static Chain in_medium(Int medium) { return {.flags = 0, .medium = medium}; }
  static Chain load(const Queue<QueuedChain>& records, Int index, const Media& media);
  // Returns each lane's index. The first record must be all zeros: it serves the lanes with nothing to remember.
  Int store(Queue<QueuedChain>& records, Mask lanes) const;
};

// What becomes of paths' chains at surfaces, for light that is reflected and for light that is transmitted.
class ChainStep {
 public:
  ChainStep(const Chain& arriving, const SurfaceReader& reader, const Surface& surface, const Lobes& lobes,
            Media& media);

  Int arriving_medium() const { return reflected_.medium; }
  Chain leaving(Mask transmitted) const;
  // Where transmitted light leaves a lens, on a path that has been diffused: a caustic.
  Mask ends_caustic() const { return ends_caustic_; }

 private:
  Chain reflected_;
  Int transmitted_flags_;
  Int transmitted_medium_;
  SolidFace transmitted_entry_;
  Mask ends_caustic_;
};

}  // namespace kiln::KILN_ISA
