#include "shaders/graph/compiler.h"

#include <bit>

#include "core/attribute.h"
#include "core/error.h"
#include "shaders/graph/links.h"

namespace kiln::KILN_ISA {
namespace {

// Bumps within bumps multiply a graph, so its number of nodes is no bound.
constexpr size_t kMostRegisters = 1 << 18;

}  // namespace

const ShaderNodeType* find_shader_node(const Value& parameters) {
  return parameters.is_object() ? find_declared(shader_node_types(), parameters["type"].text()) : nullptr;
}

GraphCompiler::GraphCompiler(Value graph, const FindBitmap& find_bitmap)
    : graph_(std::move(graph)), find_bitmap_(find_bitmap) {
  // A socket that was never set reads as zero.
  constant(0);
  const Node node = root();
  places_[0].position = node.apply_on_surface([](const ShadingPoint& point) { return point.position; });
  places_[0].weights =
      node.apply_on_surface([](const ShadingPoint& point) { return Vec3(point.weights.x, point.weights.y, 0.0F); });
  normal_ = node.apply_on_surface([](const ShadingPoint& point) { return point.normal; });
}

void GraphCompiler::set_normal(const VectorSocket& normal) {
  normal_ = normal;
  for (auto& [number, place] : places_) place.compiled.clear();
}

GraphCompiler::Link GraphCompiler::follow(Value input) const {
  Value output;
  for (int links = 0; is_link(input); ++links) {
    const LinkTarget target = link_target(input, graph_["nodes"]);
    if (!target.output.empty()) output = target.output;
    input = graph_["nodes"][target.node];
    if (input.is_null() || links > kMostGraphDepth) {
      throw InputError(R"(the link to "{}" leads nowhere: only a "graph" material has named nodes)", target.node);
    }
  }
  return {input, output.is_null() ? input["output"] : output};
}

VectorSocket GraphCompiler::input(const Value& given, Node::Kind kind, int place) {
  if (given.is_null()) return {};
  if (!given.is_object()) return root().constant(given.vec3());
  const Link link = follow(given);
  const std::vector<Node::Output>& outputs = outputs_of(link.node, kind, place);
  auto chosen = link.output.is_null() ? std::ranges::find(outputs, kind, &Node::Output::kind)
                                      : std::ranges::find(outputs, link.output.text(), &Node::Output::name);
  if (chosen == outputs.end()) {
    // A node leaves out the outputs that its mode lacks.
    if (!link.output.is_null() || outputs.empty()) return {};
    chosen = outputs.begin();
  }
  if (kind != Node::Kind::kNumber || chosen->kind == Node::Kind::kNumber) return chosen->socket;
  const bool is_color = chosen->kind == Node::Kind::kColor;
  return VectorSocket::of(root().apply(
      [is_color](const Vec3& value) { return is_color ? luminance(value) : average(value); }, chosen->socket));
}

const std::vector<Node::Output>& GraphCompiler::outputs_of(const Value& parameters, Node::Kind kind, int place) {
  auto& compiled = places_[place].compiled;
  if (const auto known = compiled.find(&parameters.json()); known != compiled.end()) return known->second;
  if (++depth_ > kMostGraphDepth) throw InputError("a shader graph is over {} nodes deep", kMostGraphDepth);
  Node node(*this, parameters, place);
  if (const ShaderNodeType* type = find_shader_node(parameters); type == nullptr) {
    compile_texture(node, kind);
  } else if (type->is_shader) {
    throw InputError("the shader {} is used as a value", parameters["type"].dump());
  } else {
    type->compile(node);
  }
  --depth_;
  return compiled[&parameters.json()] = std::move(node.outputs_);
}

// A texture of shaders/textures, as a node.
void GraphCompiler::compile_texture(Node& node, Node::Kind kind) const {
  const auto map = std::make_shared<const Map>(
      node.parameters(), kind == Node::Kind::kColor ? TextureUse::kColor : TextureUse::kData, find_bitmap_);
  const auto point_at = [](const Vec3& position, const Vec3& uv) {
    const Vec2 from_top{uv.x, 1.0F - uv.y};
    return TexturePoint{to_y_up(position), from_top, from_top, Color(1.0F), 1.0F};
  };
  const VectorSocket uv = node.attribute(kUvAttribute).value;
  node.give("color", node.apply([=](const Vec3& position,
                                    const Vec3& at) { return map->texture()->color(point_at(position, at)); },
                                node.position(), uv));
  node.give("value", node.apply([=](const Vec3& position,
                                    const Vec3& at) { return map->texture()->number(point_at(position, at)); },
                                node.position(), uv));
}

// Each shader comes after all those that it includes.
void GraphCompiler::list_shaders(const Value& input, std::vector<Value>& order, int depth) {
  if (depth > kMostGraphDepth) throw InputError("a shader graph is over {} nodes deep", kMostGraphDepth);
  const Value parameters = follow(input).node;
  const ShaderNodeType* type = find_shader_node(parameters);
  if (type == nullptr || !type->is_shader || !shader_weights_.try_emplace(&parameters.json()).second) return;
  for (const Parameter& parameter : type->declaration.parameters) {
    if (parameter.type == Type::kShader) list_shaders(parameters[parameter.name], order, depth + 1);
  }
  order.push_back(parameters);
}

void GraphCompiler::include(const Value& input, NumberSocket weight) {
  if (input.is_null() || values_[weight.index] == 0.0F) return;
  if (const auto shader = shader_weights_.find(&follow(input).node.json()); shader != shader_weights_.end()) {
    shader->second.weight = sum(shader->second.weight, weight);
    shader->second.is_added |= is_added_;
    return;
  }
  shader_.emission = plus_scaled(shader_.emission, this->input(input, Node::Kind::kColor, 0), weight);
  shader_.solid = sum(shader_.solid, weight);
}

// A shader that is reached by several ways is compiled once, with the sum of their weights.
GraphCompiler::Shader GraphCompiler::shader(std::string_view input) {
  std::vector<Value> order;
  list_shaders(graph_[input], order, 0);
  include(graph_[input], constant(1));
  for (; !order.empty(); order.pop_back()) {
    Node node(*this, order.back(), 0);
    const Share share = shader_weights_[&order.back().json()];
    node.weight_ = share.weight;
    is_added_ = share.is_added;
    if (values_[node.weight_.index] == 0.0F) continue;
    find_shader_node(order.back())->compile(node);
    if (!node.includes_others_) shader_.solid = sum(shader_.solid, node.weight_);
  }
  return shader_;
}

Program GraphCompiler::program(const VectorSocket& first, const VectorSocket& second, bool with_closures) const {
  Program program = program_for(std::array{first, second}, with_closures);
  program.results = {first, second};
  return program;
}

Program GraphCompiler::program_for(std::span<const VectorSocket> results, bool with_closures) const {
  Program program;
  std::vector<bool> needed(values_.size());
  for (const VectorSocket& result : results) {
    for (const NumberSocket socket : {result.x, result.y, result.z}) needed[socket.index] = true;
  }
  for (size_t i = instructions_.size(); i-- > 0;) {
    const Instruction& instruction = instructions_[i];
    bool is_needed = with_closures && instruction.reads == Node::Reads::kClosures;
    for (int output = 0; output < instruction.outputs; ++output) is_needed |= needed[instruction.first_output + output];
    if (!is_needed) continue;
    for (const int32_t index : instruction.inputs) needed[index] = true;
    program.steps.push_back(instruction.step);
    program.reads_ray |= instruction.reads == Node::Reads::kRay;
    program.registers = std::max(program.registers, instruction.first_output + instruction.outputs);
  }
  std::ranges::reverse(program.steps);
  for (int32_t index = 0; index < std::ssize(values_); ++index) {
    if (!needed[index] || !values_[index]) continue;
    program.constants.push_back({index, *values_[index]});
    program.registers = std::max(program.registers, index + 1);
  }
  const auto reads = [&](const VectorSocket& of) {
    return needed[of.x.index] || needed[of.y.index] || needed[of.z.index];
  };
  program.reads_position = reads(places_.at(0).position);
  for (const auto& [name, sockets] : places_.at(0).attributes) {
    if (reads(sockets.value)) program.attributes.push_back(attribute_id(name));
  }
  return program;
}

NumberSocket GraphCompiler::constant(float value) {
  const auto [entry, is_new] = constants_.try_emplace(std::bit_cast<uint32_t>(value));
  if (is_new) {
    entry->second.index = static_cast<int32_t>(values_.size());
    values_.emplace_back(value);
  }
  return entry->second;
}

void GraphCompiler::add_step(Instruction instruction) {
  if (values_.size() > kMostRegisters) throw InputError("a shader graph works out over {} values", kMostRegisters);
  values_.resize(values_.size() + instruction.outputs);
  shader_.scatters |= instruction.reads == Node::Reads::kClosures;
  if (instruction.reads != Node::Reads::kNothing ||
      !std::ranges::all_of(instruction.inputs, [&](int32_t index) { return values_[index].has_value(); })) {
    instructions_.push_back(std::move(instruction));
    return;
  }
  scratch_.resize(values_.size());
  for (const int32_t index : instruction.inputs) scratch_[index] = *values_[index];
  instruction.step->run({ShadingPoint(), scratch_.data(), nullptr});
  for (size_t index = instruction.first_output; index < values_.size(); ++index) {
    values_[index] = scratch_[index].lanes()[0];
  }
}

NumberSocket GraphCompiler::sum(NumberSocket a, NumberSocket b) {
  if (values_[a.index] == 0.0F) return b;
  return values_[b.index] == 0.0F ? a : root().apply([](Float x, Float y) { return x + y; }, a, b);
}

NumberSocket GraphCompiler::product(NumberSocket a, NumberSocket b) {
  if (values_[a.index] == 0.0F || values_[b.index] == 1.0F) return a;
  if (values_[b.index] == 0.0F || values_[a.index] == 1.0F) return b;
  return root().apply([](Float x, Float y) { return x * y; }, a, b);
}

VectorSocket GraphCompiler::plus_scaled(const VectorSocket& total, const VectorSocket& value, NumberSocket scale) {
  const Node node = root();
  if (node.value_of(value) == glm::vec3(0) || values_[scale.index] == 0.0F) return total;
  if (node.value_of(total) == glm::vec3(0) && values_[scale.index] == 1.0F) return value;
  return node.apply([](const Vec3& a, const Vec3& b, Float by) { return fma(b, by, a); }, total, value, scale);
}

}  // namespace kiln::KILN_ISA
