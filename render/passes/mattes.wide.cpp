#include "render/passes/mattes.h"

#include <bit>

#include "core/wide_sampling.h"
#include "render/integrator/wave_caster.h"

namespace kiln::KILN_ISA {
namespace {

// How much of a pixel each id covers.
class Coverage {
 public:
  void clear() { shares_.clear(); }

  void add(uint32_t id, float share) {
    const auto known = std::ranges::find(shares_, id, &Share::id);
    (known != shares_.end() ? *known : shares_.emplace_back(Share{id})).share += share;
  }

  // The largest first.
  void write(Image& image, int first_channel, int x, int y, float samples) {
    std::ranges::sort(shares_, {}, [](const Share& one) { return std::pair(-one.share, one.id); });
    for (int rank = 0; rank < std::min<int>(kCryptomatteRanks, static_cast<int>(shares_.size())); ++rank) {
      image.at(first_channel + 2 * rank, x, y) = std::bit_cast<float>(shares_[rank].id);
      image.at(first_channel + 2 * rank + 1, x, y) = shares_[rank].share / samples;
    }
  }

 private:
  struct Share {
    uint32_t id = 0;
    float share = 0;
  };

  std::vector<Share> shares_;
};

Float mist_at(const Mist& mist, Float distance) {
  const Float share = saturate((distance - static_cast<float>(mist.start)) / static_cast<float>(mist.depth));
  if (mist.falloff == MistFalloff::kLinear) return share;
  return mist.falloff == MistFalloff::kQuadratic ? square(share) : sqrt(share);
}

class MatteTracer {
 public:
  MatteTracer(const RenderContext& context, const MatteParameters& parameters, const SceneLabels* labels)
      : world_(*context.world),
        parameters_(parameters),
        labels_(labels),
        wave_{context, PathRecorder(false), /*has_volumes=*/false},
        caster_(wave_, nullptr) {}

  void trace(const Rect& block, Image& image, const std::function<void()>& checkpoint) {
    caster_.begin_block(block);
    sums_.clear();
    for (Coverage& pixel : objects_) pixel.clear();
    for (Coverage& pixel : materials_) pixel.clear();
    for (int sample = 0; sample < parameters_.samples; sample += kSamplesInWave) {
      caster_.start(sample, std::min(kSamplesInWave, parameters_.samples - sample));
      caster_.cast();
      for (int first = 0; first < wave_.paths.size(); first += kLanes) add_paths(first);
      checkpoint();
    }
    const auto samples = static_cast<float>(parameters_.samples);
    for_each_pixel(block, image.rect(), [&](int pixel, int x, int y) {
      const glm::vec4 sum = sums_.sum(pixel);
      image.at(kMistChannel, x, y) = 1 - sum.x / samples;
      image.at(kOcclusionChannel, x, y) = 1 - sum.y / samples;
      if (labels_ == nullptr) return;
      objects_[pixel].write(image, kObjectRanksChannel, x, y, samples);
      materials_[pixel].write(image, kMaterialRanksChannel, x, y, samples);
    });
  }

 private:
  void add_paths(int first) {
    const Paths paths = Paths::of(Mask::first(wave_.paths.size() - first), load_records(wave_.paths.data() + first));
    const Float distance = Float::load(&caster_.distances()[first]);
    const Mask found = paths.lanes & (Int::load(&caster_.groups()[first]) != WaveCaster::kMissed);
    if (!any(found)) return;
    const Lanes<QueuedHit> stored = load_records(wave_.hits.data() + first);
    const Hit hit = select(found, Hit{stored.part, stored.primitive, {stored.u, stored.v}, wave_.time(paths.id)},
                           Hit{0, 0, {0.0F, 0.0F}});
    const Float weight = average(paths.throughput);
    const Float clear = parameters_.mist ? 1.0F - mist_at(*parameters_.mist, distance) : 0.0F;
    const Float occluded = select(is_occluded(paths, hit, found), Float(1.0F), 0.0F);
    sums_.add(paths.id.pixel(), Color(clear, occluded, 0.0F) * weight, 0.0F, found);
    if (labels_ != nullptr) add_ids(hit.part, paths.id.pixel(), weight, found);
  }

  Mask is_occluded(const Paths& paths, const Hit& hit, Mask lanes) const {
    if (!parameters_.occlusion_distance) return Mask::every(false);
    Surface surface;
    SurfaceReader(world_.geometry(), hit).read(surface, paths.origin.position, paths.direction);
    const Vec2 random = wave_.sampler(paths.id).pair(wave_.dimension(kBsdfDimension));
    const Vec3 direction = Frame::around(surface.normal).to_world(cosine_direction(sample_disc(random)));
    // A smooth normal sends some rays into their own face.
    lanes &= dot(direction, surface.face_normal) > 0.0F;
    return lanes & world_.caster().is_blocked({surface.start(direction), direction, hit.time},
                                              static_cast<float>(*parameters_.occlusion_distance), lanes);
  }

  void add_ids(Int part, Int pixel, Float weight, Mask lanes) {
    const auto parts = part.lanes();
    const auto pixels = pixel.lanes();
    const auto weights = weight.lanes();
    for_each_lane(Int::lane_index(), lanes, [&](int lane) {
      const Part& own = world_.geometry().parts[parts[lane]];
      const Label& label = labels_->of_part(parts[lane], own.material);
      if (label.object == 0 || (own.flags & Part::kHoldout) != 0 || weights[lane] <= 0) return;
      objects_[pixels[lane]].add(label.object, weights[lane]);
      materials_[pixels[lane]].add(label.material, weights[lane]);
    });
  }

  const World& world_;
  const MatteParameters& parameters_;
  const SceneLabels* labels_;
  Wave wave_;
  WaveCaster caster_;
  // What the mist leaves clear, and what is occluded. The background adds to neither.
  Film sums_;
  std::array<Coverage, Film::kPixels> objects_, materials_;
};

}  // namespace

Image trace_mattes(const RenderContext& context, const MatteParameters& parameters, const SceneLabels* labels,
                   const Rect& region, const std::function<void()>& checkpoint) {
  Image image(region, labels != nullptr ? kMatteChannels : kObjectRanksChannel);
  for_each_block(
      context.viewer.frame, region, [&] { return std::make_unique<MatteTracer>(context, parameters, labels); },
      [&](MatteTracer& tracer, int /*index*/, const Rect& block) { tracer.trace(block, image, checkpoint); });
  return image;
}

}  // namespace kiln::KILN_ISA
