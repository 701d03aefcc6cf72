#include "shaders/closures/closure_node.h"
#include "shaders/closures/diffuse.h"
#include "shaders/closures/principled_base.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    color_input("base_color", "0.8", "The colour of the paint, metal or glass"),
    number_input("metallic", "0", "1 is bare metal"),
    number_input("roughness", "0.5", "Blurs reflection and refraction"),
    number_input("ior", "1.5", "The index of refraction"),
    number_input("alpha", "1", "How much of the surface is there"),
    number_input("thin_wall", "0",
                 "1 makes the surface a sheet, such as a pane or a leaf, and not the face of a solid"),
    number_input("diffuse_roughness", "0", "More is flatter and dustier, as on clay"),
    number_input("subsurface_weight", "0",
                 "The share of the paint that lets light travel under it, or through a thin wall"),
    vector_input("subsurface_radius", "[1, 0.2, 0.1]",
                 "How far red, green and blue light travel between bounces, in metres"),
    number_input("subsurface_scale", "0.05", "Multiplies that radius"),
    number_input("subsurface_ior", "1.4", "The index of refraction under the surface, for random_walk_skin"),
    number_input("subsurface_anisotropy", "0",
                 "From -1, where that light turns back at each bounce, to 1, where it goes on"),
    subsurface_method("subsurface_method"),
    number_input("specular_ior_level", "0.5",
                 "Scales the reflection seen head-on. 0.5 leaves it as the index gives it"),
    color_input("specular_tint", "1", "Tints that reflection, and the edges of metal"),
    number_input("anisotropic", "0", "Stretches highlights along the tangent"),
    number_input("anisotropic_rotation", "0", "Turns the tangent. 1 is a whole turn"),
    number_input("transmission_weight", "0", "1 is glass"),
    number_input("coat_weight", "0", "The strength of a layer of varnish"),
    number_input("coat_roughness", "0.03", "Blurs the coat's reflection"),
    number_input("coat_ior", "1.5", "The coat's index of refraction"),
    color_input("coat_tint", "1", "Tints what lies under the coat"),
    vector_input("coat_normal", "", "The surface's own, unless it is given"),
    number_input("sheen_weight", "0", "The strength of a top layer of fibres or dust"),
    number_input("sheen_roughness", "0.5", "Less keeps the sheen nearer to the outline"),
    color_input("sheen_tint", "1", "The sheen's colour"),
    color_input("emission_color", "1", "The radiance given off, under the coat and the sheen"),
    number_input("emission_strength", "0", "Multiplies that radiance"),
    kFilmThickness,
    kFilmIor,
    distribution_choice(R"("multi_ggx")", "ggx multi_ggx"),
    kNormalInput,
    kTangentInput,
    kBumpCorrection,
    kDiffuseBounces,
    {.name = "film_on_metal",
     .type = Type::kBoolean,
     .fallback = "true",
     .help = "Whether the thin film covers metal too. Before Blender 5.0 it did not"},
    {.name = "coat_albedo",
     .type = Type::kChoice,
     .fallback = R"("rough")",
     .choices = "smooth rough",
     .help = "Whether a rough coat dims what is under it as a smooth one would, which it did before Blender 4.5"},
});

// What reaches a layer. The coat's reflection is kept apart, as a ray that may make no caustics never meets it.
struct Arriving {
  VectorSocket weight;
  NumberSocket coat_albedo;
};

VectorSocket add_sheen(ClosureNode sheen, const VectorSocket& weight, NumberSocket coat_weight) {
  const Node& node = sheen.node;
  const NumberSocket strength = sheen.amount("sheen_weight");
  if (node.value_of(strength) == 0.0F) return weight;
  if (node.value_of(coat_weight) != 0.0F) {
    sheen.normal = node.apply(
        [](const Vec3& base, const Vec3& coat, Float share) { return normalize(mix(base, coat, saturate(share))); },
        sheen.normal, sheen.unit_normal("coat_normal"), coat_weight);
  }
  const VectorSocket color =
      node.apply([](const Color& tint, Float scale) { return tint * scale; }, sheen.color("sheen_tint"), strength);
  const NumberSocket roughness = sheen.share("sheen_roughness");
  sheen.scatter([](const ClosureSite& site, const Color& arriving, const Color& own,
                   Float rough) { add_microfiber_sheen(site, arriving * own, rough); },
                sheen.weighted(weight), color, roughness);
  return node.apply_to_ray(
      [](const ShadingPoint& point, const Color& arriving, const Color& own, Float rough, const Vec3& normal) {
        return arriving * saturate(1.0F - max_component(own) * microfiber_albedo(dot(normal, point.view), rough));
      },
      weight, color, roughness, sheen.normal);
}

