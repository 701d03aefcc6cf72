#include "client/tile_stream.h"

#include <utility>

#include "client/console.h"
#include "core/error.h"
#include "picture/passes.h"

namespace kiln {
namespace {

class TileStream : public Delivery {
 public:
  explicit TileStream(const std::vector<RenderPass>& passes) : channels_(Passes(passes).channels()) {
    // These tiles land long before those of a picture that is denoised.
    for (int plane = 0; const char* name : {"noisy.R", "noisy.G", "noisy.B", "noisy.A"})
      channels_.push_back({name, OutputKind::kGuides, plane++});
  }

  void receive_tile(const OutputId& output, const std::function<Blob()>& load) override {
    if (output.kind == OutputKind::kMeter) return;
    const Blob blob = load();
    const EncodedImage tile(*blob);
    const size_t plane_bytes = tile.rect.size().area() * sizeof(float);
    std::vector<Value> names;
    std::string pixels;
    for (const Passes::Channel& channel : channels_) {
      if (channel.output != output.kind) continue;
      if (channel.plane >= tile.channels) throw Error("the farm sent a tile without its {} channel", channel.name);
      names.emplace_back(channel.name);
      pixels += tile.cells.substr(channel.plane * plane_bytes, plane_bytes);
    }
    Console::print_json(Value::object({{"frame", output.frame},
                                       {"position", Value::list({tile.rect.x, tile.rect.y})},
                                       {"size", Value::list({tile.rect.width, tile.rect.height})},
                                       {"channels", Value::list(names)}}));
    Console::print_bytes(pixels);
  }

  void receive(const OutputId& output, const Raster&) override { finished_.push_back(output); }
  std::vector<OutputId> take_finished() override { return std::exchange(finished_, {}); }
  std::vector<std::filesystem::path> finish() override { return {}; }

 private:
  std::vector<Passes::Channel> channels_;
  std::vector<OutputId> finished_;
};

}  // namespace

std::unique_ptr<Delivery> open_tile_stream(const Value& settings) {
  const bool is_render = kind_of(settings) == JobKind::kRender;
  return std::make_unique<TileStream>(is_render ? read_render_settings(settings).passes : std::vector<RenderPass>());
}

}  // namespace kiln
