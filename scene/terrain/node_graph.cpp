#include "scene/terrain/node_graph.h"

#include <algorithm>
#include <ranges>

#include "core/error.h"
#include "core/suggest.h"

namespace kiln {
namespace {

constexpr size_t kMaxListItems = 256;

std::vector<std::string_view> words_of(std::string_view text) { return choices_of({.choices = text}); }

bool may_name_node(const Parameter& parameter) {
  return parameter.type == Type::kNode || parameter.type == Type::kNumberOrNode || parameter.type == Type::kColorOrNode;
}

// A grey counts as a number, since a number is checked into one.
bool is_color_constant(const Value& value) { return value.is_list() && value.vec3() != glm::vec3(value.vec3().x); }

// Of a parameter, or of an item such as "avoid[0]".
std::string place_in(const GraphNode& node, std::string_view wire) {
  return fmt::format("{}.{}", place_of("nodes", node.name), wire);
}

// A parameter that names a node, or one item of a list of them.
struct Reference {
  std::string_view parameter;
  // As "input" or "avoid[0]".
  std::string wire;
  std::string name;
};

std::vector<Reference> references_of(const GraphNode& node) {
  std::vector<Reference> references;
  for (const Parameter& parameter : node.type->declaration.parameters) {
    if (!may_name_node(parameter)) continue;
    const Value value = node.parameters[parameter.name];
    const std::string key(parameter.name);
    if (value.is_text()) references.push_back({parameter.name, key, value.text()});
    if (parameter.count != Count::kList) continue;
    for (size_t index = 0; const Value& item : value.items()) {
      if (item.is_text()) references.push_back({parameter.name, place_of(key, index), item.text()});
      ++index;
    }
  }
  return references;
}

}  // namespace

NodeGraph::NodeGraph(const Value& nodes, const CheckContext& context) {
  for (const auto& [name, parameters] : nodes.entries()) {
    if (nodes_.size() == kMaxNodes) refuse(context, "nodes", fmt::format("there are more than {} nodes", kMaxNodes));
    indices_[name] = static_cast<int>(nodes_.size());
    const GraphNode& node = nodes_.emplace_back(GraphNode{name, &node_type(parameters["type"].text()), parameters});
    for (const Parameter& parameter : node.type->declaration.parameters) {
      if (parameter.count != Count::kList || !node.parameters.has(parameter.name)) continue;
      // A node that takes a list of objects checks its length itself.
      if (parameter.type == Type::kObject) continue;
      const size_t least = parameter.type == Type::kNode ? 0 : 1;
      if (const size_t count = parameters[parameter.name].items().size(); count < least || count > kMaxListItems) {
        refuse(context, place_in(node, parameter.name),
               fmt::format("the list must have {} to {} items", least, kMaxListItems));
      }
    }
  }
  std::vector<int> path;
  for (int index = 0; index < std::ssize(nodes_); ++index) visit(index, path, context);
}

NodePort NodeGraph::find(const std::string& reference, const CheckContext& context, const std::string& place) const {
  if (const auto whole = indices_.find(reference); whole != indices_.end()) return {whole->second};
  const size_t dot = reference.rfind('.');
  const auto owner = indices_.find(reference.substr(0, dot));
  if (owner == indices_.end()) {
    std::vector<std::string_view> names(nodes_.size());
    std::ranges::transform(nodes_, names.begin(), &GraphNode::name);
    const std::string name = reference.substr(0, dot);
    refuse(context, place, fmt::format("unknown node {}{}", in_quotes(reference), suggest(name, names)));
  }
  const std::string result = reference.substr(dot + 1);
  const std::vector<std::string_view> results = words_of(nodes_[owner->second].type->extra_results);
  const auto found = std::ranges::find(results, result);
  if (found == results.end()) {
    refuse(context, place,
           fmt::format("the node {} has no result {}{}", in_quotes(owner->first), in_quotes(result),
                       suggest(result, results)));
  }
  return {owner->second, static_cast<int>(found - results.begin()) + 1};
}

NodePort NodeGraph::find_number(const std::string& reference, const CheckContext& context,
                                const std::string& place) const {
  const NodePort port = find(reference, context, place);
  if ((*this)[port].signal != Signal::kNumber) {
    refuse(context, place,
           fmt::format("{} is {}, but a height or another number is needed here", in_quotes(reference),
                       (*this)[port].signal == Signal::kPoints ? "a set of points" : "a colour"));
  }
  return port;
}

std::vector<int> NodeGraph::nodes_on(NodePort ground) const {
  enum class Use : uint8_t { kNone, kStamp, kGround };
  std::vector uses(nodes_.size(), Use::kNone);
  uses[ground.node] = Use::kGround;
  for (const int index : order_ | std::views::reverse) {
    for (const auto& [wire, port] : nodes_[index].wires) {
      const bool is_stamped = wire == "source" && nodes_[index].type->declaration.name == "stamp";
      uses[port.node] = std::max(uses[port.node], is_stamped ? std::min(uses[index], Use::kStamp) : uses[index]);
    }
  }
  std::vector<int> nodes;
  for (const int index : order_) {
    const auto input = nodes_[index].wires.find("input");
    if (uses[index] == Use::kNone && input != nodes_[index].wires.end()) uses[index] = uses[input->second.node];
    if (uses[index] != Use::kStamp) nodes.push_back(index);
  }
  return nodes;
}

void NodeGraph::visit(int index, std::vector<int>& path, const CheckContext& context) {
  if (std::ranges::count(order_, index) > 0) return;
  GraphNode& node = nodes_[index];
  if (const auto start = std::ranges::find(path, index); start != path.end()) {
    std::string loop;
    for (const int step : std::span(start, path.end())) loop += in_quotes(nodes_[step].name) + " reads ";
    refuse(context, place_of("nodes", node.name), "the nodes form a cycle: " + loop + in_quotes(node.name));
  }
  path.push_back(index);
  for (const Reference& reference : references_of(node)) {
    const NodePort source = find(reference.name, context, place_in(node, reference.wire));
    node.wires.emplace(reference.wire, source);
    visit(source.node, path, context);
  }
  path.pop_back();
  infer_signal(node, context);
  order_.push_back(index);
}

void NodeGraph::infer_signal(GraphNode& node, const CheckContext& context) const {
  const std::vector<std::string_view> takes_color = words_of(node.type->takes_color);
  Signal widest = Signal::kNumber;
  for (const std::string_view parameter : takes_color) {
    if (is_color_constant(node.parameters[parameter])) widest = Signal::kColor;
  }
  for (const auto& [parameter, wire, name] : references_of(node)) {
    const Signal given = (*this)[node.wires.at(wire)].signal;
    if (parameter == node.type->takes_points) {
      if (given != Signal::kPoints) refuse(context, place_in(node, wire), in_quotes(name) + " is not a scatter node");
    } else if (given == Signal::kPoints || std::ranges::count(takes_color, parameter) == 0) {
      find_number(name, context, place_in(node, wire));
    }
    widest = std::max(widest, given);
  }
  node.signal = node.type->signal == Signal::kLikeInputs ? widest : node.type->signal;
}

}  // namespace kiln
