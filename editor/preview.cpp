#include "editor/preview.h"

#include <algorithm>
#include <ranges>

#include "editor/node_sampler.h"
#include "editor/shown_terrain.h"
#include "editor/thumbnails.h"
#include "shaders/support/scatter_point.h"
#include "shaders/terrain/support/polyline.h"

namespace kiln {
namespace {

using namespace std::chrono_literals;
using Quality = GraphPlanner::Quality;

constexpr int kCoarseSide = 129;
constexpr int kLargestSide = 2049;
// How long a grid may take before a coarser one is sent ahead of it.
constexpr Clock::duration kFinePatience = 70ms;
constexpr Clock::duration kCoarsePatience = 30ms;
// Of each scatter node. Past these, points are thinned, and past the sites they are shown only in a closer view.
constexpr size_t kMostPoints = 60'000;
constexpr double kMostSites = 2e7;
// Masks stay within this, and so does noise that has not been given a height.
constexpr float kLargestMask = 2;

constexpr std::array kWindowParameters{
    Parameter{.name = "start", .type = Type::kSize, .required = true, .range = {0, kMaxTerrainSide}},
    Parameter{.name = "size", .type = Type::kSize, .required = true, .range = {2, kLargestSide}},
};
constexpr Declaration kWindow{.parameters = kWindowParameters};
constexpr auto kRequestParameters = std::to_array<Parameter>({
    {.name = "selected", .type = Type::kText},
    {.name = "pinned", .type = Type::kText},
    {.name = "is_heights", .type = Type::kBoolean},
    {.name = "size", .type = Type::kInteger, .fallback = "513", .range = {kCoarseSide, kLargestSide}},
    {.name = "window", .type = Type::kObject, .object = &kWindow},
    {.name = "is_first", .type = Type::kBoolean, .fallback = "false"},
    {.name = "thumbnails", .type = Type::kAny},
});

template <class Texts>
Value list_of(const Texts& texts) {
  return Value::list(std::vector<Value>(texts.begin(), texts.end()));
}

Value describe_graph(const EditedJob& job) {
  std::vector<Value> faults;
  faults.reserve(job.faults.size());
  for (const JobFault& fault : job.faults) faults.push_back(fault.to_value());
  Value head = Value::object(
      {{"faults", Value::list(faults)}, {"blocked", list_of(job.blocked)}, {"warnings", list_of(job.warnings)}});
  if (!job.bake) return head;
  const NodeGraph& graph = job.bake->graph;
  // The page knows the rest from the job's text.
  std::vector<Value> included;
  for (const int index : graph.order()) {
    const GraphNode& node = graph[{index}];
    if (job.written["nodes"][node.name]["type"] == node.parameters["type"]) continue;
    included.push_back(Value::list({node.name, node.parameters["type"], static_cast<int>(node.signal)}));
  }
  return head.with("size", job.bake->settings["size"])
      .with("extent", job.bake->settings["extent"])
      .with("ground", job.ground ? Value(reference_to(graph, *job.ground)) : Value())
      .with("included", Value::list(included));
}

// Where a sampler's window lies.
Value describe_window(const NodeSampler& sampler) {
  const Rect& window = sampler.window();
  const MapGrid& grid = sampler.grid();
  return Value::object({{"grid", pair_of(grid.size)},
                        {"start", Value::list({window.x, window.y})},
                        {"size", pair_of(window.size())},
                        {"extent", Value::list({grid.extent.x, grid.extent.y})}});
}

class Preview {
 public:
  Preview(const EditedJob& job, const PreviewRequest& request, const PreviewEngine& engine, const Packet::Sink& sink,
          const std::stop_token& stop)
      : job_(job),
        bake_(job.bake.value()),
        graph_(bake_.graph),
        request_(request),
        engine_(engine),
        sink_(sink),
        stop_(stop),
        selected_(find_port(graph_, request.selected)) {}

  void send() {
    const std::optional<ShownTerrain> view = choose_view();
    if (view && request_.window) {
      send_window(*view);
    } else if (view) {
      send_whole(*view);
    }
    Packet().send(sink_, "shown", Value::object());
    if (!request_.window) send_thumbnails(job_, request_, engine_, sink_, stop_);
  }

