#include "editor/thumbnails.h"

#include "editor/node_sampler.h"
#include "shaders/support/scatter_point.h"

namespace kiln {
namespace {

constexpr int kSide = 97;
constexpr size_t kKeyLetters = 16;
constexpr std::chrono::milliseconds kBatchTime{60};
// More points than this take longer than a thumbnail is worth.
constexpr double kMostSites = 4e6;

// The nearest sample of a grid of another size.
Image resized(const Image& image, Size size) {
  const Size from = image.rect().size();
  if (from == size) return image;
  Image small(Rect::of(size), image.channels());
  for (int channel = 0; channel < image.channels(); ++channel) {
    for (int y = 0; y < size.height; ++y) {
      for (int x = 0; x < size.width; ++x) {
        small.at(channel, x, y) =
            image.at(channel, x * (from.width - 1) / (size.width - 1), y * (from.height - 1) / (size.height - 1));
      }
    }
  }
  return small;
}

// How many points lie nearest to each sample.
Image density(const Image& list, const MapGrid& grid) {
  Image counts(Rect::of(grid.size), 1);
  const glm::dvec2 last(grid.size.width - 1, grid.size.height - 1);
  for_each_in_list<ScatterPoint>(list, [&](const ScatterPoint& point) {
    const glm::dvec2 share = glm::dvec2(point.position.x, point.position.z) / grid.extent + 0.5;
    const glm::ivec2 sample(glm::round(glm::clamp(share, 0.0, 1.0) * last));
    ++counts.at(0, sample.x, sample.y);
  });
  return counts;
}

bool is_too_dense(const GraphNode& node, const MapGrid& grid) {
  return node.signal == Signal::kPoints &&
         grid.extent.x * grid.extent.y > kMostSites * std::pow(node.parameters["spacing"].precise_number(), 2);
}

}  // namespace

void send_thumbnails(const EditedJob& job, const PreviewRequest& request, const PreviewEngine& engine,
                     const Packet::Sink& sink, const std::stop_token& stop) {
  const TerrainBake& bake = job.bake.value();
  std::vector<NodePort> ports;
  for (const int index : bake.graph.order()) {
    const GraphNode& node = bake.graph[{index}];
    if (job.written["nodes"].has(node.name) && !is_too_dense(node, bake.grid)) ports.push_back({index});
  }
  NodeSampler small(job, engine, {reduced_size(bake.grid, kSide)}, ports, stop);
  NodeSampler large(job, engine, {reduced_size(bake.grid, request.size)}, ports, stop);

  Packet packet;
  std::vector<Value> batch;
  Clock::time_point due = Clock::now() + kBatchTime;
  const auto flush = [&] {
    std::exchange(packet, {})
        .send(sink, "thumbnails",
              Value::object({{"size", pair_of(small.grid().size)}, {"nodes", Value::list(std::exchange(batch, {}))}}));
    due = Clock::now() + kBatchTime;
  };
  const auto add = [&](NodePort port, NodeSampler& sampler) {
    const GraphNode& node = bake.graph[port];
    const std::string key = sampler.name(port).hex().substr(0, kKeyLetters);
    if (request.thumbnails[node.name] == key) return;
    const Image values = sampler.read(port);
    const Image map =
        node.signal == Signal::kPoints ? density(values, small.grid()) : resized(values, small.grid().size);
    batch.push_back(Value::object({{"node", node.name}, {"key", key}, {"values", packet.add(map)}}));
  };
  for (const NodePort port : ports) {
    try {
      try {
        add(port, small);
      } catch (const NodeError&) {
        // A road may need too deep a cut on so coarse a grid alone.
        add(port, large);
      }
    } catch (const NodeError& error) {
      Packet().send(sink, "fault", error.fault().to_value());
    }
    if (!batch.empty() && Clock::now() > due) flush();
  }
  flush();
}

}  // namespace kiln
