#pragma once

#include <map>

#include "shaders/graph/node.h"

namespace kiln::KILN_ISA {

// Compiles the inputs of one graph, and then makes programs of just the steps that some of them need. Throws
// InputError.
class GraphCompiler {
 public:
  // Links refer to the entries of the graph's "nodes". `find_bitmap` must outlive this.
  GraphCompiler(Value graph, const FindBitmap& find_bitmap);

  // Stands for the graph itself, whose parameters are inputs like any node's.
  Node root() { return {*this, graph_, 0}; }
  // It applies to what is compiled afterwards.
  void set_normal(const VectorSocket& normal);

  struct PhaseLobe {
    PhaseKind kind;
    NumberSocket first, second;
    VectorSocket scattering;
  };
  // What a tree of shaders adds up to, apart from the closures that scatter.
  struct Shader {
    VectorSocket emission;
    VectorSocket transparency;
    NumberSocket solid;  // the weight of all that is not transparent
    NumberSocket holdout;
    // Whether what is transparent is white, and takes its weight from the rest.
    bool is_cutout = true;
    bool scatters = false;
    // Of a volume.
    VectorSocket extinction, scattering;
    std::vector<PhaseLobe> phase_lobes;
  };
  // At most once.
  Shader shader(std::string_view input);

  Program program(const VectorSocket& first, const VectorSocket& second = {}, bool with_closures = false) const;
  Program program_for(std::span<const VectorSocket> results, bool with_closures = false) const;

 private:
  friend class Node;

  struct Instruction {
    std::shared_ptr<const Step> step;
    std::vector<int32_t> inputs;
    int32_t first_output, outputs;
    Node::Reads reads;
  };
  // The point itself, or one that a bump has shifted.
  struct Place {
    VectorSocket position, weights;
    std::map<std::string, Node::AttributeSockets, std::less<>> attributes;
    std::optional<VectorSocket> object_position;
    // By the address of the node's parameters.
    std::map<const void*, std::vector<Node::Output>> compiled;
  };
  // A shader's part in the material.
  struct Share {
    NumberSocket weight;
    bool is_added = false;  // to another, on some way to it
  };
  struct Link {
    Value node;  // or a constant
    Value output;
  };

  Link follow(Value input) const;
  VectorSocket input(const Value& given, Node::Kind kind, int place);
  const std::vector<Node::Output>& outputs_of(const Value& parameters, Node::Kind kind, int place);
  void compile_texture(Node& node, Node::Kind kind) const;
  void list_shaders(const Value& input, std::vector<Value>& order, int depth);
  void include(const Value& input, NumberSocket weight);

  NumberSocket constant(float value);
  void add_step(Instruction instruction);
  NumberSocket sum(NumberSocket a, NumberSocket b);
  NumberSocket product(NumberSocket a, NumberSocket b);
  VectorSocket plus_scaled(const VectorSocket& total, const VectorSocket& value, NumberSocket scale);

  Value graph_;
  const FindBitmap& find_bitmap_;
  std::vector<Instruction> instructions_;
  std::vector<std::optional<float>> values_;  // of each register that is constant
  std::vector<Float> scratch_;
  std::map<uint32_t, NumberSocket> constants_;  // by their bits
  std::map<int, Place> places_;
  std::optional<std::array<int, 2>> differential_places_;
  VectorSocket normal_;
  int depth_ = 0;
  Shader shader_;
  std::map<const void*, Share> shader_weights_;
  bool is_added_ = false;  // of the shader that is being compiled
};

// Null unless the value is a node.
const ShaderNodeType* find_shader_node(const Value& parameters);

}  // namespace kiln::KILN_ISA