 private:
  // Empty if the page should keep its picture.
  std::optional<ShownTerrain> choose_view() {
    std::optional<NodePort> ground = find_port(graph_, request_.pinned);
    if (ground && graph_[*ground].signal != Signal::kNumber) ground.reset();
    const bool is_pinned = ground.has_value();
    if (!is_pinned) ground = job_.ground;
    if (!selected_) {
      const bool is_faulty =
          request_.pinned.is_text() ? !is_pinned : request_.selected.is_text() || job_.has_lost_ground;
      if (is_faulty && !request_.is_first) return {};
      return ShownTerrain(job_, ground ? ground : last_numbers());
    }
    const GraphNode& node = graph_[*selected_];
    if (node.signal == Signal::kPoints) {
      ShownTerrain view(job_, is_pinned ? ground : node.wires.at("input"));
      if (std::ranges::count(view.scatters, *selected_) == 0) view.scatters.push_back(*selected_);
      return view;
    }
    if (is_heights(*selected_)) return ShownTerrain(job_, is_pinned ? ground : selected_);
    overlay_ = selected_;
    return ShownTerrain(job_, ground ? ground : heights_under(*selected_));
  }

  std::optional<NodePort> last_numbers() const {
    for (const int index : graph_.order() | std::views::reverse) {
      const GraphNode& node = graph_[{index}];
      if (node.signal == Signal::kNumber && job_.written["nodes"].has(node.name)) return NodePort{index};
    }
    return {};
  }

  std::optional<NodePort> input_of(NodePort port) const {
    if (port.result != 0) return NodePort{port.node};
    const auto& wires = graph_[port].wires;
    const auto input = wires.contains("input") ? wires.find("input") : wires.find("a");
    return input == wires.end() ? std::nullopt : std::optional(input->second);
  }

  std::optional<NodePort> heights_under(NodePort port) const {
    std::optional<NodePort> under = input_of(port);
    while (under && !looks_like_heights(*under)) under = input_of(*under);
    return under;
  }

  bool is_heights(NodePort port) const {
    return graph_[port].signal == Signal::kNumber &&
           (request_.is_heights ? *request_.is_heights : looks_like_heights(port));
  }

  // No declaration can tell heights from a mask, since most nodes make either.
  bool looks_like_heights(NodePort port) const try {
    const GraphNode& node = graph_[port];
    if (port == job_.ground) return true;
    if (node.signal != Signal::kNumber || port.result != 0 || node.type->reads == Reads::kNeighbours) return false;
    if (node.type->has_lines || !node.type->extra_results.empty()) return true;
    const Size size = reduced_size(bake_.grid, kCoarseSide);
    const Image values = NodeSampler(job_, engine_, {size, {}, Quality::kDraft}, {port}, stop_).read(port);
    for (int y = 0; y < size.height; ++y) {
      const std::span row(values.cell(0, 0, y), size.width);
      if (std::ranges::any_of(row, [](float value) { return std::abs(value) > kLargestMask; })) return true;
    }
    return false;
  } catch (const NodeError&) {
    return true;
  }

  std::vector<NodePort> urgent(const ShownTerrain& view) const {
    std::vector<NodePort> ports;
    if (view.ground) ports.push_back(*view.ground);
    if (overlay_) ports.push_back(*overlay_);
    return ports;
  }

  std::vector<NodePort> wanted(const ShownTerrain& view) const {
    std::vector<NodePort> ports = view.paint();
    std::ranges::copy(urgent(view), std::back_inserter(ports));
    std::ranges::copy(view.scatters, std::back_inserter(ports));
    return ports;
  }

  void send_whole(const ShownTerrain& view) {
    NodeSampler fine(job_, engine_, {reduced_size(bake_.grid, request_.size)}, wanted(view), stop_);
    if (!reporting([&] {
          if (!fine.compute(urgent(view), Clock::now() + kFinePatience)) send_coarse(view);
        })) {
      return;
    }
    send_all(view, fine);
  }

