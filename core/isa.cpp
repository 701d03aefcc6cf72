#include "core/isa.h"

#include <array>
#include <cstdlib>

#include "core/error.h"
#include "core/isa_list.h"

namespace kiln {
namespace {

// The features that tell x86-64-v2, v3 and v4 apart.
bool cpu_has(Isa isa) {
#ifdef __x86_64__
  switch (isa) {
    case Isa::avx512:
      return __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
             __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512cd");
    case Isa::avx2:
      return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
    default:
      return __builtin_cpu_supports("sse4.2");
  }
#else
  return isa == Isa::neon;
#endif
}

std::vector<Isa> built_isas() {
#define KILN_LIST_ISA(isa, ...) Isa::isa,
  return {KILN_FOR_EACH_ISA(KILN_LIST_ISA, )};
#undef KILN_LIST_ISA
}

Isa choose_isa() {
  const std::vector<Isa> available = available_isas();
  if (available.empty()) {
    throw Error(
        "this copy of Kiln was built for CPUs with {}, which this one lacks; build it on this machine, or use a "
        "package from scripts/package, which has every instruction set",
        isa_name(built_isas().front()));
  }
  const char* wanted = std::getenv("KILN_ISA");  // NOLINT(concurrency-mt-unsafe): Kiln never sets variables.
  if (wanted == nullptr) return available.back();
  std::string names;
  for (const Isa isa : available) {
    if (isa_name(isa) == wanted) return isa;
    names += fmt::format(" {}", isa_name(isa));
  }
  throw InputError("KILN_ISA is \"{}\", but on this machine this build of Kiln has only:{}", wanted, names);
}

}  // namespace

std::string_view isa_name(Isa isa) {
  constexpr std::array<std::string_view, 4> kNames{"sse4", "avx2", "avx512", "neon"};
  return kNames.at(static_cast<size_t>(isa));
}

std::vector<Isa> available_isas() {
  std::vector<Isa> isas = built_isas();
  std::erase_if(isas, [](Isa isa) { return !cpu_has(isa); });
  return isas;
}

Isa active_isa() {
  static const Isa chosen = choose_isa();
  return chosen;
}

}  // namespace kiln
