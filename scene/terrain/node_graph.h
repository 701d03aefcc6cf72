#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/check.h"
#include "shaders/terrain_node.h"

namespace kiln {

// One result of one node.
struct NodePort {
  int node = 0;
  int result = 0;

  auto operator<=>(const NodePort&) const = default;
};

struct GraphNode {
  std::string name;
  const NodeType* type = nullptr;
  Value parameters;
  // The parameters that name a node.
  std::map<std::string, NodePort, std::less<>> wires;
  Signal signal = Signal::kNumber;
};

constexpr int channels_of(Signal signal) { return signal == Signal::kNumber ? 1 : 3; }

// A terrain's nodes, with no cycle, no unknown name and no colour where a number belongs.
class NodeGraph {
 public:
  static constexpr int kMaxNodes = 1000;

  // Takes a checked job's "nodes". Throws InputError.
  NodeGraph(const Value& nodes, const CheckContext& context);

  // Both take "node" or "node.result", and throw InputError with the place.
  NodePort find(const std::string& reference, const CheckContext& context, const std::string& place) const;
  NodePort find_number(const std::string& reference, const CheckContext& context, const std::string& place) const;

  const GraphNode& operator[](NodePort port) const { return nodes_[port.node]; }
  // Every node comes after those that it reads.
  const std::vector<int>& order() const { return order_; }
  // The same, less the nodes that only make a stamp for this ground, and whatever stands on those.
  std::vector<int> nodes_on(NodePort ground) const;

 private:
  void visit(int index, std::vector<int>& path, const CheckContext& context);
  void infer_signal(GraphNode& node, const CheckContext& context) const;

  std::vector<GraphNode> nodes_;
  std::map<std::string, int, std::less<>> indices_;
  std::vector<int> order_;
};

}  // namespace kiln
