#include "shaders/graph/node.h"

#include "core/attribute.h"
#include "core/wide_sampling.h"
#include "shaders/graph/compiler.h"

namespace kiln::KILN_ISA {
namespace {

KILN_INLINE std::tuple<Vec3, Float, Float> parts_of(const AttributeSample& sample) {
  return {sample.value, sample.alpha, select(sample.found, Float(1.0F), 0.0F)};
}

}  // namespace

const FindBitmap& Node::find_bitmap() const { return compiler_->find_bitmap_; }

NumberSocket Node::number(std::string_view input) const {
  return compiler_->input(parameters_[input], Kind::kNumber, place_).x;
}

VectorSocket Node::vector(std::string_view input) const {
  return compiler_->input(parameters_[input], Kind::kVector, place_);
}

VectorSocket Node::vector(std::string_view input, const VectorSocket& otherwise) const {
  return parameters_.has(input) ? vector(input) : otherwise;
}

VectorSocket Node::color(std::string_view input) const {
  return compiler_->input(parameters_[input], Kind::kColor, place_);
}

void Node::give(std::string_view output, NumberSocket number) {
  outputs_.push_back({std::string(output), Kind::kNumber, VectorSocket::of(number)});
}

void Node::give(std::string_view output, const VectorSocket& color) {
  outputs_.push_back({std::string(output), Kind::kColor, color});
}

void Node::give_vector(std::string_view output, const VectorSocket& vector) {
  outputs_.push_back({std::string(output), Kind::kVector, vector});
}

NumberSocket Node::constant(float value) const { return compiler_->constant(value); }

VectorSocket Node::constant(const glm::vec3& value) const {
  return {constant(value.x), constant(value.y), constant(value.z)};
}

std::optional<float> Node::value_of(NumberSocket socket) const { return compiler_->values_[socket.index]; }

std::optional<glm::vec3> Node::value_of(const VectorSocket& socket) const {
  const std::array parts{value_of(socket.x), value_of(socket.y), value_of(socket.z)};
  if (!parts[0] || !parts[1] || !parts[2]) return std::nullopt;
  return glm::vec3(*parts[0], *parts[1], *parts[2]);
}

VectorSocket Node::position() const { return compiler_->places_[place_].position; }
VectorSocket Node::weights() const { return compiler_->places_[place_].weights; }
VectorSocket Node::normal() const { return compiler_->normal_; }

VectorSocket Node::object_position() const {
  std::optional<VectorSocket>& known = compiler_->places_[place_].object_position;
  if (known) return *known;
  return *(known = apply_on_surface(
               [](const ShadingPoint& point, const Vec3& world) {
                 const Transform to_world = point.queries->object_to_world();
                 return to_world.inverse().direction(world - to_world.origin);
               },
               position()));
}

VectorSocket Node::generated() const {
  const AttributeSockets given = attribute(kGeneratedAttribute);
  return apply_on_surface(
      [](const ShadingPoint& point, const Vec3& own, Float found, const Vec3& world) {
        if (!any(point.lanes & (found == 0.0F))) return own;
        const Transform to_world = point.queries->object_to_world();
        return select(found == 0.0F, to_world.inverse().direction(world - to_world.origin), own);
      },
      given.value, given.found, position());
}

Node::AttributeSockets Node::attribute(std::string_view name) const {
  auto& known = compiler_->places_[place_].attributes;
  if (const auto found = known.find(name); found != known.end()) return found->second;
  const auto [value, alpha, found] = apply_on_surface(
      [id = attribute_id(name)](const ShadingPoint& point, const Vec3& at) {
        return parts_of(point.queries->attribute(id, {at.x, at.y}));
      },
      weights());
  return known[std::string(name)] = {value, alpha, found};
}

Node::AttributeSockets Node::object_attribute(std::string_view name) const {
  const auto [value, alpha, found] = apply_on_surface(
      [id = attribute_id(name)](const ShadingPoint& point) { return parts_of(point.queries->object_attribute(id)); });
  return {value, alpha, found};
}

Node Node::shifted(const VectorSocket& offset) const {
  const VectorSocket moved = apply([](const Vec3& from, const Vec3& by) { return from + by; }, position(), offset);
  const VectorSocket moved_weights = apply_on_surface(
      [](const ShadingPoint& point, const Vec3& from, const Vec3& by) {
        // As in Cycles, attributes run the other way on a back face, so that a picture's bumps are dents from behind.
        const Vec2 to = point.weights_at(select(point.backfacing, -by, by));
        return from + Vec3(to.x - point.weights.x, to.y - point.weights.y, 0.0F);
      },
      weights(), offset);
  const auto place = static_cast<int>(compiler_->places_.size());
  compiler_->places_[place] = {.position = moved, .weights = moved_weights};
  return {*compiler_, parameters_, place};
}

std::array<Node, 3> Node::differentials() const {
  const Node hit(*compiler_, parameters_, 0);
  std::optional<std::array<int, 2>>& places = compiler_->differential_places_;
  if (!places) {
    // These do not count as reading the ray: they choose how finely a thing is filtered, and not what it is.
    const auto [across, along] = apply_on_surface([](const ShadingPoint& point) {
      const Frame plane = Frame::around(point.face_normal);
      return std::tuple{plane.tangent * point.footprint, plane.bitangent * point.footprint};
    });
    places = {hit.shifted(across).place_, hit.shifted(along).place_};
  }
  return {hit, {*compiler_, parameters_, (*places)[0]}, {*compiler_, parameters_, (*places)[1]}};
}

void Node::include(std::string_view input, NumberSocket weight) {
  includes_others_ = true;
  // An empty input is black and solid.
  if (!parameters_.has(input)) compiler_->shader_.solid = compiler_->sum(compiler_->shader_.solid, weight);
  compiler_->include(parameters_[input], weight);
}

void Node::exceed_weight() { compiler_->is_added_ = true; }

void Node::emit(const VectorSocket& radiance) {
  compiler_->shader_.emission = compiler_->plus_scaled(compiler_->shader_.emission, radiance, weight_);
}

void Node::let_through(NumberSocket share, const VectorSocket& tint) {
  const NumberSocket amount = compiler_->product(share, weight_);
  if (value_of(amount) == 0.0F) return;
  GraphCompiler::Shader& shader = compiler_->shader_;
  shader.transparency = compiler_->plus_scaled(shader.transparency, tint, amount);
  shader.solid = apply([](Float solid, Float clear) { return solid - clear; }, shader.solid, amount);
  shader.is_cutout &= value_of(tint) == glm::vec3(1) && !compiler_->is_added_;
}

void Node::hold_out() { compiler_->shader_.holdout = compiler_->sum(compiler_->shader_.holdout, weight_); }

void Node::absorb(const VectorSocket& coefficients) {
  compiler_->shader_.extinction = compiler_->plus_scaled(compiler_->shader_.extinction, coefficients, weight_);
}

void Node::scatter_in_volume(const VectorSocket& coefficients, PhaseKind kind, NumberSocket first,
                             NumberSocket second) {
  const VectorSocket own = compiler_->plus_scaled({}, coefficients, weight_);
  if (value_of(own) == glm::vec3(0)) return;
  GraphCompiler::Shader& shader = compiler_->shader_;
  shader.extinction = compiler_->plus_scaled(shader.extinction, own, constant(1));
  shader.scattering = compiler_->plus_scaled(shader.scattering, own, constant(1));
  shader.phase_lobes.push_back({kind, first, second, own});
}

int32_t Node::next_register() const { return static_cast<int32_t>(compiler_->values_.size()); }

void Node::add_step(Step* step, std::initializer_list<VectorSocket> inputs, int outputs, Reads reads) const {
  GraphCompiler::Instruction instruction{std::shared_ptr<const Step>(step), {}, next_register(), outputs, reads};
  for (const VectorSocket& input : inputs) {
    instruction.inputs.insert(instruction.inputs.end(), {input.x.index, input.y.index, input.z.index});
  }
  compiler_->add_step(std::move(instruction));
}

}  // namespace kiln::KILN_ISA
