#include "render/glass/wall_albedo.h"

#include <tbb/parallel_for.h>
#include <tbb/parallel_for_each.h>

#include <map>

#include "render/integrator/sampler.h"
#include "shaders/scattering/bsdf.h"

namespace kiln::KILN_ISA {
namespace {

// A table has this many roughnesses from 0 to 1, each with as many cosines from kLeastCosine to 1.
constexpr int kSteps = 16;
constexpr float kLeastCosine = 0.05F;
constexpr int kSamples = 1024;
constexpr int kMostFaces = 16;
// Indices share a table if their excess over 1 is within a few percent.
constexpr float kTablesInOctave = 12;

// Along either side of a table.
KILN_INLINE Float place_of(Float share) { return select(share > 0.0F, min(share, 0.9999F), 0.0F) * (kSteps - 1.0F); }

Lobes clear_glass(float ior, Float roughness) {
  Lobes lobes{.color = Color(1.0F), .roughness = roughness, .features = Lobes::kTransmission};
  lobes.layers.transmission = 1.0F;
  lobes.layers.relative_ior = ior;
  lobes.layers.specular_f0 = Color(square((ior - 1) / (ior + 1)));
  return lobes;
}

struct Scattered {
  Float weight;
  Vec3 view;  // at the wall's other face, which is this one upside down
};

// Samples one lobe alone. Following both at each face is far less noisy than choosing.
Scattered scatter(const Bsdf& bsdf, bool transmitted, const Vec2& random) {
  const Float start = transmitted ? bsdf.specular_chance() : 0.0F;
  const Float chance = transmitted ? 1.0F - bsdf.specular_chance() : bsdf.specular_chance();
  const auto [direction, valid] = bsdf.sample({fma(random.x, chance, start), random.y});
  const Bsdf::Scatter found = bsdf.evaluate(direction);
  const Mask counts = valid & (found.density > 0.0F) & ((direction.z < 0.0F) ^ Mask::every(!transmitted));
  return {select(counts, found.value.x * chance / found.density, 0.0F),
          select(counts, Vec3(-direction.x, -direction.y, abs(direction.z)), Vec3(0.0F, 0.0F, 1.0F))};
}

// Light, and how far it has turned from the way that it came.
struct Spread {
  Float light = 0.0F;
  Float turned = 0.0F;

