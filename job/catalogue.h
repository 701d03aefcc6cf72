#pragma once

#include <string_view>
#include <vector>

#include "core/parameter.h"

namespace kiln {

// One kind of thing that a job can hold.
struct Topic {
  std::string_view name;  // as in "material.pbr"
  std::string_view title;
  Family family;
  // The key that chooses a member, if the members do not declare it.
  std::string_view tag = "type";
};

// Everything that is declared, in the order of the reference page.
std::span<const Topic> topics();

// The topic that lists a family.
const Topic& topic_of(Family family);

struct CatalogueEntry {
  const Topic* topic = nullptr;
  const Declaration* declaration = nullptr;
};

// What a name such as "pbr", "material.pbr" or "material" means. Two topics may use one name. Throws InputError.
std::vector<CatalogueEntry> look_up(std::string_view name);

}  // namespace kiln
