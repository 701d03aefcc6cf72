#include "shaders/terrain/support/voids.h"
#include "shaders/terrain_node.h"

namespace kiln::KILN_ISA {
namespace {

constexpr auto kParameters = std::to_array<Parameter>({
    {.name = "file",
     .type = Type::kFile,
     .count = Count::kList,
     .required = true,
     .help = "Heights or a mask: a GeoTIFF, VRT, .hgt, .asc, .xyz, .bil, PNG, EXR, .r16, .r32 or similar file. "
             "Georeferenced files in a list are joined, and the later wins where they overlap."},
    {.name = "range",
     .type = Type::kVector2,
     .unit = "m",
     .help = "The heights of black and white in a picture or a raw file, or of 0 and 1 in one of floats. "
             "A mask's is [0, 1]."},
    {.name = "height_unit",
     .type = Type::kChoice,
     .choices = "metres feet us_feet inches millimetres centimetres decimetres kilometres",
     .help = "The unit of the heights, in place of what the file says."},
    {.name = "channel",
     .type = Type::kInteger,
     .range = {1, 65535},
     .choices = "red green blue alpha",
     .help = "Reads this channel or band alone. Without it, the picture must be grey, and its alpha applies."},
    {.name = "encoding",
     .type = Type::kChoice,
     .choices = "terrain_rgb terrarium",
     .help = "How a map tile packs heights into red, green and blue. Terrain-RGB of land is recognised without it."},
    {.name = "size", .type = Type::kSize, .range = {2, 65537}, .help = "The samples in a raw file that is not square."},
    {.name = "bits",
     .type = Type::kChoice,
     .choices = "8 16 32",
     .help = "The size of a raw file's samples; those of 32 bits are floats. A .raw has 16 by default."},
    {.name = "byte_order",
     .type = Type::kChoice,
     .choices = "little big",
     .help = "Of a raw file: little is also called Windows, and big Mac. By default it is little, and a file that "
             "seems not to be is refused."},
    {.name = "south_first",
     .type = Type::kBoolean,
     .fallback = "false",
     .help = "The file starts with its southern row, as Unity's do."},
    {.name = "stretch",
     .type = Type::kBoolean,
     .fallback = "false",
     .help = "Stretches a georeferenced file over the whole map, instead of laying it in its place among the others."},
    {.name = "units",
     .type = Type::kChoice,
     .choices = "metres feet degrees",
     .help = "The unit of the cell size, in a file that has no coordinate system."},
    {.name = "nodata", .help = "The stored value that marks a gap, in place of what the file says or Kiln finds."},
});

StoredField plan(NodePlanner& node) {
  const int grid = node.imported();
  const StoredField filled{node.import_has_voids() ? plan_void_filling(node, grid) : grid};
  const Size size = node.grid().size;
  // A much coarser grid cannot hold a gorge, and filling the basin behind one would change far more than its dam does.
  const bool keeps_valleys = size.area() * 2 > node.size_of(grid).area() && !is_mask_import(node.parameters());
  return keeps_valleys ? node.resample_heights(filled, size) : node.resample(filled, size);
}

}  // namespace

extern constexpr NodeType import_node{
    .declaration = {"import", "Heights from a file, with gaps filled.", kParameters},
    .plan = plan,
    .run = run_void_filling,
};

}  // namespace kiln::KILN_ISA
