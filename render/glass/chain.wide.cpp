#include "render/glass/chain.h"

namespace kiln::KILN_ISA {
namespace {

KILN_INLINE Int flag_if(Mask lanes, int32_t flag) { return select(lanes, Int(flag), 0); }

}  // namespace

void Chain::set_source(Mask lanes, const LightSampler::Finder& ray) {
  source = {select(lanes, ray.receiver.position, source.position), select(lanes, ray.receiver.normal, source.normal),
            select(lanes, ray.receiver.cell, source.cell)};
  light_total = select(lanes, ray.total, light_total);
  direction = select(lanes, ray.direction, direction);
  density = select(lanes, ray.density, density);
}

Chain Chain::load(const Queue<QueuedChain>& records, Int index, const Media& media) {
  const Lanes<QueuedChain> stored = gather_records(records.data(), index);
  const Int medium = stored.state >> kFlagBits;
  return {.source = {stored.source_position, stored.source_normal, stored.cell},
          .light_total = stored.light_total,
          .direction = stored.direction,
          .density = stored.density,
          .entry = {stored.entry_position, stored.entry_outward, stored.entry_curvature},
          .flags = stored.state & ((1 << kFlagBits) - 1),
          .medium = medium,
          .extinction = media.extinction(medium)};
}

Int Chain::store(Queue<QueuedChain>& records, Mask lanes) const {
  const Int state = medium << kFlagBits | flags;
  lanes &= state != 0;
  if (!any(lanes)) return 0;
  const Int index = packed_places(lanes, records.size());
  records.push(lanes, {.source_position = source.position,
                       .light_total = light_total,
                       .source_normal = source.normal,
                       .cell = source.cell,
                       .direction = direction,
                       .density = density,
                       .entry_position = entry.position,
                       .entry_curvature = entry.curvature,
                       .entry_outward = entry.outward,
                       .state = state});
  return index;
}

ChainStep::ChainStep(const Chain& arriving, const SurfaceReader& reader, const Surface& surface, const Lobes& lobes,
                     Media& media)
    : reflected_(arriving) {
  const Mask refracts = lobes.layers.relative_ior != 1.0F;
  const Mask enters = refracts & surface.front;
  const Mask exits = refracts & !surface.front;
  const SolidFace face = any(refracts) ? SolidFace::at(reader, surface) : SolidFace();
  static_assert(kMostLayers * Chain::kOneDeeper == Chain::kDepth);
  const Int depth = arriving.flags & Chain::kDepth;
  const Mask entered = depth != 0;
  const Mask wall = entered & is_wall(arriving.entry, face);
  const Mask same_side = entered & face.is_same_side(arriving.entry);

  const Mask has_source = (arriving.density < kInfinity) & !arriving.has(Chain::kNoSource);
  const Mask sharp = arriving.density > kSharpDensity;
  const Int diffused = flag_if(arriving.has(Chain::kDiffused) | !sharp, Chain::kDiffused);

  // Light that is reflected on the outside has this surface for its source. On the inside, shadow rays from here
  // would have to pass the solid's own faces, which paths do exactly.
  const Mask stays_in_wall = has_source & (wall | same_side) & is_clear(lobes);
  const Int unsourced = depth | diffused | Chain::kNoSource;
  reflected_.flags = select(exits, select(stays_in_wall, arriving.flags, unsourced), 0);

  const Mask frosted = lobes.is_frosted();
  const Mask frosted_again = frosted & !exits & arriving.has(Chain::kFrosted) &
                             !is_same_sheet(surface.distance, length(surface.position - arriving.source.position));
  const Mask is_lens = entered & ((exits & !wall) | (enters & ((depth == Chain::kDepth) | !same_side)));
  const Mask goes_on = has_source & !((frosted & sharp) | frosted_again | is_lens);
  const Int deeper = flag_if(enters, Chain::kOneDeeper) - flag_if(exits & entered, Chain::kOneDeeper);
  const Int longer = (arriving.flags + deeper) | Chain::kCrossed | flag_if(frosted, Chain::kFrosted) |
                     flag_if(exits & !entered, Chain::kLone) | flag_if(exits & wall & frosted, Chain::kFrostedWall);
  transmitted_flags_ = select(goes_on, longer, flag_if(enters, Chain::kNoSource | Chain::kOneDeeper)) | diffused;
  transmitted_entry_ = select(enters, face, arriving.entry);
  transmitted_medium_ = media.beyond(arriving.medium, reader, surface.front, lobes.lanes);
  ends_caustic_ = exits & !goes_on & !same_side & (diffused != 0);
}

Chain ChainStep::leaving(Mask transmitted) const {
  Chain chain = reflected_;
  chain.entry = select(transmitted, transmitted_entry_, chain.entry);
  chain.flags = select(transmitted, transmitted_flags_, chain.flags);
  chain.medium = select(transmitted, transmitted_medium_, chain.medium);
  return chain;
}

}  // namespace kiln::KILN_ISA
