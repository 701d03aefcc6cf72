#include "job/terrain/include_graphs.h"

#include <algorithm>
#include <deque>
#include <map>

#include "core/suggest.h"
#include "import/files.h"
#include "import/json_text.h"
#include "scene/terrain/terrain_bake.h"
#include "shaders/families.h"
#include "shaders/terrain_node.h"

namespace kiln {
namespace {

namespace fs = std::filesystem;

struct Graph;

std::vector<std::string_view> results_of(const Declaration& node) {
  return choices_of({.choices = node_type(node.name).extra_results});
}

bool is_name_of_result(std::string_view name) {
  return std::ranges::any_of(terrain_node_family(),
                             [&](const Declaration* node) { return std::ranges::count(results_of(*node), name) > 0; });
}

// A value, and where the user wrote it. Its names and paths are those of that graph.
struct Written {
  Value value;
  const Graph* graph = nullptr;
  std::string place;

  Written operator[](std::string_view key) const { return {value[key], graph, place_of(place, key)}; }
};

// One use of one file.
struct Graph {
  const Graph* parent = nullptr;
  // The include node's name in the flat job, and the start of its other nodes' names.
  std::string name;
  std::string prefix;
  // Its canonical path or the name of its look, and the same for messages.
  std::string identity;
  std::string label;
  // Empty for the first job and for a look.
  fs::path folder;
  Value job;
  CheckContext context;
  std::map<std::string, Written, std::less<>> parameters;
  // What is added to the seeds of its nodes.
  int64_t seed = 0;
  // The node or result that the include stands for.
  std::string main;
  std::map<std::string, const Graph*, std::less<>> included;

