#include "shaders/graph/links.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/suggest.h"
#include "shaders/families.h"

namespace kiln {
namespace {

class LinkChecker {
 public:
  LinkChecker(const Value& graph, const CheckContext& context, const std::string& place)
      : nodes_(graph["nodes"]), context_(context), nodes_place_(place_of(place, "nodes")) {}

  // Returns the length of the longest chain that ends in this value.
  int check(const Value& value, const std::string& place, int depth) {
    if (!value.is_object()) return 0;
    expect_short(depth, place);
    if (is_link(value)) return follow(link_target(value, nodes_), place, depth);
    int longest = 0;
    for (const auto& [key, input] : value.entries()) {
      if (input.is_object()) longest = std::max(longest, check(input, place_of(place, key), depth + 1));
    }
    return longest + 1;
  }

 private:
  static constexpr int kUnfinished = -1;

  void expect_short(int depth, const std::string& place) const {
    if (depth > kMostGraphDepth) refuse(context_, place, fmt::format("over {} nodes are chained", kMostGraphDepth));
  }

  int follow(const LinkTarget& target, const std::string& place, int depth) {
    const Value node = nodes_[target.node];
    if (node.is_null()) {
      const std::vector<Value::Entry> entries = nodes_.entries();
      std::vector<std::string_view> names(entries.size());
      std::ranges::transform(entries, names.begin(), &Value::Entry::first);
      refuse(context_, place,
             fmt::format(R"("nodes" has no {}{})", in_quotes(target.node), suggest(target.node, names)));
    }
    if (!target.output.empty() && !is_link(node)) expect_output(node, target, place);
    const auto [length, is_new] = lengths_.try_emplace(target.node, kUnfinished);
    if (is_new) length->second = check(node, place_of(nodes_place_, target.node), depth + (is_link(node) ? 1 : 0));
    if (length->second == kUnfinished) {
      refuse(context_, place, fmt::format("the node {} depends on itself", in_quotes(target.node)));
    }
    expect_short(depth + length->second, place);
    return length->second;
  }

  void expect_output(const Value& node, const LinkTarget& target, const std::string& place) const {
    const Declaration& type = **std::ranges::find(types_, node["type"].text(), &Declaration::name);
    const auto declared = std::ranges::find(type.parameters, "output", &Parameter::name);
    const auto outputs = declared != type.parameters.end() ? choices_of(*declared) : std::vector<std::string_view>();
    if (std::ranges::count(outputs, target.output) > 0) return;
    refuse(context_, place,
           fmt::format("the node {} has no output {}{}", in_quotes(target.node), in_quotes(target.output),
                       outputs.empty() ? "; link to it by its name alone" : suggest(target.output, outputs)));
  }

  Value nodes_;
  const CheckContext& context_;
  std::string nodes_place_;
  std::vector<const Declaration*> types_ = texture_family();
  std::map<std::string, int> lengths_;
};

}  // namespace

bool is_link(const Value& input) { return input.has("link"); }

LinkTarget link_target(const Value& link, const Value& nodes) {
  const std::string text = link["link"].text();
  const size_t dot = nodes.has(text) ? std::string::npos : text.rfind('.');
  return {text.substr(0, dot), dot == std::string::npos ? "" : text.substr(dot + 1)};
}

void check_links(const Value& graph, const CheckContext& context, const std::string& place) {
  LinkChecker checker(graph, context, place);
  for (const auto& [key, input] : graph.entries()) {
    if (key != "nodes") checker.check(input, place_of(place, key), 0);
  }
}

}  // namespace kiln
