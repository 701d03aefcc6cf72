#include "shaders/closures/closures.h"
#include "shaders/graph/compiler.h"
#include "shaders/graph/links.h"
#include "shaders/graph/undisplaced.h"
#include "shaders/graph/volume_shader.h"
#include "shaders/material.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    {.name = "nodes",
     .type = Type::kVariant,
     .count = Count::kNamed,
     .family = texture_family,
     .help = "Nodes that links can refer to"},
    shader_input("surface", "How the surface scatters and gives off light"),
    shader_input("volume", "What fills the object, or the world. With no surface, the mesh only bounds it"),
    {.name = "volume_step_rate",
     .range = {1e-3, 1e3},
     .help = "Crosses a dense volume that varies in steps of this many tenths of its size, which softens it, as before "
             "Blender 5.0"},
    vector_input("normal", "", "The normal that nodes use when they are given none"),
    vector_input("displacement", "",
                 "How far each point of the surface is moved, in the world. With a normal too, the mesh's own normals "
                 "stay as they were, and that one is worked out where the point was"),
    {.name = "tilts_flat_faces",
     .type = Type::kBoolean,
     .fallback = "false",
     .help = "With both of those, flat faces still turn as they are displaced, as before Blender 5.0"},
});

// Past this, a cutout is never hit, or is hit only by rounding.
constexpr float kLeastOpacity = 1e-4F;
// A sum of many lights this bright is still a float.
constexpr float kMostRadiance = 1e18F;

class Graph : public Material {
 public:
  Graph(const Value& given, const FindBitmap& find_bitmap) {
    GraphCompiler compiler(given, find_bitmap);
    const Node root = compiler.root();
    if (given.has("normal") && given.has("displacement")) {
      const bool restores_faces = !given["tilts_flat_faces"].boolean();
      compiler.set_normal(undisplaced_normal(root, compiler.program(root.vector("normal")), restores_faces));
    } else if (given.has("normal")) {
      compiler.set_normal(root.vector("normal"));
    }
    const GraphCompiler::Shader shader = compiler.shader("surface");
    transparency_ = compiler.program(shader.transparency, VectorSocket::of(shader.solid));
    // Constant transparency is cheaper in noise when rays stop at it and are dimmed.
    is_cutout_ = shader.is_cutout && !root.value_of(shader.transparency) && !transparency_.reads_ray;
    is_tinted_ = !is_cutout_ && root.value_of(shader.transparency) != glm::vec3(0);
    const NumberSocket clear = is_cutout_ ? shader.transparency.x : NumberSocket();
    surface_ = compiler.program({clear, shader.holdout, {}}, {}, /*with_closures=*/true);
    emission_ = compiler.program(shader.emission, VectorSocket::of(clear));
    emits_ = root.value_of(shader.emission) != glm::vec3(0);
    if (!given.has("volume")) return;
    volume_.emplace(given, find_bitmap);
    const bool is_clear = root.value_of(shader.transparency) == glm::vec3(1) && root.value_of(shader.solid) == 0.0F;
    has_surface_ = given.has("surface") && (emits_ || !is_clear);
  }

  // A ray stops at a cutout only as often as it is solid, so all else is divided by that.
  void shade(const Surface& surface, Mask lanes, Shading& shading) const override {
    const Vec3 shares = run(surface_, surface, lanes, &shading.closures)[0];
    const Float scale = 1.0F / max(1.0F - shares.x, kLeastOpacity);
    if (is_cutout_) shading.closures.scale(lanes, scale);
    shading.holdout = select(lanes, shares.y * scale, shading.holdout);
  }

  bool emits() const override { return emits_; }
  bool emission_varies() const override { return !emission_.steps.empty(); }
  Color emission(const TexturePoint& point) const override {
    const auto [radiance, clear] = run(emission_, point, Mask::every(true));
    const auto bounded = [](Float part) { return select(part > 0.0F, min(part, kMostRadiance), 0.0F); };
    return Color(bounded(radiance.x), bounded(radiance.y), bounded(radiance.z)) / max(1.0F - clear.x, kLeastOpacity);
  }

  Float opacity(const TexturePoint& point) const override {
    return is_cutout_ ? saturate(1.0F - run(transparency_, point, Mask::every(true))[0].x) : 1.0F;
  }
  bool is_opaque(bool /*mesh_has_colors*/) const override { return !is_cutout_; }

  bool is_tinted() const override { return is_tinted_; }
  Transparency transparency(const TexturePoint& point) const override {
    const auto [passes, solid] = run(transparency_, point, Mask::every(true));
    return {max(passes, Color(0.0F)), max(solid.x, 0.0F)};
  }

  bool has_closures() const override { return true; }

  const VolumeShader* volume() const override { return volume_ && !volume_->is_empty() ? &*volume_ : nullptr; }
  bool has_surface() const override { return has_surface_; }

 private:
  static Program::Results run(const Program& program, const TexturePoint& at, Mask lanes,
                              Closures* closures = nullptr) {
    if (at.shading_point != nullptr && all(lanes | !at.shading_point->lanes)) {
      return program.run(*at.shading_point, closures);
    }
    ShadingPoint point = shading_point_at(at);
    point.lanes &= lanes;
    return program.run(point, closures);
  }

  Program surface_, emission_, transparency_;
  bool is_cutout_, is_tinted_, emits_;
  std::optional<VolumeShader> volume_;
  bool has_surface_ = true;
};

}  // namespace

extern constexpr MaterialType graph_material{
    {"graph", "A graph of shader nodes, as in Blender", kParameters, check_links}, create_material<Graph>};

}  // namespace kiln::KILN_ISA