  Written root() const { return {job, this, {}}; }
  std::string prefixed(const std::string& node) const {
    // "INCLUDE.mask" must remain free for the result of the main node.
    return parent == nullptr ? node : prefix + (is_name_of_result(node) ? "._" : ".") + node;
  }
  std::string flat_name(const std::string& node) const {
    return parent != nullptr && node == main ? name : prefixed(node);
  }
};

[[noreturn]] void refuse_written(const Written& written, std::string_view cause) {
  refuse(written.graph->context, written.place, cause);
}

template <class Entries>
std::string suggest_key(std::string_view word, const Entries& entries) {
  std::vector<std::string_view> keys;
  keys.reserve(entries.size());
  for (const auto& [key, value] : entries) keys.push_back(key);
  return suggest(word, keys);
}

// Follows "$NAME" to its value. In a graph with no parameters, a dollar sign is a letter like any other.
Written substituted(Written written) {
  // One parameter's default may be another parameter.
  for (size_t steps = 0;; ++steps) {
    const auto& parameters = written.graph->parameters;
    if (parameters.empty() || !written.value.is_text() || !written.value.text().starts_with('$')) return written;
    if (steps > parameters.size()) refuse_written(written, "the parameters refer to themselves");
    const std::string name = written.value.text().substr(1);
    const auto found = parameters.find(name);
    if (found == parameters.end())
      refuse_written(written, fmt::format("unknown parameter {}{}", in_quotes(name), suggest_key(name, parameters)));
    written = found->second;
  }
}

const Declaration* member_of(Family family, const Written& variant) {
  const Value type = substituted(variant["type"]).value;
  for (const Declaration* declaration : family()) {
    if (type.is_text() && declaration->name == type.text()) return declaration;
  }
  return nullptr;
}

// The further results of the node that an include stands for.
std::vector<std::string_view> results_of(const Graph& graph) {
  if (const auto inner = graph.included.find(graph.main); inner != graph.included.end())
    return results_of(*inner->second);
  const Declaration* declaration = member_of(terrain_node_family, graph.root()["nodes"][graph.main]);
  return declaration == nullptr ? std::vector<std::string_view>() : results_of(*declaration);
}

// The name in the flat job of "node", "node.result" or "include.node". Empty if the graph has no such node.
std::optional<std::string> find_reference(const Graph& graph, const std::string& reference, const Written& origin) {
  const Value nodes = graph.job["nodes"];
  if (nodes.has(reference)) return graph.flat_name(reference);
  for (size_t dot = reference.rfind('.'); dot != std::string::npos && dot > 0; dot = reference.rfind('.', dot - 1)) {
    const std::string owner = reference.substr(0, dot);
    if (!nodes.has(owner)) continue;
    if (const auto found = graph.included.find(owner); found != graph.included.end()) {
      const Graph& inner = *found->second;
      const std::string rest = reference.substr(dot + 1);
      if (auto name = find_reference(inner, rest, origin)) return name;
      if (std::ranges::count(results_of(inner), rest) == 0) {
        refuse_written(origin, fmt::format("{} has no node {}{}", inner.label, in_quotes(rest),
                                           suggest_key(rest, inner.job["nodes"].entries())));
      }
    }
    return graph.flat_name(owner) + reference.substr(dot);
  }
  return {};
}

std::string flat_reference(const Written& reference) {
  const std::string& name = reference.value.text();
  if (const auto found = find_reference(*reference.graph, name, reference)) return *found;
  // The first job's own names are checked with the rest of it.
  if (reference.graph->parent == nullptr) return name;
  refuse_written(reference, fmt::format("unknown node {}{}", in_quotes(name),
                                        suggest_key(name, reference.graph->job["nodes"].entries())));
}

// A layer's mask is declared as text, since on other meshes it names an attribute.
bool names_node(const Parameter& parameter, const std::string& text) {
  return parameter.type == Type::kNode || parameter.type == Type::kNumberOrNode || parameter.name == "mask" ||
         (parameter.type == Type::kColorOrNode && !text.starts_with('#'));
}

const Parameter* parameter_of(const Declaration* declaration, std::string_view key) {
  if (declaration == nullptr) return nullptr;
  const auto found = std::ranges::find(declaration->parameters, key, &Parameter::name);
  return found == declaration->parameters.end() ? nullptr : &*found;
}

// The rest of an included job is checked only where it is used.
void check_keys(const Graph& graph) {
  if (!graph.job["nodes"].is_object()) refuse(graph.context, "", R"(a graph needs an object of "nodes")");
  std::vector<std::string_view> known;
  for (const Parameter& parameter : terrain_job_declaration().parameters) known.push_back(parameter.name);
  for (const auto& [key, value] : graph.job.entries()) {
    if (key != "$schema" && std::ranges::count(known, key) == 0)
      refuse_written(graph.root()[key], fmt::format("unknown key {}{}", in_quotes(key), suggest(key, known)));
  }
}

// Its "height", or else the node of its first output.
Written main_of(const Graph& graph) {
  if (graph.job.has("height")) return substituted(graph.root()["height"]);
  const Value outputs = graph.job["outputs"];
  if (!outputs.is_list() || outputs.items().empty()) return {{}, &graph, {}};
  return substituted(Written{outputs.items().front(), &graph, "outputs[0]"}["node"]);
}

}  // namespace

class FlatTerrainJob::Expansion {
 public:
  Expansion(const Value& written, fs::path folder, const CheckContext& first_context,
            const TerrainImportOptions& options)
      : job(written), context(first_context), folder_(std::move(folder)), options_(options) {
    if (!written["nodes"].is_object()) return;
    Graph& first = graphs_.emplace_back(Graph{.job = written, .context = first_context});
    read_parameters(first, {});
    open_includes(first);
    if (graphs_.size() == 1 && first.parameters.empty()) return;

    job =
        flatten_object({written.with("nodes", {}).with("parameters", {}), &first, {}}, &terrain_job_declaration(), {});
    Value nodes = Value::object();
    for (const Graph& graph : graphs_) add_nodes(graph, nodes);
    job = job.with("nodes", nodes);
    context.locate = [this](const std::string& place) { return locate(place); };
  }

  Value job;
  CheckContext context;
  std::map<std::string, Value> paints;

 private:
  static void read_parameters(Graph& graph, const Written& given) {
    const Written declared = graph.root()["parameters"];
    if (!declared.value.is_null() && !declared.value.is_object())
      refuse_written(declared, "expected an object of names and their values");
    for (const auto& [name, value] : declared.value.entries()) graph.parameters[name] = declared[name];
    for (const auto& [name, value] : given.value.entries()) {
      if (!graph.parameters.contains(name)) {
        refuse_written(given[name], fmt::format("{} has no parameter {}{}", graph.label, in_quotes(name),
                                                suggest_key(name, graph.parameters)));
      }
      if (!value.is_null()) graph.parameters[name] = substituted(given[name]);
    }
  }

