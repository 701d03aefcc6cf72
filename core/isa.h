#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace kiln {

// Named as their namespaces are. cmake/wide.cmake compiles each *.wide.cpp once for each of them.
enum class Isa : uint8_t { sse4, avx2, avx512, neon };  // NOLINT(readability-identifier-naming)

std::string_view isa_name(Isa isa);
// The sets that are built in and that this CPU has, narrowest first.
std::vector<Isa> available_isas();
// The widest available set, or the one that the KILN_ISA environment variable names.
Isa active_isa();

}  // namespace kiln

// Declares, inside namespace kiln, a function that a *.wide.cpp defines in namespace kiln::KILN_ISA.
#define KILN_DECLARE_WIDE(...)         \
  KILN_DECLARE_IN(sse4, __VA_ARGS__)   \
  KILN_DECLARE_IN(avx2, __VA_ARGS__)   \
  KILN_DECLARE_IN(avx512, __VA_ARGS__) \
  KILN_DECLARE_IN(neon, __VA_ARGS__)
#define KILN_DECLARE_IN(isa, ...) \
  namespace isa {                 \
  __VA_ARGS__;                    \
  }

// The copy of such a function for one instruction set: KILN_WIDE(active_isa(), blur)(image).
// A .cpp file that uses this also includes "core/isa_list.h", which names the sets that are built. No header does, so
// that choosing other sets compiles few files again.
#define KILN_WIDE(chosen, function) (KILN_FOR_EACH_ISA(KILN_WIDE_IF, chosen, function) nullptr)
// NOLINTNEXTLINE(bugprone-macro-parentheses): it is half of a conditional expression.
#define KILN_WIDE_IF(isa, chosen, function) (chosen) == ::kiln::Isa::isa ? &::kiln::isa::function:
