#include "core/attribute.h"
#include "shaders/nodes/support/node_picture.h"
#include "shaders/support/udim.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    {.name = "file",
     .type = Type::kImage,
     .help = "The picture. Its bottom left is (0, 0). A name with `<UDIM>` in it stands for a set of tiles"},
    kUdimTiles,
    vector_input("vector", "", "Where to look in it. Without this, the mesh's uvs"),
    {.name = "projection",
     .type = Type::kChoice,
     .fallback = R"("flat")",
     .choices = "flat box sphere tube",
     .help = "How the vector becomes a place in the picture"},
    {.name = "projection_blend", .fallback = "0", .range = {0, 1}, .help = "How far the sides of a box overlap"},
    kInterpolation,
    {.name = "extension",
     .type = Type::kChoice,
     .fallback = R"("repeat")",
     .choices = "repeat extend clip mirror",
     .help = "What lies beyond its edges"},
    kColorSpace,
    kPictureAlpha,
    {.name = "unpremultiply",
     .type = Type::kBoolean,
     .help = "Whether its colour stays bright where it is transparent. By default it does if its alpha is used"},
    {.name = "mipmap",
     .type = Type::kChoice,
     .choices = "always bounces never",
     .help = "Which rays may read a smaller copy of a large picture. By default this follows what it is used for"},
    kPictureOutputs,
});

// Both lie around the middle of the unit cube.
Vec3 on_sphere(const Vec3& vector) {
  const Vec3 out = normalize(vector - Vec3(0.5F));
  return {fma(atan2(out.x, out.y), -0.5F / kPi, 0.5F), fma(acos(clamp(out.z, -1.0F, 1.0F)), -1 / kPi, 1.0F), 0.0F};
}

Vec3 on_tube(const Vec3& vector) {
  return {fma(atan2(vector.x - 0.5F, vector.y - 0.5F), -0.5F / kPi, 0.5F), vector.z, 0.0F};
}

VectorSocket coordinates(const Node& node) {
  const VectorSocket vector = node.vector("vector", node.attribute(kUvAttribute).value);
  if (node.is("projection", "flat") || node.is("projection", "box")) return vector;
  return node.apply(node.is("projection", "sphere") ? on_sphere : on_tube, vector);
}

// How far the coordinates move across what a ray may average, in two directions.
std::tuple<VectorSocket, VectorSocket> spread(const Node& node, const NodePicture& picture) {
  const Value& given = node.parameters();
  if (!picture.has_mipmap() || !given.has("mipmap") || node.is("mipmap", "never")) return {};
  const auto [hit, across, along] = node.differentials();
  return node.apply_on_surface(
      [pixels_kept = node.is("mipmap", "bounces") ? 1.0F : 0.0F](const ShadingPoint& point, const Vec3& here,
                                                                 const Vec3& first, const Vec3& second) {
        const Float pixels =
            select(point.footprint > 0.0F, max(point.blur / point.footprint, 1.0F) - pixels_kept, 0.0F);
        return std::tuple{(first - here) * pixels, (second - here) * pixels};
      },
      coordinates(hit), coordinates(across), coordinates(along));
}

// The share of each pair of a box's sides. The normal's components are barycentric coordinates in a triangle, which has
// one side at each corner, two blended along each edge, and all three in the middle.
Vec3 box_weights(const Vec3& normal, float blend) {
  const Vec3 shares = abs(normal) / (3.0F * average(abs(normal)));
  const std::array share{shares.x, shares.y, shares.z};
  const float limit = (1 + blend) / 2;
  Vec3 weights{1.0F, 0.0F, 0.0F};
  const auto axis = [](int index) { return Vec3(glm::vec3(index == 0, index == 1, index == 2)); };
  if (blend > 0) {
    weights = fma(shares, 2 - limit, Vec3(limit - 1)) / blend;
    for (const int i : {2, 1, 0}) {
      const int next = (i + 1) % 3;
      const Float pair = share[i] + share[next];
      const Vec3 edge = mix(axis(next), axis(i), saturate((share[i] / pair - (1 - limit)) / blend));
      weights = select(share[(i + 2) % 3] < pair * (1 - limit), edge, weights);
    }
  }
  for (const int i : {2, 1, 0}) {
    const Float rival = max(share[(i + 1) % 3], share[(i + 2) % 3]);
    weights = select(share[i] > (share[i] + rival) * limit, axis(i), weights);
  }
  return weights;
}

// Each side is turned so that it reads the right way round from outside.
Quad read_box(const NodePicture& picture, const std::array<Vec3, 3>& place, const Vec3& normal, float blend,
              Mask lanes) {
  const Vec3 weights = box_weights(normal, blend);
  Quad sum{Vec3(0.0F), 0.0F};
  const auto add_side = [&](Float weight, Mask reversed, Float Vec3::* u, Float Vec3::* v) {
    const auto& [at, across, along] = place;
    const Quad side =
        picture.read({{select(reversed, 1.0F - at.*u, at.*u), at.*v}, {across.*u, across.*v}, {along.*u, along.*v}},
                     lanes & (weight > 0.0F));
    const Float share = select(weight > 0.0F, weight, 0.0F);
    sum = {fma(side.xyz, share, sum.xyz), fma(side.w, share, sum.w)};
  };
  add_side(weights.x, normal.x < 0.0F, &Vec3::y, &Vec3::z);
  add_side(weights.y, normal.y > 0.0F, &Vec3::x, &Vec3::z);
  add_side(weights.z, normal.z > 0.0F, &Vec3::y, &Vec3::x);
  return sum;
}

void compile(Node& node) {
  const Wrap wrap = wrap_named(node.parameters()["extension"].text());
  const NodePicture picture(node, wrap);
  const auto [first_spread, second_spread] = spread(node, picture);
  const bool is_box = node.is("projection", "box");
  const auto [color, alpha] = node.apply_on_surface(
      [picture, is_box, blend = node.parameters()["projection_blend"].number()](
          const ShadingPoint& point, const Vec3& at, const Vec3& across, const Vec3& along, const Vec3& normal) {
        const Quad value = is_box ? read_box(picture, {at, across, along},
                                             point.queries->object_to_world().transposed(normal), blend, point.lanes)
                                  : picture.read({{at.x, at.y}, {across.x, across.y}, {along.x, along.y}}, point.lanes);
        return std::tuple{value.xyz, value.w};
      },
      coordinates(node), first_spread, second_spread, is_box ? node.normal() : VectorSocket());
  node.give("color", color);
  node.give("alpha", node.is("alpha_mode", "none") && wrap != Wrap::kClip ? node.constant(1.0F) : alpha);
}

}  // namespace

extern constexpr ShaderNodeType image_texture_shader_node{
    {"image_texture", "A picture, as Blender's Image Texture node reads it", kParameters}, compile};

}  // namespace kiln::KILN_ISA
