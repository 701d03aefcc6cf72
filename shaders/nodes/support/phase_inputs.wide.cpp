#include "shaders/nodes/support/phase_inputs.h"

#include "shaders/scattering/phase.h"

namespace kiln::KILN_ISA {
namespace {

// Water drops, as a Henyey-Greenstein peak and a Draine lobe. The fits are those of Jendersie and d'Eon 2023, "An
// approximate Mie scattering function for fog and cloud rendering", and of its supplement.
struct MieFit {
  Float peak, anisotropy, alpha, draine_share;
};

MieFit fit_from_5(Float d) {
  return {exp(-0.0990567F / (d - 1.67154F)), exp(-2.20679F / (d + 3.91029F) - 0.428934F),
          exp(3.62489F - 8.29288F / (d + 5.52825F)), exp(-0.599085F / (d - 0.641583F) - 0.665888F)};
}

MieFit fit_below_5(Float d) {
  const Float l = log(d);
  return {0.0604931F * log(l) + 0.940256F, 0.500411F - 0.081287F / (sin(l) / cos(l) - 2.0F * l + 1.27551F),
          7.30354F * l + 6.31675F, 0.026914F * (l - cos(5.68947F * (log(l) - 0.0292149F))) + 0.3764F};
}

MieFit fit_below_1_5(Float d) {
  const Float l = log(d);
  const Float ripple = cos((l - 0.238604F) * (l + 1.00667F) / (0.507522F - 0.15677F * l));
  return {0.862F - 0.143F * l * l, 0.379685F * cos(1.19692F * ripple + 1.37932F * l + 0.0625835F) + 0.344213F, 250.0F,
          0.146209F * cos(3.38707F * l + 2.11193F) + 0.316072F + 0.0778917F * l};
}

MieFit fit_below_0_1(Float d) {
  return {13.8F * d * d, 1.1456F * d * sin(9.29044F * d), 250.0F, 0.252977F - 312.983F * pow(d, 4.3F)};
}

MieFit mie_fit(Float diameter, bool small_drops) {
  MieFit fit = fit_from_5(max(diameter, 2.0F));
  const auto take = [&](Mask lanes, MieFit (*formula)(Float)) {
    if (!small_drops || !any(lanes)) return;
    const MieFit other = formula(max(diameter, 0.0F));
    fit = {select(lanes, other.peak, fit.peak), select(lanes, other.anisotropy, fit.anisotropy),
           select(lanes, other.alpha, fit.alpha), select(lanes, other.draine_share, fit.draine_share)};
  };
  take(diameter < 5.0F, fit_below_5);
  take(diameter < 1.5F, fit_below_1_5);
  take(diameter <= 0.1F, fit_below_0_1);
  return fit;
}

void scatter_by_drops(Node& node, const VectorSocket& coefficients) {
  const auto [peak, anisotropy, alpha, share] = node.apply(
      [small_drops = node.parameters()["small_drops"].boolean()](Float diameter) {
        const MieFit fit = mie_fit(diameter, small_drops);
        return std::tuple(fit.peak, fit.anisotropy, fit.alpha, fit.draine_share);
      },
      node.number("diameter"));
  const auto [in_peak, in_lobe] = node.apply(
      [](const Color& all, Float part) { return std::tuple(all * (1.0F - part), all * part); }, coefficients, share);
  node.scatter_in_volume(in_peak, PhaseKind::kDraine, peak, node.constant(0));
  node.scatter_in_volume(in_lobe, PhaseKind::kDraine, anisotropy, alpha);
}

}  // namespace

void scatter_by_phase(Node& node, const VectorSocket& coefficients) {
  if (node.is("phase", "mie")) {
    scatter_by_drops(node, coefficients);
  } else if (node.is("phase", "fournier_forand")) {
    node.scatter_in_volume(coefficients, PhaseKind::kFournierForand, node.number("ior"), node.number("backscatter"));
  } else if (node.is("phase", "rayleigh")) {
    node.scatter_in_volume(coefficients, PhaseKind::kDraine, node.constant(0), node.constant(1));
  } else {
    node.scatter_in_volume(coefficients, PhaseKind::kDraine, node.number("anisotropy"),
                           node.is("phase", "draine") ? node.number("alpha") : node.constant(0));
  }
}

}  // namespace kiln::KILN_ISA
