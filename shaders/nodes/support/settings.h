#pragma once

// Declares the parameters of a node that are not inputs, and so cannot be linked.

#include "shaders/graph/node.h"

namespace kiln::KILN_ISA {

// The fallback is JSON, so it has quotes of its own.
constexpr Parameter choice_setting(std::string_view name, std::string_view fallback, std::string_view choices,
                                   std::string_view help) {
  return {.name = name, .type = Type::kChoice, .fallback = fallback, .choices = choices, .help = help};
}

constexpr Parameter switch_setting(std::string_view name, std::string_view fallback, std::string_view help) {
  return {.name = name, .type = Type::kBoolean, .fallback = fallback, .help = help};
}

constexpr Parameter samples_setting(std::string_view fallback) {
  return {.name = "samples",
          .type = Type::kInteger,
          .fallback = fallback,
          .range = {1, 128},
          .help = "The rays that it casts each time"};
}

inline constexpr Parameter kNormalInput = vector_input("normal", "", "The surface's own, unless it is given");

}  // namespace kiln::KILN_ISA
