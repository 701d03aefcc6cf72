#pragma once

// Each file in shaders/nodes declares one node of a shader graph, and a function that compiles it:
//
//   void compile(Node& node) {
//     node.give("color", node.apply([](const Color& color, Float gamma) { return ...; },
//                                   node.color("color"), node.number("gamma")));
//   }
//
// An input that is not asked for is never compiled. A formula whose inputs are all constant runs once, at compile time,
// and one whose result is never used is dropped. So a node may offer all its outputs, each from its own formula.

#include <optional>

#include "shaders/graph/program.h"
#include "shaders/texture.h"

namespace kiln::KILN_ISA {

class GraphCompiler;
enum class PhaseKind : uint8_t;

class Node {
 public:
  // The node's checked parameters, for those that are not inputs.
  const Value& parameters() const { return parameters_; }
  bool is(std::string_view parameter, std::string_view choice) const { return parameters_[parameter].text() == choice; }
  const FindBitmap& find_bitmap() const;

  // Inputs. What is linked to one is converted as in Blender. An absent one is zero, or else `otherwise`.
  NumberSocket number(std::string_view input) const;
  VectorSocket vector(std::string_view input) const;
  VectorSocket vector(std::string_view input, const VectorSocket& otherwise) const;
  VectorSocket color(std::string_view input) const;

  // Outputs, by the names in its "output" parameter. A link that names none takes the first of its own type, or else
  // the first of all. Colours and vectors differ in how they become numbers.
  void give(std::string_view output, NumberSocket number);
  void give(std::string_view output, const VectorSocket& color);
  void give_vector(std::string_view output, const VectorSocket& vector);

  NumberSocket constant(float value) const;
  VectorSocket constant(const glm::vec3& value) const;
  // Nothing, if it varies.
  std::optional<float> value_of(NumberSocket socket) const;
  std::optional<glm::vec3> value_of(const VectorSocket& socket) const;

  // `formula` takes a Float for each NumberSocket and a Vec3 for each VectorSocket. It returns a Float, a Vec3 or a
  // std::tuple of those, and this returns sockets to match. It is kept, so it must capture by value.
  template <class Formula, class... Sockets>
  auto apply(Formula formula, const Sockets&... inputs) const {
    return add(
        Reads::kNothing,
        [formula = std::move(formula)](const ShadingPoint&, const auto&... values) { return formula(values...); },
        inputs...);
  }
  // The same, for a formula that takes the ShadingPoint first. These are never constant. The first must not depend on
  // the ray, and takes the point's position and weights as inputs, from below, so that bumps see them move.
  template <class Formula, class... Sockets>
  auto apply_on_surface(Formula formula, const Sockets&... inputs) const {
    return add(Reads::kSurface, std::move(formula), inputs...);
  }
  template <class Formula, class... Sockets>
  auto apply_to_ray(Formula formula, const Sockets&... inputs) const {
    return add(Reads::kRay, std::move(formula), inputs...);
  }

  // The place that is shaded, in world space.
  VectorSocket position() const;
  VectorSocket weights() const;  // of the second and third corners, in x and y
  // With the bumps that the material's "normal" gives it.
  VectorSocket normal() const;
  VectorSocket object_position() const;
  // Blender's Generated coordinates. On a mesh that lacks them, they are its object_position().
  VectorSocket generated() const;
  struct AttributeSockets {
    VectorSocket value;
    NumberSocket alpha;
    NumberSocket found;  // 1 or 0
  };
  // core/attribute.h describes them. Where there is none of that name, all is zero.
  AttributeSockets attribute(std::string_view name) const;
  AttributeSockets object_attribute(std::string_view name) const;

  // This node as it would be a little way along the surface. Its inputs are compiled again, for that place.
  Node shifted(const VectorSocket& offset) const;
  // This node at the hit itself, and one footprint from there in two directions at right angles. All nodes share these
  // three places, and so the inputs that they have in common.
  std::array<Node, 3> differentials() const;

