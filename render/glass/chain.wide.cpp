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

Chain Chain::load(const Queue<ChainRecord>& records, Int index, const Media& media) {
  const Picked record(records.data(), index);
  const Quad position = record[&ChainRecord::source_position];
  const Quad normal = record[&ChainRecord::source_normal];
  const Quad direction = record[&ChainRecord::direction];
  const Quad entry = record[&ChainRecord::entry_position];
  const Quad outward = record[&ChainRecord::entry_outward];
  const Int medium = as<Int>(outward.w) >> kFlagBits;
  return {.source = {position.xyz, normal.xyz, as<Int>(normal.w)},
          .light_total = position.w,
          .direction = direction.xyz,
          .density = direction.w,
          .entry = {entry.xyz, outward.xyz, entry.w},
          .flags = as<Int>(outward.w) & ((1 << kFlagBits) - 1),
          .medium = medium,
          .extinction = media.extinction(medium)};
}

Int Chain::store(Queue<ChainRecord>& records, Mask lanes) const {
  const Int state = medium << kFlagBits | flags;
  lanes &= state != 0;
  if (!any(lanes)) return 0;
  const Int index = packed_places(lanes, records.size());
  records.push<5>(lanes, {{{source.position, light_total},
                           {source.normal, as<Float>(source.cell)},
                           {direction, density},
                           {entry.position, entry.curvature},
                           {entry.outward, as<Float>(state)}}});
  return index;
}

ChainStep::ChainStep(const Chain& arriving, const SurfaceReader& reader, const Surface& surface, const Lobes& lobes,
                     Media& media)
    : reflected_(arriving) {
  const Mask refracts = lobes.layers.relative_ior != 1.0F;
  const Mask enters = refracts & surface.front;
  const Mask exits = refracts & !surface.front;
  const SolidFace face = any(refracts) ? SolidFace::at(reader, surface) : SolidFace();
  const Mask entered = arriving.has(Chain::kEntered);
  const Mask wall = entered & is_wall(arriving.entry, face);
  const Mask same_side = entered & face.is_same_side(arriving.entry);

  const Mask has_source = (arriving.density < kInfinity) & !arriving.has(Chain::kNoSource);
  const Mask sharp = arriving.density > kSharpDensity;
  const Int diffused = flag_if(arriving.has(Chain::kDiffused) | !sharp, Chain::kDiffused);

  // Light that is reflected on the outside has this surface for its source. On the inside, shadow rays from here
  // would have to pass the solid's own faces, which paths do exactly.
  const Mask stays_in_wall = has_source & (wall | same_side) & is_clear(lobes);
  const Int unsourced = (arriving.flags & Chain::kEntered) | diffused | Chain::kNoSource;
  reflected_.flags = select(exits, select(stays_in_wall, arriving.flags, unsourced), 0);

  const Mask frosted = lobes.is_frosted();
  const Mask lone_exit = exits & !entered & !arriving.has(Chain::kNested);
  const Mask goes_on = has_source & !(frosted & sharp) & (wall | lone_exit | !exits);
  const Int longer = (arriving.flags & select(exits, Int(~Chain::kEntered), ~0)) | Chain::kCrossed |
                     flag_if(frosted, Chain::kFrosted) | flag_if(enters & entered, Chain::kNested) |
                     flag_if(lone_exit, Chain::kLone) | flag_if(exits & wall & frosted, Chain::kFrostedWall);
  transmitted_flags_ =
      select(goes_on, longer, flag_if(enters, Chain::kNoSource)) | flag_if(enters, Chain::kEntered) | diffused;
  transmitted_entry_ = select(enters, face, arriving.entry);
  transmitted_medium_ = media.beyond(arriving.medium, reader.material(), surface.front,
                                     lobes.lanes & has_flag(reader.flags(), Part::kSolid));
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