  void open_includes(Graph& graph) {
    for (const auto& [name, node] : graph.job["nodes"].entries()) {
      const Written written = graph.root()["nodes"][name];
      // Includes count too, or a few small files could ask for endless work.
      if (++node_count_ > NodeGraph::kMaxNodes && graphs_.size() > 1)
        refuse_written(written,
                       fmt::format("with what is included, there are more than {} nodes", NodeGraph::kMaxNodes));
      if (node["type"] == "include") graph.included[name] = &open(written, name);
    }
  }

  const Graph& open(const Written& node, const std::string& name) {
    const Graph& parent = *node.graph;
    Value settled = node.value;
    for (const char* key : {"file", "look", "seed"}) settled = settled.with(key, substituted(node[key]).value);
    settled = check_variant(terrain_node_family, settled, {parent.context.locate}, node.place);

    // Each level scrambles the seeds above it, so that two uses of a graph differ in all their parts.
    constexpr int64_t kSeedStep = 1000003;
    constexpr int64_t kSeedLimit = int64_t{1} << 31;
    Graph& graph = graphs_.emplace_back(
        Graph{.parent = &parent,
              .name = parent.flat_name(name),
              .prefix = parent.prefixed(name),
              .seed = (parent.seed * 31 + settled["seed"].integer() % kSeedLimit * kSeedStep) % kSeedLimit});
    const JsonText& text = settled.has("look") ? read_look(graph, settled["look"].text()) : read_graph(graph, node);
    graph.job = text.root();
    graph.context.locate = [&text, &parent, outer = node.place](const std::string& place) {
      const std::string start = parent.context.locate(outer);
      return start + (start.empty() ? "" : ": ") + text.locate(place);
    };
    check_keys(graph);
    read_parameters(graph, node["with"]);
    const Written main = main_of(graph);
    if (!main.value.is_text() || main.graph != &graph)
      refuse(graph.context, "", R"(a graph needs a "height" that names the node that it gives)");
    graph.main = main.value.text();
    open_includes(graph);
    return graph;
  }

  const JsonText& read_look(Graph& graph, const std::string& look) {
    graph.identity = graph.label = "the look " + in_quotes(look);
    return texts_
        .try_emplace(graph.identity, look + ".json", std::string(look_text(look)), JsonText::RepeatedKeys::kRefused)
        .first->second;
  }

  const JsonText& read_graph(Graph& graph, const Written& node) {
    const Written name = substituted(node["file"]);
    const fs::path folder = folder_ / name.graph->folder;
    const std::optional<fs::path> file = find_file(folder, name.value.text());
    if (!file) refuse_written(name, shown(folder / name.value.text()) + ": there is no such file");
    std::error_code ignored;
    graph.identity = fs::canonical(*file, ignored).string();
    graph.label = shown(file->filename());
    graph.folder = fs::absolute(*file).parent_path();
    std::string loop = graph.label;
    for (const Graph* outer = graph.parent; outer->parent != nullptr; outer = outer->parent) {
      loop.insert(0, outer->label + " includes ");
      if (outer->identity == graph.identity) refuse_written(node, "the graphs form a cycle: " + loop);
    }
    options_.note_file(*file);
    if (const auto known = texts_.find(graph.identity); known != texts_.end()) return known->second;
    try {
      return texts_.try_emplace(graph.identity, *file, as_utf8(read_file(*file)), JsonText::RepeatedKeys::kRefused)
          .first->second;
    } catch (const InputError& error) {
      refuse_written(node, error.what());
    }
  }

