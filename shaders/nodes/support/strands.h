#pragma once

#include "core/attribute.h"
#include "shaders/graph/node.h"
#include "shaders/support/pattern_hash.h"

namespace kiln::KILN_ISA {

// From 0 to 1 for each strand, or for each sphere, as in Cycles. It is `otherwise` on anything else.
inline NumberSocket random_of(const Node& node, Mask RoundPoint::* is_on, NumberSocket otherwise) {
  const Node::AttributeSockets given = node.attribute(kRandomAttribute);
  return node.apply_on_surface(
      [is_on](const ShadingPoint& point, Float index, Float found, Float fallback) {
        const RoundPoint round = point.queries->round_point();
        return select(round.*is_on, Lookup3::unit(select(found != 0.0F, to_int(index), round.index), Int(0)), fallback);
      },
      given.value.x, given.found, otherwise);
}

}  // namespace kiln::KILN_ISA
