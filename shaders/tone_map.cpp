#include "shaders/tone_map.h"

#include "core/error.h"
#include "core/isa.h"
#include "core/isa_list.h"
#include "shaders/families.h"

namespace kiln {

KILN_DECLARE_WIDE(std::span<const ToneMapType* const> tone_map_types())

std::vector<const Declaration*> tone_map_family() { return declarations_of(KILN_WIDE(active_isa(), tone_map_types)()); }

std::unique_ptr<ToneMap> make_tone_map(const Value& parameters) {
  const ToneMapType* type = find_declared(KILN_WIDE(active_isa(), tone_map_types)(), parameters["type"].text());
  if (type == nullptr) throw InputError("there is no tone map named {}", parameters["type"].dump());
  return type->create(parameters);
}

}  // namespace kiln