  // The rest is for shaders, which have no outputs. weight() is this one's share of the material.
  NumberSocket weight() const { return weight_; }
  // Gives the shader that is linked to an input a weight. A colour that is linked there glows.
  void include(std::string_view input, NumberSocket weight);
  // Says that the weights that it passes on may sum to more than its own.
  void exceed_weight();
  // `formula` takes the Closures and the ShadingPoint, and then its inputs. It must scale by weight() itself.
  template <class Formula, class... Sockets>
  void scatter(Formula formula, const Sockets&... inputs) {
    add_step(make_step([formula = std::move(formula), inputs...](const Evaluation& at) {
               formula(*at.closures, at.point, at[inputs]...);
             }),
             {widened(inputs)...}, 0, Reads::kClosures);
  }
  // These three are scaled by weight().
  void emit(const VectorSocket& radiance);
  // `share` of the shader is transparent, and tints what passes.
  void let_through(NumberSocket share, const VectorSocket& tint);
  void hold_out();
  // So are these two, which count only in a volume. Their coefficients are for each metre.
  void absorb(const VectorSocket& coefficients);
  void scatter_in_volume(const VectorSocket& coefficients, PhaseKind kind, NumberSocket first, NumberSocket second);

 private:
  friend class GraphCompiler;
  enum class Reads : uint8_t { kNothing, kSurface, kRay, kClosures };
  enum class Kind : uint8_t { kNumber, kVector, kColor };
  struct Output {
    std::string name;
    Kind kind;
    VectorSocket socket;
  };

  Node(GraphCompiler& compiler, Value parameters, int place)
      : compiler_(&compiler), parameters_(std::move(parameters)), place_(place) {}

  static VectorSocket widened(NumberSocket socket) { return VectorSocket::of(socket); }
  static VectorSocket widened(const VectorSocket& socket) { return socket; }

  template <class Run>
  static Step* make_step(Run run) {
    struct Made final : Step {
      explicit Made(Run&& own) : body(std::move(own)) {}
      void run(const Evaluation& evaluation) const override { body(evaluation); }
      Run body;
    };
    return new Made(std::move(run));
  }

  template <class Formula, class... Sockets>
  auto add(Reads reads, Formula formula, const Sockets&... inputs) const {
    using Layout =
        Registers<decltype(formula(std::declval<const ShadingPoint&>(), std::declval<const Evaluation&>()[inputs]...))>;
    const int32_t first = next_register();
    add_step(make_step([formula = std::move(formula), first, inputs...](const Evaluation& at) {
               Layout::store(formula(at.point, at[inputs]...), at.registers + first);
             }),
             {widened(inputs)...}, Layout::kCount, reads);
    return Layout::socket(first);
  }

  int32_t next_register() const;
  // It takes the step over. A bare pointer keeps each formula from instantiating a smart one.
  void add_step(Step* step, std::initializer_list<VectorSocket> inputs, int outputs, Reads reads) const;

  GraphCompiler* compiler_;
  Value parameters_;
  int place_;
  NumberSocket weight_;
  bool includes_others_ = false;
  std::vector<Output> outputs_;
};

// The file NAME.wide.cpp in shaders/nodes defines one, named NAME_shader_node.
struct ShaderNodeType {
  Declaration declaration;
  void (*compile)(Node& node);
  // A shader says how a surface scatters or gives off light, and can be linked only to a shader_input().
  bool is_shader = false;
};
std::span<const ShaderNodeType* const> shader_node_types();

constexpr Parameter node_input(Type type, std::string_view name, std::string_view fallback, std::string_view help) {
  return {.name = name, .type = type, .fallback = fallback, .family = texture_family, .help = help};
}
constexpr Parameter number_input(std::string_view name, std::string_view fallback, std::string_view help) {
  return node_input(Type::kNumberMap, name, fallback, help);
}
constexpr Parameter vector_input(std::string_view name, std::string_view fallback, std::string_view help) {
  return node_input(Type::kVectorMap, name, fallback, help);
}
constexpr Parameter color_input(std::string_view name, std::string_view fallback, std::string_view help) {
  return node_input(Type::kColorMap, name, fallback, help);
}
constexpr Parameter shader_input(std::string_view name, std::string_view help) {
  return node_input(Type::kShader, name, "", help);
}

// The names are separated by spaces.
constexpr Parameter node_outputs(std::string_view names) {
  return {.name = "output", .type = Type::kChoice, .choices = names, .help = "Which of its results is used"};
}

}  // namespace kiln::KILN_ISA
