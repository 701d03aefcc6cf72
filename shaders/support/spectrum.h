#pragma once

// The colours of spectra.

#include "core/wide_vector.h"

namespace kiln::KILN_ISA {

// The CIE 1931 colour matching functions, as X, Y and Z. They are zero outside 380 to 780 nanometres.
Vec3 cie_observer(Float nanometres);

// Colours outside Rec. 709 have negative parts.
Color xyz_to_rec709(const Vec3& xyz);

// Its luminance is 1, until negative parts are cut off. As in Blender, it changes only from 800 to 12,000 kelvin.
Color blackbody_color(Float kelvin);

}  // namespace kiln::KILN_ISA