  void send_window(const ShownTerrain& view) {
    const Rect window = request_.window.value().intersection(Rect::of(bake_.grid.size));
    if (window.width < 2 || window.height < 2) return;
    NodeSampler full(job_, engine_, {bake_.grid.size, window}, wanted(view), stop_);
    bool has_room = true;
    for (const NodePort port : wanted(view)) reporting([&] { has_room = has_room && full.has_room_for({port}); });
    if (has_room) {
      send_all(view, full);
    } else {
      Packet().send(sink_, "too_large", Value::object());
    }
  }

  // Erosion takes as long on a coarse grid as on a fine one, so if it has to run, only a draft of it will do.
  void send_coarse(const ShownTerrain& view) try {
    for (const Quality quality : {Quality::kExact, Quality::kDraft}) {
      NodeSampler coarse(job_, engine_, {reduced_size(bake_.grid, kCoarseSide), {}, quality}, wanted(view), stop_);
      const auto deadline = quality == Quality::kExact ? Clock::now() + kCoarsePatience : Clock::time_point::max();
      if (!coarse.compute(urgent(view), deadline)) continue;
      send_ground(view, coarse, /*is_coarse=*/true);
      if (coarse.compute(view.paint(), Clock::now() + kCoarsePatience)) send_paint(view, coarse);
      return;
    }
  } catch (const NodeError&) {  // NOLINT(bugprone-empty-catch): a road may fail only here. The fine grid will tell.
  }

  void send_all(const ShownTerrain& view, NodeSampler& sampler) {
    if (!reporting([&] { send_ground(view, sampler, /*is_coarse=*/false); })) return;
    reporting([&] { send_paint(view, sampler); });
    if (selected_ && graph_[*selected_].type->has_lines && !request_.window)
      reporting([&] { send_lines(selected_->node, sampler); });
    for (const NodePort scatter : view.scatters) reporting([&] { send_points(scatter, sampler); });
  }

  // Returns whether the work succeeded.
  bool reporting(const std::function<void()>& work) try {
    work();
    return true;
  } catch (const NodeError& error) {
    Packet().send(sink_, "fault", error.fault().to_value());
    return false;
  }

  void send_ground(const ShownTerrain& view, NodeSampler& sampler, bool is_coarse) {
    sampler.compute(urgent(view));
    Packet packet;
    std::vector<Value> scatters;
    scatters.reserve(view.scatters.size());
    for (const NodePort scatter : view.scatters) scatters.emplace_back(graph_[scatter].name);
    Value head = describe_window(sampler)
                     .with("coarse", is_coarse)
                     .with("scatters", Value::list(scatters))
                     .with("node", view.ground ? Value(reference_to(graph_, *view.ground)) : Value())
                     .with("heights", packet.add(heights(view, sampler)));
    if (overlay_)
      head = head.with("overlay", packet.add(sampler.read(*overlay_))).with("overlay_node", request_.selected);
    packet.send(sink_, "ground", head);
  }

  static Image heights(const ShownTerrain& view, NodeSampler& sampler) {
    return view.ground ? sampler.read(*view.ground) : Image(sampler.window(), 1);
  }

  void send_paint(const ShownTerrain& view, NodeSampler& sampler) {
    sampler.compute(view.paint());
    Packet packet;
    Value head = describe_window(sampler).with("sea_level", view.sea_level ? Value(*view.sea_level) : Value());
    if (view.color) head = head.with("color", packet.add(sampler.read(*view.color)));
    if (!view.waters.empty()) head = head.with("depth", packet.add(water_depth(view, sampler)));
    std::vector<NodePort> ports;
    std::vector<Value> masks;
    std::vector<Value> layers;
    for (const auto& [layer, mask] : view.layers) {
      if (mask && std::ranges::count(ports, *mask) == 0) {
        ports.push_back(*mask);
        masks.push_back(packet.add(sampler.read(*mask)));
      }
      layers.push_back(layer.with("mask", mask ? Value(std::ranges::find(ports, *mask) - ports.begin()) : Value()));
    }
    packet.send(sink_, "paint", head.with("layers", Value::list(layers)).with("masks", Value::list(masks)));
  }

