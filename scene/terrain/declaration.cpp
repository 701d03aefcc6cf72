#include "scene/terrain/terrain_bake.h"
#include "shaders/families.h"
#include "shaders/support/ground_layers.h"

namespace kiln {
namespace {

constexpr auto kOutputParameters = std::to_array<Parameter>({
    {.name = "node", .type = Type::kNode, .help = "What to write."},
    {.name = "file",
     .type = Type::kText,
     .help = "A name in the output folder, ending in .png, .r16, .raw, .exr, .tif, .glb, .obj, .csv or .geojson."},
    {.name = "preset",
     .type = Type::kChoice,
     .choices = "unreal unity godot",
     .help = "Instead of a file: heights and normals as an engine wants them."},
    {.name = "folder", .type = Type::kText, .help = "Where a preset's files go. By default, the preset's name."},
    {.name = "size",
     .type = Type::kSize,
     .range = {2, kMaxTerrainSide},
     .help = "Resamples a preset's files to this many samples a side, or [x, z]. By default they have the job's size."},
    {.name = "layers",
     .type = Type::kNode,
     .count = Count::kList,
     .help = "The weights of a splat map or of a preset's paint layers. They are scaled to add up to 1."},
    {.name = "color", .type = Type::kNode, .help = "The colour map of a preset or a mesh."},
    {.name = "points",
     .type = Type::kNode,
     .count = Count::kList,
     .help = "The scatter nodes that a preset takes, with their models. By default, all of them."},
    {.name = "bits",
     .type = Type::kChoice,
     .choices = "8 16",
     .help = "Stores numbers as 8- or 16-bit integers. By default a .png has 16 bits, and a .tif holds floats."},
    {.name = "range",
     .type = Type::kVector2,
     .unit = "m",
     .help = "Black and white in an 8- or 16-bit file. By default 0 and 1 if all values lie between those, and "
             "otherwise the lowest and the highest."},
    {.name = "tile",
     .type = Type::kSize,
     .range = {2, kMaxTerrainSide},
     .help = "Splits the output into files of this many samples a side."},
    {.name = "shared_edges",
     .type = Type::kBoolean,
     .help = "Whether neighbouring files both hold the samples on their border. By default only those of meshes, "
             "Unreal and Unity do."},
    {.name = "lods",
     .type = Type::kInteger,
     .range = {1, 12},
     .help = "A mesh's levels of detail, each half as fine as the one before."},
});
constexpr Declaration kOutput{"output", "A map, a mesh, or a set of files for a game engine.", kOutputParameters};

constexpr auto kJobParameters = std::to_array<Parameter>({
    {.name = "kind",
     .type = Type::kChoice,
     .fallback = "\"terrain\"",
     .choices = "terrain",
     .help = "The kind of job."},
    {.name = "size",
     .type = Type::kSize,
     .range = {2, kMaxTerrainSide},
     .help = "Samples a side, or [x, z]. By default the imported files', or else 1025."},
    {.name = "extent",
     .type = Type::kVector2,
     .range = {1e-3, 1e8},
     .unit = "m",
     .help = "From the first sample to the last, or [x, z]. By default the imported files', or else 4096."},
    {.name = "origin",
     .type = Type::kVector2,
     .fallback = "[0, 0]",
     .range = {-1e8, 1e8},
     .unit = "m",
     .help = "Where the north-west corner lies in the endless world of noise."},
    {.name = "seed", .type = Type::kInteger, .fallback = "0", .help = "Picks another terrain."},
    {.name = "parameters",
     .type = Type::kAny,
     .count = Count::kNamed,
     .help = "Values that nodes use as \"$NAME\". A job that includes this one can replace them."},
    {.name = "nodes",
     .type = Type::kVariant,
     .count = Count::kNamed,
     .required = true,
     .family = terrain_node_family,
     .help = "The graph. Nodes refer to each other by these names."},
    {.name = "outputs",
     .type = Type::kObject,
     .count = Count::kList,
     .fallback = "[]",
     .object = &kOutput,
     .help = "The files to write."},
    {.name = "height",
     .type = Type::kNode,
     .help = "The ground in the preview and in renders. By default, the first output of heights."},
    {.name = "color", .type = Type::kNode, .help = "Its colour. By default, the first colour output."},
    {.name = "layers",
     .type = Type::kVariant,
     .count = Count::kList,
     .family = ground_layer_family,
     .help = "What the ground is made of in renders. Each is painted over those before it."},
});
constexpr Declaration kJob{"terrain", "Bakes a graph of nodes into heightmaps, masks, textures and meshes.",
                           kJobParameters};

}  // namespace

const Declaration& terrain_job_declaration() { return kJob; }

}  // namespace kiln
