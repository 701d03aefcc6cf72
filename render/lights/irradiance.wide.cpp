#include "render/lights/irradiance.h"

#include <tbb/parallel_for.h>

#include <glm/geometric.hpp>
#include <glm/mat3x3.hpp>
#include <glm/matrix.hpp>

#include "core/error.h"
#include "render/integrator/sampler.h"
#include "render/lights/environment_patches.h"
#include "scene/kernel_parameters.h"

namespace kiln::KILN_ISA {
namespace {

constexpr int kChannels = 9;

// One sample: a direction, and its radiance over the density of samples there.
struct Beam {
  glm::vec3 direction;
  glm::vec3 irradiance;
};

// The samples of one patch. A normal that sees all of them takes their sum in one step.
struct Bundle {
  std::vector<Beam> beams;
  glm::vec3 centre{0};
  float radius = 0;
  glm::mat3 sums{0};  // a column for each colour
};

Bundle sample_bundle(const EnvironmentMap& environment, const Patch& patch, uint32_t seed, int samples) {
  const float solid_angle = 2 * kPi * patch.width * patch.fall / static_cast<float>(samples);
  Bundle bundle;
  for (int first = 0; first < samples; first += kLanes) {
    const Vec2 random = Sampler(seed, Uint::lane_index() + first).pair(0);
    const PatchPoint point = sample_environment(environment, {patch.left, patch.width, patch.top, patch.fall}, random);
    std::array<glm::vec4, kLanes> directions;
    std::array<glm::vec4, kLanes> radiances;
    store_records(directions.data(), {point.direction, 0.0F});
    store_records(radiances.data(), {point.radiance, 0.0F});
    for (int lane = 0; lane < kLanes; ++lane) bundle.beams.push_back({directions[lane], radiances[lane] * solid_angle});
  }
  for (const Beam& beam : bundle.beams) {
    bundle.centre += beam.direction / static_cast<float>(samples);
    bundle.sums += glm::outerProduct(beam.direction, beam.irradiance);
  }
  for (const Beam& beam : bundle.beams)
    bundle.radius = std::max(bundle.radius, glm::distance(beam.direction, bundle.centre));
  return bundle;
}

// Stratified sampling: each patch of the map gets its own samples, more if it is large or bright.
std::vector<Bundle> sample_bundles(const Bitmap& bitmap) {
  constexpr float kSamplesForArea = 16'000;
  constexpr float kSamplesForPower = 16'000;
  constexpr float kFewestSamples = 16;
  const Environment plain{.color = glm::vec3(1)};
  const EnvironmentMap environment(plain, bitmap);
  LightTables tables;
  const std::vector<PatchLight> lights = add_environment_patches(plain, bitmap, tables);
  float total = std::numeric_limits<float>::min();
  for (const PatchLight& light : lights) total += light.power;

  std::vector<Bundle> bundles;
  for (uint32_t index = 0; index < lights.size(); ++index) {
    const Patch& patch = tables.patches[index];
    const float wanted =
        kSamplesForArea * patch.width * patch.fall / 2 + kSamplesForPower * lights[index].power / total;
    const auto samples = static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::max(wanted, kFewestSamples))));
    bundles.push_back(sample_bundle(environment, patch, index, samples));
  }
  return bundles;
}

std::array<Vec3, 3> light_reaching(const Vec3& normal, std::span<const Bundle> bundles) {
  std::array<Vec3, 3> sums{Vec3(0.0F), Vec3(0.0F), Vec3(0.0F)};
  for (const Bundle& bundle : bundles) {
    const Float height = dot(normal, bundle.centre);
    if (all(height > bundle.radius)) {
      sums = {sums[0] + bundle.sums[0], sums[1] + bundle.sums[1], sums[2] + bundle.sums[2]};
    } else if (any(height > -bundle.radius)) {
      for (const auto& [direction, irradiance] : bundle.beams) {
        const Vec3 lit = select(dot(normal, direction) > 0.0F, direction, Vec3(0.0F));
        sums = {fma(lit, irradiance.x, sums[0]), fma(lit, irradiance.y, sums[1]), fma(lit, irradiance.z, sums[2])};
      }
    }
  }
  return sums;
}

}  // namespace

Image prefilter_environment(const KernelCall& call) {
  const std::vector<Bundle> bundles =
      sample_bundles(float_bitmap(call.assets.get(from_stored<IrradianceParameters>(call.parameters).map)));
  call.checkpoint();

  Image image(call.tile, kChannels);
  tbb::parallel_for(call.tile.y, call.tile.bottom(), [&](int y) {
    const Float level = on_circle((static_cast<float>(y) + 0.5F) / static_cast<float>(2 * call.grid.height)).x;
    for (int x = call.tile.x; x < call.tile.right(); x += kLanes) {
      const Float across = (Float::lane_index() + (static_cast<float>(x) + 0.5F)) / static_cast<float>(call.grid.width);
      const std::array<Vec3, 3> sums = light_reaching(map_direction(across, level), bundles);
      for (int color = 0; color < 3; ++color) {
        sums[color].x.store(image.cell(3 * color, x, y));
        sums[color].y.store(image.cell(3 * color + 1, x, y));
        sums[color].z.store(image.cell(3 * color + 2, x, y));
      }
    }
  });
  return image;
}

IrradianceMap::IrradianceMap(const Image& prefiltered) : size_(prefiltered.rect().size()) {
  if (prefiltered.channels() != kChannels) throw Error("an irradiance map has the wrong number of channels");
  for (int y = 0; y < size_.height; ++y) {
    for (int x = 0; x < size_.width; ++x) {
      const float polar = (static_cast<float>(y) + 0.5F) * kPi / static_cast<float>(size_.height);
      const float longitude = ((static_cast<float>(x) + 0.5F) / static_cast<float>(size_.width) - 0.5F) * 2 * kPi;
      const glm::vec3 normal(std::sin(polar) * std::cos(longitude), std::cos(polar),
                             std::sin(polar) * std::sin(longitude));
      const auto sum = [&](int first) {
        const glm::vec3 light(prefiltered.at(first, x, y), prefiltered.at(first + 1, x, y),
                              prefiltered.at(first + 2, x, y));
        return glm::vec4(light, glm::dot(light, normal));
      };
      cells_.push_back({sum(0), sum(3), sum(6)});
    }
  }
}

Color IrradianceMap::irradiance(const Vec3& normal) const {
  const Vec2 place = map_place(normal);
  const Neighbours columns = neighbours(place.x, size_.width, Wrap::kRepeat);
  const Neighbours rows = neighbours(place.y, size_.height, Wrap::kClamp);
  Color below(0.0F);
  const Color above = bilinear(columns, rows, size_.width, [&](Int index) {
    const Lanes<IrradianceCell> cell = gather_records(cells_.data(), index);
    const auto& [red, green, blue] = cell;
    below = max(below, {dot(red.xyz, normal), dot(green.xyz, normal), dot(blue.xyz, normal)});
    return Color(red.w, green.w, blue.w);
  });
  return mix(below, above, 0.35F);
}

}  // namespace kiln::KILN_ISA
