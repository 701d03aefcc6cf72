#include "shaders/terrain/support/voids.h"
#include "shaders/terrain_node.h"

namespace kiln::KILN_ISA {
namespace {

constexpr auto kParameters = std::to_array<Parameter>({
    {.name = "file",
     .type = Type::kFile,
     .required = true,
     .help = "A GeoTIFF, SRTM .hgt, ESRI .asc, PNG, EXR, .r16 or .raw file. It is stretched over the whole map."},
    {.name = "range",
     .type = Type::kVector2,
     .unit = "m",
     .help = "The heights of black and white in a PNG, .r16 or .raw file, or of 0 and 1 in an EXR."},
    {.name = "size",
     .type = Type::kSize,
     .range = {2, 65537},
     .help = "The samples in a .r16 or .raw file that is not square."},
    {.name = "south_first",
     .type = Type::kBoolean,
     .fallback = "false",
     .help = "The file starts with its southern row, as Unity's do."},
    {.name = "units",
     .type = Type::kChoice,
     .choices = "metres degrees",
     .help = "The unit of the cell size, in a file that has no coordinate system."},
    {.name = "nodata", .help = "The stored value that marks a gap, if the file does not say."},
});

StoredField plan(NodePlanner& node) {
  const int grid = node.imported();
  return node.resample_heights({node.import_has_voids() ? plan_void_filling(node, grid) : grid}, node.grid().size);
}

}  // namespace

extern constexpr NodeType import_node{
    .declaration = {"import", "Heights from a file, with gaps filled.", kParameters},
    .plan = plan,
    .run = run_void_filling,
};

}  // namespace kiln::KILN_ISA