Arriving add_coat(ClosureNode coat, const VectorSocket& weight, NumberSocket strength) {
  const Node& node = coat.node;
  if (node.value_of(strength) == 0.0F) return {weight, {}};
  coat.normal = coat.unit_normal("coat_normal");
  const NumberSocket roughness = coat.share("coat_roughness");
  const NumberSocket coat_ior = node.apply([](Float given) { return max(given, 1.0F); }, coat.ior("coat_ior"));
  coat.scatter(
      [](const ClosureSite& site, const Color& arriving, Float share, Float rough, Float ior) {
        Reflector reflector(site, FacetDistribution::kMultiscatterGgx, {square(rough), square(rough)});
        reflector.add_dielectric(arriving * share, ior, Color(head_on_reflectance(ior)), {});
        reflector.reflect();
      },
      coat.weighted(weight), strength, roughness, coat_ior);

  const NumberSocket view_cosine = node.apply_to_ray(
      [correction = coat.correction](const ShadingPoint& point, const Vec3& normal) {
        return dot(valid_specular_normal(point, normal, correction), point.view);
      },
      coat.normal);
  const NumberSocket albedo = node.apply(
      [as_smooth = node.is("coat_albedo", "smooth")](Float share, Float rough, Float ior, Float cosine) {
        const GgxAlbedo facets = mirror_albedo(rough, cosine);
        const Float reflectance = as_smooth
                                      ? dielectric_reflectance(cosine, ior)
                                      : mix(head_on_reflectance(ior), 1.0F, mean_fresnel_rise(rough, cosine, ior));
        return select(ior > 1.0F,
                      saturate(share * reflectance * facets.seen * facets.gain(mean_dielectric_reflectance(ior))),
                      0.0F);
      },
      strength, roughness, coat_ior, view_cosine);
  const VectorSocket tint = coat.color("coat_tint");
  if (node.value_of(tint) == glm::vec3(1)) return {weight, albedo};
  return {node.apply(
              [](const Color& arriving, const Color& own, Float share, Float ior, Float cosine) {
                return arriving * non_negative(mix(Color(1.0F), through_sheet(own, ior, cosine), share));
              },
              weight, tint, strength, coat_ior, view_cosine),
          albedo};
}

void add_emission(const ClosureNode& shader, const Arriving& arriving) {
  Node& node = shader.node;
  const NumberSocket strength = node.number("emission_strength");
  if (node.value_of(strength) == 0.0F) return;
  const VectorSocket color = node.color("emission_color");
  if (node.value_of(color) == glm::vec3(0)) return;
  node.emit(node.apply([](const Color& own, Float scale, const Color& weight,
                          Float lost) { return own * weight * (scale * (1.0F - lost)); },
                       color, strength, arriving.weight, arriving.coat_albedo));
}

// The index that reflects `level` times twice as much head-on, and the colour of that reflection.
std::tuple<Float, Color> specular_layer(Float ior, Float level, const Color& tint) {
  const Float f0 = head_on_reflectance(ior) * (2.0F * level);
  const Float root = sqrt(min(f0, 0.99F));
  const Float denser = (1.0F + root) / (1.0F - root);
  return {select(level == 0.5F, ior, select(ior < 1.0F, 1.0F / denser, denser)), at_most_white(tint * f0)};
}