  // Later nodes may have changed the ground, as a road does where it crosses a river.
  static Image water_depth(const ShownTerrain& view, NodeSampler& sampler) {
    const Rect& window = sampler.window();
    const Image ground = heights(view, sampler);
    Image deepest(window, 1);
    for (const auto& [surface_port, depth_port] : view.waters) {
      const Image surface = sampler.read(surface_port);
      const Image depth = sampler.read(depth_port);
      for (int y = window.y; y < window.bottom(); ++y) {
        for (int x = window.x; x < window.right(); ++x) {
          const float over_ground = depth.at(0, x, y) > 0 ? surface.at(0, x, y) - ground.at(0, x, y) : 0;
          deepest.at(0, x, y) = std::max(deepest.at(0, x, y), over_ground);
        }
      }
    }
    return deepest;
  }

  void send_lines(int node, NodeSampler& sampler) {
    std::vector<float> stations;
    for_each_in_list<LinePoint>(sampler.read({node, kLinesResult}), [&](const LinePoint& point) {
      stations.insert(stations.end(), {point.line, point.x, point.y, point.z});
    });
    Packet packet;
    packet.send(sink_, "lines", Value::object({{"node", graph_[{node}].name}, {"stations", packet.add(stations)}}));
  }

  void send_points(NodePort scatter, NodeSampler& sampler) {
    const Value& given = graph_[scatter].parameters;
    const Rect& window = sampler.window();
    const glm::dvec2 cell = sampler.grid().spacing();
    const glm::dvec2 first = glm::dvec2(window.x, window.y) * cell - bake_.grid.extent / 2.0;
    const glm::dvec2 span = glm::dvec2(window.width - 1, window.height - 1) * cell;
    const bool is_too_dense = span.x * span.y > kMostSites * std::pow(given["spacing"].precise_number(), 2);
    std::vector<ScatterPoint> points;
    if (!is_too_dense) points = unpack_list<ScatterPoint>(sampler.read(scatter));
    std::erase_if(points, [&](const ScatterPoint& point) {
      const glm::dvec2 place = glm::dvec2(point.position.x, point.position.z) - first;
      return place.x < 0 || place.y < 0 || place.x > span.x || place.y > span.y;
    });
    // Its yaw and its scale are the user's to choose, but a point's variant is always random.
    const size_t kinds = ScatterPoint::kVariants;
    const size_t kept = std::clamp<size_t>(kinds * kMostPoints / std::max<size_t>(points.size(), 1), 1, kinds);
    std::vector<float> records;
    for (const ScatterPoint& point : points) {
      if (point.variant(kinds) < kept)
        records.insert(records.end(), {point.position.x, point.position.z, point.scale, point.yaw()});
    }
    Packet packet;
    packet.send(sink_, "points",
                Value::object({{"node", graph_[scatter].name},
                               {"model", given.has("file") ? Value() : given["model"]},
                               {"tint", given["tint"]},
                               {"count", is_too_dense ? Value() : Value(std::ssize(points))},
                               {"share", static_cast<double>(kept) / kinds},
                               {"points", packet.add(records)}}));
  }

  const EditedJob& job_;
  const TerrainBake& bake_;
  const NodeGraph& graph_;
  const PreviewRequest& request_;
  const PreviewEngine& engine_;
  const Packet::Sink& sink_;
  const std::stop_token& stop_;
  std::optional<NodePort> selected_;
  std::optional<NodePort> overlay_;
};

}  // namespace

PreviewRequest PreviewRequest::read(const Value& asked) {
  const Value given = check_object({.parameters = kRequestParameters}, asked);
  PreviewRequest request{.selected = given["selected"],
                         .pinned = given["pinned"],
                         .size = static_cast<int>(given["size"].integer()),
                         .is_first = given["is_first"].boolean(),
                         .thumbnails = given["thumbnails"]};
  if (given.has("is_heights")) request.is_heights = given["is_heights"].boolean();
  if (given.has("window")) {
    const Size start = size_of_pair(given["window"]["start"]);
    const Size size = size_of_pair(given["window"]["size"]);
    request.window = Rect{start.width, start.height, size.width, size.height};
  }
  return request;
}

void send_preview(const EditedJob& job, const PreviewRequest& request, const PreviewEngine& engine,
                  const Packet::Sink& sink, const std::stop_token& stop) {
  Packet().send(sink, "graph", describe_graph(job));
  if (job.bake) Preview(job, request, engine, sink, stop).send();
}

}  // namespace kiln
