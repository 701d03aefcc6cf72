#include "job/staging/object_keys.h"

#include <array>

#include "import/volume/volume.h"
#include "scene/terrain/terrain_bake.h"
#include "shaders/terrain/support/scatter.h"

namespace kiln {
namespace {

constexpr Range kLength{1e-9, 1e9};

template <class... Own>
constexpr auto object_keys(const Own&... own) {
  return keys_of<JobObject>(
      own...,
      key<&JobObject::position>(
          {.name = "position",
           .type = Type::kVector3,
           .fallback = "0",
           .range = {-1e12, 1e12},
           .unit = "m",
           .help = "Where its origin is. A shape's origin is its centre, or the foot of a plant, rock or house"}),
      key<&JobObject::rotation>({.name = "rotation",
                                 .type = Type::kVector3,
                                 .fallback = "0",
                                 .unit = "degrees",
                                 .help = "About X, then Y, then Z"}),
      key<&JobObject::scale>({.name = "scale",
                              .type = Type::kVector3,
                              .fallback = "1",
                              .range = {-1e9, 1e9},
                              .help = "Along its own axes. A negative one mirrors it"}),
      key<&JobObject::material>(
          {.name = "material", .type = Type::kText, .help = R"(A name from the job's "materials")"}),
      key<&JobObject::name>({.name = "name", .type = Type::kText, .help = "What a Cryptomatte calls it"}),
      key<&JobObject::light_group>({.name = "light_group",
                                    .type = Type::kText,
                                    .help = "Names the layer that the light_groups pass gives its light"}),
      key<&JobObject::tags>(
          {.name = "tags",
           .type = Type::kText,
           .count = Count::kList,
           .help = R"(Names for a light's "receivers" and "blockers". Each is an object attribute of 1)"}),
      key<&JobObject::fur>({.name = "fur",
                            .type = Type::kObject,
                            .object = &fur_section.declaration,
                            .help = "Fur or grass that grows on it"}));
}

constexpr auto kSphereKeys = object_keys(key<&JobObject::radius>(
    {.name = "radius", .fallback = "1", .range = kLength, .unit = "m", .help = "From its centre to its surface"}));
constexpr auto kPlaneKeys = object_keys(key<&JobObject::plane_size>({.name = "size",
                                                                     .type = Type::kVector2,
                                                                     .fallback = "100",
                                                                     .range = kLength,
                                                                     .unit = "m",
                                                                     .help = "Along X and Z"}));
constexpr auto kBoxKeys = object_keys(key<&JobObject::box_size>({.name = "size",
                                                                 .type = Type::kVector3,
                                                                 .fallback = "1",
                                                                 .range = kLength,
                                                                 .unit = "m",
                                                                 .help = "Along X, Y and Z"}));
constexpr auto kModelKeys = object_keys(
    key<&JobObject::file>({.name = "model", .type = Type::kFile, .required = true, .help = "The model's file"}), kUp,
    kSubscene, kVariant, kAnimation);
constexpr auto kTerrainKeys = object_keys(
    key<&JobObject::file>(
        {.name = "terrain", .type = Type::kFile, .required = true, .help = "The file of a terrain job"}),
    key<&JobObject::terrain_size>({.name = "size",
                                   .type = Type::kSize,
                                   .range = {2, kMaxTerrainSide},
                                   .help = "Samples a side, in place of that job's. Fewer give a quick preview"}));
constexpr auto kVolumeKeys = object_keys(
    key<&JobObject::file>({.name = "volume",
                           .type = Type::kFile,
                           .required = true,
                           .help = "An OpenVDB file, or a sequence such as smoke.####.vdb"}),
    kUp,
    key<&JobVolume::density>(
        {.name = "density",
         .fallback = "1",
         .range = {0, 1e4},
         .help = "How thick it is, whatever its size and units. 0.2 is a wisp, and 5 a storm cloud"}),
    key<&JobVolume::color>({.name = "color",
                            .type = Type::kColor,
                            .range = {0, 1},
                            .help = "The share of light that it scatters. By default white, or soot if it has fire"}),
    key<&JobVolume::anisotropy>({.name = "anisotropy",
                                 .fallback = "0.3",
                                 .range = {-0.99, 0.99},
                                 .help = "Above 0 light scatters forwards, which gives a cloud its silver lining"}),
    key<&JobVolume::fire>({.name = "fire",
                           .fallback = "1",
                           .range = {0, 1e6},
                           .help = "How brightly it glows, if it has a grid of flame, temperature or heat"}),
    key<&JobVolume::temperature>({.name = "temperature",
                                  .fallback = "2400",
                                  .range = {500, 40000},
                                  .unit = "K",
                                  .help = "That of the hottest voxel, which sets the fire's colour"}),
    key<&JobVolume::grid>({.name = "grid",
                           .type = Type::kText,
                           .help = R"(The grid of density. By default "density", or else the first that could be)"}),
    key<&JobVolume::interpolation>({.name = "interpolation",
                                    .type = Type::kChoice,
                                    .fallback = R"("linear")",
                                    .choices = "linear cubic nearest",
                                    .help = "Between voxels. Cubic is smoother and slower"}),
    key<&JobVolume::frame_offset>({.name = "frame_offset",
                                   .type = Type::kInteger,
                                   .fallback = "0",
                                   .range = {-1e6, 1e6},
                                   .help = "Added to the frame, to give the number of a sequence's file"}));
constexpr auto kBuiltInKeys = object_keys(key<&JobObject::shape_variant>({.name = "variant",
                                                                          .type = Type::kInteger,
                                                                          .fallback = "0",
                                                                          .range = {0, kBuiltInVariants - 1},
                                                                          .help = "Which of its forms it takes"}));
constexpr auto kStrandsKeys = object_keys(kStrandsKey, kStrandsFile, kStrandRadius, kTipKey, kShapeOfStrands, kUp);
constexpr auto kPointsKeys = object_keys(kPointsKey, kPointsFile, kPointRadius, kRadiiKey, kColorsKey, kUp);

// In the order of ObjectShape.
constexpr auto kObjects = std::to_array<Section<JobObject>>({
    {"sphere", "A ball", kSphereKeys},
    {"plane", "A rectangle that faces +Y. Framing leaves it out, if there is anything else", kPlaneKeys},
    {"box", "A block", kBoxKeys},
    {"model", "A model from a file, with its lights", kModelKeys},
    {"terrain", "The ground of a terrain job, centred on its position, with its water and models", kTerrainKeys},
    {"volume",
     "Smoke, fire or a cloud. A material takes the place of its density, color, anisotropy, fire, temperature and grid",
     kVolumeKeys},
    {"strands", "Hair, threads or wires", kStrandsKeys},
    {"points", "A cloud of small spheres", kPointsKeys},
    {"conifer", "A spruce, 14 to 21 m tall", kBuiltInKeys},
    {"broadleaf", "A tree in leaf, 11 to 15 m tall", kBuiltInKeys},
    {"bush", "A shrub, about 2 m across", kBuiltInKeys},
    {"grass", "A tuft of meadow grass, about 1 m across", kBuiltInKeys},
    {"rock", "A boulder, about 2 m across", kBuiltInKeys},
    {"house", "A village house, about 10 m long, whose door faces +Z", kBuiltInKeys},
});

}  // namespace

std::vector<const Declaration*> object_family() { return family_of(kObjects); }

JobObject JobObject::from_stored(const Value& checked) {
  return read_variant(kObjects, checked, "shape", &JobObject::shape);
}

std::string_view shape_name(ObjectShape shape) { return kObjects.at(static_cast<size_t>(shape)).declaration.name; }

JobObject plain_volume(const std::string& file) {
  const Section<JobObject>& volume = kObjects[static_cast<size_t>(ObjectShape::kVolume)];
  const CheckContext found{.import_file = [](const Parameter&, const std::string& path) { return Value(path); }};
  return volume.read(check_object(volume.declaration, Value::object({{"volume", file}}), found));
}

}  // namespace kiln