  void add(Float weight, const Vec3& direction, const Vec3& straight) {
    light += weight;
    turned += weight * log(length(direction - straight) + 1e-6F);
  }
  float total() const { return lane_sum(light) / kSamples; }
  // The geometric mean, which the long tails do not sway.
  float mean_turn() const { return std::exp(lane_sum(turned) / std::max(lane_sum(light), 1e-20F)); }
};

template <class Visit>
void for_each_sampler(const Visit& visit) {
  for (int first = 0; first < kSamples; first += kLanes) visit(Sampler(1U, as<Uint>(Int::lane_index() + first)));
}

Spread trace_sheet(Float alpha, const Vec3& arriving) {
  const Microfacets sheet(min(alpha, 1.0F), min(alpha, 1.0F), arriving, Mask::every(false));
  Spread spread;
  for_each_sampler([&](const Sampler& sampler) {
    const Vec3 facet = sheet.sample(sample_disc(sampler.pair(0)));
    const Vec3 light = reflect(arriving, facet);
    const Microfacets::Reflection lobe = sheet.reflection(facet, light);
    spread.add(select(light.z > 0.0F, lobe.value / lobe.density, 0.0F), light, {-arriving.x, 0.0F, arriving.z});
  });
  return spread;
}

WallShares trace_wall(float ior, float roughness, float cosine) {
  const Vec3 arriving(std::sqrt(std::max(1 - cosine * cosine, 0.0F)), 0.0F, cosine);
  const Lobes outside = clear_glass(ior, roughness);
  const Lobes inside = clear_glass(1 / ior, roughness);
  Spread direct;
  Spread all;
  for_each_sampler([&](const Sampler& sampler) {
    Scattered light = scatter(Bsdf(outside, arriving), true, sampler.pair(0));
    for (int face = 1; face < kMostFaces && any(light.weight > 1e-4F); ++face) {
      const Bsdf bsdf(inside, light.view);
      if (face % 2 == 1) {
        const Scattered leaving = scatter(bsdf, true, sampler.pair(face));
        if (face == 1) direct.add(light.weight * leaving.weight, leaving.view, arriving);
        all.add(light.weight * leaving.weight, leaving.view, arriving);
      }
      const Scattered reflected = scatter(bsdf, false, sampler.pair(face));
      light = {light.weight * reflected.weight, reflected.view};
    }
  });

  const Float alpha = outside.transmission_alpha(cosine) * std::numbers::sqrt2_v<float>;
  float scale = 1;
  Spread sheet = trace_sheet(alpha, arriving);
  for (int step = 0; step < 3 && roughness > 0; ++step) {
    scale = std::clamp(scale * all.mean_turn() / sheet.mean_turn(), 0.05F, 2.0F);
    sheet = trace_sheet(alpha * scale, arriving);
  }
  const float polished = lane_max(square(Bsdf(clear_glass(ior, 0.0F), arriving).straight_through().x));
  return {direct.total() / polished, (all.total() - direct.total()) / polished, scale, sheet.total()};
}

}  // namespace

// The first table changes nothing. Of the others, only the rows that some material can reach are traced.
WallAlbedo::WallAlbedo(const Materials& materials) : entries_(size_t{kSteps} * kSteps) {
  std::map<long, int32_t> tables;
  std::map<int32_t, float> rows;  // the first entry of each, and its index of refraction
  for (const auto& material : materials) {
    const Glass glass = material->glass().value_or(Glass());
    int32_t& first = first_entries_.emplace_back();
    if (glass.ior == 1) continue;
    const auto [table, is_new] =
        tables.try_emplace(std::lround(std::log2(glass.ior - 1) * kTablesInOctave), entries_.size());
    if (is_new) entries_.resize(entries_.size() + size_t{kSteps} * kSteps);
    first = table->second;
    const int last = static_cast<int>(std::ceil(lane_max(place_of(glass.most_roughness + 1e-4F))));
    for (int row = lane_max(to_int(place_of(glass.least_roughness - 1e-4F))); row <= last; ++row) {
      // Beyond this index, floats cannot hold the little light that enters.
      rows.try_emplace(first + row * kSteps, std::min(glass.ior, 100.0F));
    }
  }
  tbb::parallel_for_each(rows, [&](const std::pair<int32_t, float>& row) {
    const auto step = [](int index) { return static_cast<float>(index % kSteps) / (kSteps - 1); };
    tbb::parallel_for(row.first, row.first + kSteps, [&](int entry) {
      entries_[entry] = trace_wall(row.second, step(entry / kSteps), std::lerp(kLeastCosine, 1.0F, step(entry)));
    });
  });
}

Lanes<WallShares> WallAlbedo::shares(Int material, Float roughness, Float cosine) const {
  const Float row = place_of(roughness);
  const Float column = place_of((cosine - kLeastCosine) / (1 - kLeastCosine));
  const Int corner = gather(first_entries_.data(), material) + to_int(row) * kSteps + to_int(column);
  Lanes<WallShares> sum{0.0F, 0.0F, 0.0F, 0.0F};
  for (const int down : {0, 1}) {
    for (const int along : {0, 1}) {
      const Lanes<WallShares> entry = gather_records(entries_.data(), corner + (down * kSteps + along));
      const Float weight =
          (down == 1 ? fract(row) : 1.0F - fract(row)) * (along == 1 ? fract(column) : 1.0F - fract(column));
      sum = {fma(entry.direct, weight, sum.direct), fma(entry.echoed, weight, sum.echoed),
             fma(entry.sheet_alpha, weight, sum.sheet_alpha), fma(entry.sheet_albedo, weight, sum.sheet_albedo)};
    }
  }
  return sum;
}

}  // namespace kiln::KILN_ISA
