#pragma once

#include <span>

#include "render/guiding/guiding_cache.h"
#include "render/guiding/path_records.h"

namespace kiln {

// What is worth keeping of one block's path records. Blocks' observations are read in order, so threads cannot change
// what is learnt.
struct Observations {
  // A ray aimed at a cluster of lights or a guiding target.
  struct Attempt {
    int32_t cell;
    int16_t target;  // an index of GuidingCache::Cell::weights
    bool arrived;
  };

  // The first scattering of one pixel's paths.
  struct Pixel {
    int32_t cell;
    float brightness;
    float camera_variance;                // from edges and textures. One pixel's estimate can be negative
    float light_variance, bsdf_variance;  // of one sample of each kind, for a given camera ray
    float later_steps;                    // the mean number after the first
  };

  // A ray after the first bounce, and all that followed it.
  struct Continuation {
    int32_t cell;
    float throughput;
    float light;
    float steps;
  };

  // A bounced ray that brought its pixel an unusual share of its light.
  struct Glint {
    glm::vec3 position;  // where it ended
    float light;
    float brightness;  // of the pixels around
  };

  struct RayOrigin {
    glm::vec3 position, normal;
  };

  std::vector<Attempt> attempts;
  std::vector<Pixel> pixels;
  std::vector<Continuation> continuations;
  std::vector<Glint> glints;
  std::vector<RayOrigin> origins;  // a few of the steps, as a sample of where rays start
  int paths = 0;
};

Observations observe(const PathRecords& records, std::span<const GuidingTarget> guiding_targets);

}  // namespace kiln