void add_base(const ClosureNode& shader, const Arriving& arriving) {
  Node& node = shader.node;
  const VectorSocket color = shader.color("base_color");
  const NumberSocket metallic = shader.share("metallic");
  const NumberSocket alpha = shader.alpha("roughness");
  const NumberSocket ior = shader.ior("ior");
  const VectorSocket tint = shader.color("specular_tint");
  const NumberSocket transmission = shader.share("transmission_weight");
  const NumberSocket thin_wall = node.number("thin_wall");
  const ClosureNode::Film film = shader.film();
  const ClosureNode::Anisotropy facets = shader.anisotropy(alpha, "anisotropic", "anisotropic_rotation");
  const auto [specular_ior, specular_f0] = node.apply(specular_layer, ior, shader.amount("specular_ior_level"), tint);
  const PrincipledBase::Model model{shader.distribution(), node.parameters()[kDiffuseBounces.name].boolean(),
                                    node.parameters()["film_on_metal"].boolean(),
                                    subsurface_method_of(node, "subsurface_method")};
  const NumberSocket subsurface = shader.share("subsurface_weight");
  const VectorSocket radius = node.value_of(subsurface) == 0.0F
                                  ? VectorSocket()
                                  : node.apply([](const Color& own, Float scale) { return own * scale; },
                                               node.vector("subsurface_radius"), node.number("subsurface_scale"));
  const bool is_skin = model.subsurface_method == SubsurfaceMethod::kRandomWalkSkin;
  shader.scatter(
      [model](const ClosureSite& site, const auto&... inputs) { PrincipledBase{inputs...}.add(site, model); },
      shader.weighted(arriving.weight), arriving.coat_albedo, color, metallic, alpha, facets.alpha_x, facets.alpha_y,
      facets.tangent, ior, specular_ior, specular_f0, tint, transmission, thin_wall, film.thickness, film.ior,
      shader.share("diffuse_roughness"), subsurface, node.number("subsurface_anisotropy"), radius,
      is_skin ? node.number("subsurface_ior") : specular_ior);

  if (node.value_of(thin_wall) == 0.0F || node.value_of(transmission) == 0.0F) return;
  const NumberSocket is_clear =
      node.apply([](Float thin, Float rough,
                    Float index) { return select(ThinWall::is_clear(thin, rough, index), Float(1.0F), 0.0F); },
                 thin_wall, alpha, ior);
  if (node.value_of(is_clear) == 0.0F) return;
  const auto [share, passing_tint] = node.apply_to_ray(
      [correction = shader.correction](const ShadingPoint& point, Float clear, const Color& weight, Float lost,
                                       Float metal, Float glass, const Vec3& normal, const Color& own,
                                       const Color& specular, Float index, Float thickness, Float film_ior) {
        const Float cosine = dot(valid_specular_normal(point, normal, correction), point.view);
        const Color passes = ThinWall(point.lanes, own, specular, index, {thickness, film_ior}, cosine).transmittance *
                             weight *
                             select(point.ray.is(kCameraRay), 0.0F, clear * (1.0F - lost) * (1.0F - metal) * glass);
        return std::tuple(average(passes), passes / max(average(passes), 1e-20F));
      },
      is_clear, arriving.weight, arriving.coat_albedo, metallic, transmission, shader.normal, color, tint, ior,
      film.thickness, film.ior);
  node.let_through(share, passing_tint);
}

// From the top down: the holes, the sheen, the coat, the glow and the base.
void compile(Node& node) {
  const ClosureNode shader(node);
  const NumberSocket solid = shader.share("alpha");
  node.let_through(node.apply([](Float there) { return 1.0F - there; }, solid), node.constant(glm::vec3(1)));
  const NumberSocket coat_weight = shader.amount("coat_weight");
  const Arriving arriving = add_coat(shader, add_sheen(shader, VectorSocket::of(solid), coat_weight), coat_weight);
  add_emission(shader, arriving);
  add_base(shader, arriving);
}

}  // namespace

extern constexpr ShaderNodeType principled_shader_node{
    {"principled", "Blender's layered shader, for most real materials", kParameters}, compile, true};

}  // namespace kiln::KILN_ISA