  void add_nodes(const Graph& graph, Value& nodes) {
    const auto add = [&](const std::string& name, const Written& origin, const Value& node) {
      if (nodes.has(name)) refuse_written(origin, fmt::format("another node is also named {}", in_quotes(name)));
      origins_[place_of("nodes", name)] = origin;
      nodes = nodes.with(name, node);
    };
    for (const auto& [name, node] : graph.job["nodes"].entries()) {
      if (graph.included.contains(name)) continue;
      Written written = graph.root()["nodes"][name];
      if (node.is_text()) written.value = Value::object({{"type", node}});
      const Declaration* declaration = member_of(terrain_node_family, written);
      Value flat = written.value.is_object()
                       ? flatten_object(written, declaration, place_of("nodes", graph.flat_name(name)))
                       : node;
      const Value seed = flat.has("seed") ? flat["seed"] : 0;
      if (graph.seed != 0 && parameter_of(declaration, "seed") != nullptr && seed.is_number())
        flat = flat.with("seed", seed.precise_number() + static_cast<double>(graph.seed));
      add(graph.flat_name(name), written, flat);
    }
    if (graph.parent == nullptr) return;
    // A result such as "worn.flow" has no node of its own to take the include's name.
    if (const Written main = main_of(graph); !graph.job["nodes"].has(graph.main))
      add(graph.name, main, Value::object({{"type", "adjust"}, {"input", flat_reference(main)}}));
    Value paint = Value::object();
    for (const char* key : {"color", "layers"}) {
      paint = paint.with(key, flatten(graph.root()[key], parameter_of(&terrain_job_declaration(), key),
                                      place_of(graph.prefix + "/", key)));
    }
    check_object(terrain_job_declaration(), paint.with("nodes", Value::object()), graph.context);
    if (!paint.entries().empty()) paints.emplace(graph.name, paint);
  }

  Value flatten_object(const Written& written, const Declaration* declaration, const std::string& place) {
    Value flat = Value::object();
    for (const auto& [key, value] : written.value.entries())
      flat = flat.with(key, flatten(written[key], parameter_of(declaration, key), place_of(place, key)));
    return flat;
  }

  // What is not declared, or has the wrong type, is left for the job's check to refuse.
  Value flatten(const Written& original, const Parameter* parameter, const std::string& place) {
    const Written written = substituted(original);
    if (written.place != original.place || written.graph != original.graph) origins_[place] = written;
    // A parameter's own value may hold others, and so could grow without end.
    if (place.size() > kLongestPlace || ++value_count_ > kMostValues)
      refuse_written(original, "the parameters refer to themselves, or grow too large");
    const Value& value = written.value;
    if (value.is_object()) {
      if (parameter == nullptr) return flatten_object(written, nullptr, place);
      return flatten_object(
          written, parameter->family != nullptr ? member_of(parameter->family, written) : parameter->object, place);
    }
    if (value.is_list()) {
      std::vector<Value> items;
      for (const Value& item : value.items()) {
        items.push_back(flatten({item, written.graph, place_of(written.place, items.size())}, parameter,
                                place_of(place, items.size())));
      }
      return Value::list(items);
    }
    if (!value.is_text() || parameter == nullptr) return value;
    if (names_node(*parameter, value.text())) return flat_reference(written);
    const bool is_path = parameter->type == Type::kFile || parameter->type == Type::kImage;
    return is_path ? (written.graph->folder / value.text()).string() : value;
  }

  std::string locate(const std::string& place) const {
    // A place sorts after those that hold it.
    for (auto origin = origins_.upper_bound(place); origin != origins_.begin();) {
      const auto& [start, written] = *--origin;
      if (is_within(place, start)) return written.graph->context.locate(written.place + place.substr(start.size()));
    }
    return graphs_.front().context.locate(place);
  }

  static constexpr size_t kLongestPlace = 4096;
  static constexpr int kMostValues = 1 << 21;

  fs::path folder_;
  const TerrainImportOptions& options_;
  // Each comes after the one that includes it.
  std::deque<Graph> graphs_;
  std::map<std::string, JsonText> texts_;
  // By their places in the flat job.
  std::map<std::string, Written> origins_;
  int node_count_ = 0;
  int value_count_ = 0;
};

FlatTerrainJob::FlatTerrainJob(const Value& written, const std::filesystem::path& folder, const CheckContext& context,
                               const TerrainImportOptions& options)
    : expansion_(std::make_unique<Expansion>(written, folder, context, options)) {}

FlatTerrainJob::~FlatTerrainJob() = default;

const Value& FlatTerrainJob::job() const { return expansion_->job; }

const CheckContext& FlatTerrainJob::context() const { return expansion_->context; }

Value FlatTerrainJob::paint_of(const std::string& node) const {
  const auto found = expansion_->paints.find(node);
  return found == expansion_->paints.end() ? Value() : found->second;
}

}  // namespace kiln
