#pragma once

#include <random>
#include <span>
#include <vector>

#include "job/staging/probe_caster.h"

namespace kiln {

// What metering knows of a material.
struct MeteredMaterial {
  explicit MeteredMaterial(const Value& material);

  double albedo = 0;
  double radiance = 0;
  bool is_clear = false;
  bool needs_light = true;
  bool double_sided = true;
};

// A disc that shines to one side.
struct Softbox {
  glm::dvec3 position{0};
  glm::dvec3 direction{0, -1, 0};
  double radius = 1;
};

// Estimates the light on a grid of the points that a camera sees, with a few grey diffuse paths from each. A reading
// is the radiance that a white surface would have there.
class LightMeter {
 public:
  struct Point {
    glm::dvec3 position;
    glm::dvec3 normal;
    // Where the camera's ray came into the space that it ends in.
    glm::dvec3 seen_from;
    glm::ivec2 cell;
    uint32_t material;

    double depth() const { return glm::distance(position, seen_from); }
  };

  struct Settings {
    std::vector<MeteredMaterial> materials;
    // The studio's own, which is not what the picture is of.
    const MeshPart* floor = nullptr;
    double aspect = 1;
    int bounces = 0;
  };

  LightMeter(const ProbeCaster& caster, const PlacedCamera& camera, const Settings& settings);

  const std::vector<Point>& points() const { return points_; }

  // Each has a reading for every point. The first is of the studio and of glowing surfaces, and the others are for a
  // radiance of one.
  const std::vector<double>& ambient() const { return ambient_; }
  std::vector<double> with_bounces(const Softbox& light) const;
  // Much quicker: every point that it reaches gets the same bounced light, from a few of the paths.
  std::vector<double> with_mean_bounce(const Softbox& light) const;

  // These give the same numbers every time.
  double random_fraction() { return (static_cast<double>(random_()) + 0.5) / 0x1p32; }
  glm::dvec3 random_direction();

 private:
  struct Bounce {
    glm::dvec3 position;
    glm::dvec3 normal;
    double weight;
    size_t point;
  };

  void look(glm::ivec2 cell, glm::dvec3 origin, const glm::dvec3& direction);
  void trace_path(size_t point);
  double reading(const Softbox& light, const glm::dvec3& position, const glm::dvec3& normal) const;
  std::vector<double> direct(const Softbox& light) const;

  const ProbeCaster& caster_;
  const Settings& settings_;
  std::mt19937 random_{1};  // NOLINT(bugprone-random-generator-seed): a job must always get the same lights.
  std::vector<Point> points_;
  std::vector<double> ambient_;
  std::vector<Bounce> bounces_;
};

// About the radiance of the brightest shader in a graph material.
double glow_of_graph(const Value& graph);

}  // namespace kiln
