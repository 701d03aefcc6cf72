#pragma once

#include <cstdint>
#include <glm/vec3.hpp>
#include <vector>

namespace kiln {

// What happened to each path of one block in a pilot pass. Light is grey, and as the path's pixel received it.
// Samples come in pairs that share a camera ray, which tells the noise that splitting can lessen from the rest.
struct PathRecords {
  static constexpr int kNone = -1;

  // A place where a path scattered.
  struct Step {
    glm::vec3 position;
    int32_t cell;
    glm::vec3 normal;
    int32_t path;  // sample x pixels + pixel
    int32_t bounce;
    float throughput;        // of its ray, or zero if it has none
    int32_t cluster;         // that its light sample chose
    int32_t guiding_target;  // that its ray was aimed at
    int32_t previous = kNone;
    float direct = 0;  // from its light sample
    float found = 0;   // from whatever glowed where its ray ended
    // Where a path leaves a surface that it entered in the same bounce: the rays that it took to get here.
    float walk = 0;
  };

  std::vector<Step> steps;
  std::vector<int32_t> latest;    // each path's step
  std::vector<float> brightness;  // each pixel's
  int samples = 0;

  void start(int pixels, int samples_of_each) {
    steps.clear();
    samples = samples_of_each;
    latest.assign(static_cast<size_t>(pixels) * samples, kNone);
    brightness.assign(pixels, 0);
  }

  void add(Step step) {
    step.previous = latest[step.path];
    latest[step.path] = static_cast<int32_t>(steps.size());
    steps.push_back(step);
  }

  void add_found(int path, float light) {
    if (latest[path] != kNone) steps[latest[path]].found += light;
  }
};

}  // namespace kiln
