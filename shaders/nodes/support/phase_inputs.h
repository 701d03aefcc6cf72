#pragma once

// The inputs with which a volume's node chooses its phase function.

#include <algorithm>

#include "shaders/nodes/support/settings.h"

namespace kiln::KILN_ISA {

inline constexpr Parameter kAnisotropyInput =
    number_input("anisotropy", "0", "From -1, which scatters light back, to 1, which scatters it onwards");

inline constexpr std::array kPhaseParameters = std::to_array<Parameter>({
    choice_setting("phase", R"("henyey_greenstein")", "henyey_greenstein fournier_forand draine rayleigh mie",
                   "How scattered light spreads: as in most things, in sea water, in dust, in air or in clouds"),
    kAnisotropyInput,
    number_input("ior", "1.33", "For fournier_forand: the particles' index of refraction, relative to the water"),
    number_input("backscatter", "0.1", "For fournier_forand: the share that is scattered backwards, up to 0.5"),
    number_input("alpha", "0.5", "For draine: 0 is henyey_greenstein, and 1 with no anisotropy is rayleigh"),
    number_input("diameter", "20", "For mie: the width of the drops, in micrometres"),
    switch_setting("small_drops", "true", "For mie: whether drops under 5 have their own fits, as from Blender 4.4"),
});

template <size_t Count>
constexpr auto with_phase_parameters(const Parameter (&own)[Count]) {  // NOLINT(modernize-avoid-c-arrays)
  std::array<Parameter, Count + kPhaseParameters.size()> all;
  std::ranges::copy(kPhaseParameters, std::ranges::copy(own, all.begin()).out);
  return all;
}

// Scatters this much for each metre, as the node's kPhaseParameters say.
void scatter_by_phase(Node& node, const VectorSocket& coefficients);

}  // namespace kiln::KILN_ISA
