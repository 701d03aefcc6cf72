#include "job/staging/material_changes.h"

#include <algorithm>
#include <array>
#include <set>

#include "shaders/families.h"

namespace kiln {
namespace {

// Whatever its type, a replacement keeps these.
constexpr auto kAlwaysKept = std::to_array<std::string_view>(
    {"color", "alpha", "alpha_mode", "alpha_cutoff", "normal_map", "normal_scale", "double_sided", "vertex_colors"});

constexpr double kMaxMagnitude = 1e30;

std::span<const Parameter> parameters_of(Family family, const Value& member) {
  const std::vector<const Declaration*> types = family();
  return (*std::ranges::find(types, member["type"].text(), &Declaration::name))->parameters;
}

Value edited_member(Family family, Value member, const Value& edit, const CheckContext& context,
                    const std::string& place);

Value edited_texture(Value texture, const Value& edit, const CheckContext& context, const std::string& place) {
  return edited_member(texture_family, std::move(texture), edit, context, place);
}

// A graph's named nodes.
Value edited_nodes(Value nodes, const Value& edits, const CheckContext& context, const std::string& place) {
  for (const auto& [name, edit] : edits.entries()) {
    const std::string own = place_of(place, name);
    nodes = nodes.with(name, is_edit(edit) && nodes.has(name) ? edited_texture(nodes[name], edit, context, own)
                                                              : check_variant(texture_family, edit, context, own));
  }
  return nodes;
}

// The edit is checked alone, since its pictures are paths and the member's are tickets.
Value edited_member(Family family, Value member, const Value& edit, const CheckContext& context,
                    const std::string& place) {
  std::vector<Parameter> optional_parameters;
  for (Parameter parameter : parameters_of(family, member)) {
    parameter.fallback = {};
    parameter.required = false;
    optional_parameters.push_back(parameter);
  }
  Value plain = edit.with("type", {});
  for (const auto& [key, value] : edit.entries()) {
    if (!is_edit(value) || !member[key].is_object()) continue;
    const bool is_table = std::ranges::find(optional_parameters, key, &Parameter::name)->count == Count::kNamed;
    const auto edit_inner = is_table ? edited_nodes : edited_texture;
    member = member.with(key, edit_inner(member[key], value, context, place_of(place, key)));
    plain = plain.with(key, {});
  }
  const Value checked = check_object({.parameters = optional_parameters}, plain, context, place);
  for (const auto& [key, value] : plain.entries()) member = member.with(key, checked[key]);
  return check_variant(family, member, {.locate = context.locate}, place);
}

// Parameters that start with one word make up a layer, as "emission" and "emission_strength" do.
std::string_view layer_of(std::string_view key) {
  if (key == "thin" || key.starts_with("attenuation")) return "transmission";
  return key.substr(0, key.find('_'));
}

Value animated_by(const Channel& channel, double seconds, const Value& material) {
  const std::string name(channel.parameter);
  const Value current = material[name];
  const bool is_factor = channel.picture_key == "factor";
  // A cubic curve can overshoot its keys.
  const Range range =
      is_factor ? std::ranges::find(parameters_of(material_family, material), name, &Parameter::name)->range : Range();
  std::vector<Value> numbers;
  for (const double number : channel.curve.at(seconds))
    numbers.emplace_back(std::clamp(number, std::max(range.min, -kMaxMagnitude), std::min(range.max, kMaxMagnitude)));
  if (channel.element) {
    std::vector<Value> items = current.items();
    items[*channel.element] = numbers[0];
    numbers = items;
  }
  // A picture's factor is a colour.
  if (current.is_object() && is_factor) numbers.resize(3, Value(numbers[0]));
  const Value value = numbers.size() == 1 ? numbers[0] : Value::list(numbers);
  if (current.is_object()) return material.with(name, current.with(std::string(channel.picture_key), value));
  return is_factor ? material.with(name, value) : material;
}

}  // namespace

bool is_edit(const Value& written) { return written.is_object() && !written.has("type"); }

bool declares(const Value& material, std::string_view key) {
  return std::ranges::count(parameters_of(material_family, material), key, &Parameter::name) > 0;
}

Value edited(const Value& material, const Value& edit, const CheckContext& context, const std::string& place) {
  // An alpha of the job's own would do nothing under the mode that the model has for want of one.
  const bool fades = edit.has("alpha") && material["alpha_mode"] == "opaque";
  return edited_member(material_family, fades ? material.with("alpha_mode", "blend") : material, edit, context, place);
}

Value inheriting(Value replacement, const Value& written, const Value& original) {
  const std::vector<Value::Entry> entries = original.entries();
  // One of the model's own type also keeps the other maps, each with the values that give it its effect.
  std::set<std::string_view> mapped_layers;
  for (const auto& [key, value] : entries) {
    if (replacement["type"] == original["type"] && value.is_object() && !written.has(key))
      mapped_layers.insert(layer_of(key));
  }
  if (mapped_layers.contains("specular") || mapped_layers.contains("transmission")) mapped_layers.insert("ior");
  for (const auto& [key, value] : entries) {
    if (std::ranges::count(kAlwaysKept, key) == 0 && !mapped_layers.contains(layer_of(key))) continue;
    if (written.has(key) || !declares(replacement, key) || (value == "opaque" && written.has("alpha"))) continue;
    replacement = replacement.with(key, value);
  }
  return replacement;
}

Value animated(Value material, std::span<const Channel* const> channels, double seconds) {
  for (const Channel* channel : channels) material = animated_by(*channel, seconds, material);
  return material;
}

}  // namespace kiln
