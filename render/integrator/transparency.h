#pragma once

// A tinted surface is one whose transparency is coloured, even, or dependent on the ray. Rays stop at each in turn, and
// carry on in a straight line without counting a bounce. Cutouts are dealt with as rays are cast.

#include "render/render_context.h"

namespace kiln::KILN_ISA {

// What tinted surfaces pass, and how much of them is solid, where rays have met them.
Transparency transparency_at(const RenderContext& context, const Ray& ray, const Hit& hit, Mask lanes,
                             const RayInfo& info);

// The share of their light that shadow rays bring through the tinted surfaces on their way.
Color tint_of_shadows(const RenderContext& context, const Ray& ray, Float length, Mask lanes, int bounce,
                      const CastOptions& options);

}  // namespace kiln::KILN_ISA
