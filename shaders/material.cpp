#include "core/isa.h"
#include "core/isa_list.h"
#include "shaders/families.h"

namespace kiln {

KILN_DECLARE_WIDE(std::vector<const Declaration*> material_declarations())
KILN_DECLARE_WIDE(std::vector<const Declaration*> texture_declarations())

std::vector<const Declaration*> material_family() { return KILN_WIDE(active_isa(), material_declarations)(); }
std::vector<const Declaration*> texture_family() { return KILN_WIDE(active_isa(), texture_declarations)(); }

}  // namespace kiln
