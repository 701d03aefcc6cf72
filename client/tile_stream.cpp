#include "client/tile_stream.h"

#include <utility>

#include "core/error.h"
#include "picture/canvas.h"
#include "picture/passes.h"

namespace kiln {
namespace {

class TileStream : public Delivery {
 public:
  TileStream(const Value& settings, ByteSink write) : write_(std::move(write)) {
    if (kind_of(settings) == JobKind::kRender) {
      const RenderSettings render = read_render_settings(settings);
      channels_ = Passes(render).channels();
      size_ = render.region().size();
    }
    // The picture before it is denoised.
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
    send(output.frame, tile.rect, names, pixels);
  }

  bool wants_drafts() const override { return size_.area() > 0; }

  void receive_draft(const Draft& draft, const Image& tile) override {
    if (received_.contains(draft.frame)) return;
    Canvas& canvas = drafts_.try_emplace(draft.frame, size_).first->second;
    const Rect changed = canvas.paint_colors(tile, draft.window, draft.samples);
    if (changed.empty()) return;
    Image part(changed, Passes::kPictureChannels);
    part.paste(canvas.image());
    send(draft.frame, changed, {"rough.R", "rough.G", "rough.B", "rough.A"}, EncodedImage(part.encode()).cells);
  }

  void receive(const OutputId& output, const Raster&) override {
    finished_.push_back(output);
    if (output.kind != OutputKind::kPicture) return;
    received_.insert(output.frame);
    drafts_.erase(output.frame);
  }

  std::vector<OutputId> take_finished() override { return std::exchange(finished_, {}); }
  std::vector<std::filesystem::path> finish() override { return {}; }

 private:
  void send(int64_t frame, const Rect& rect, const std::vector<Value>& names, std::string_view pixels) const {
    const Value header = Value::object({{"frame", frame},
                                        {"position", Value::list({rect.x, rect.y})},
                                        {"size", Value::list({rect.width, rect.height})},
                                        {"channels", Value::list(names)}});
    write_(header.dump() + '\n');
    write_(pixels);
  }

  const ByteSink write_;
  std::vector<Passes::Channel> channels_ = Passes().channels();
  // Of a render.
  Size size_;
  std::map<int64_t, Canvas> drafts_;
  std::set<int64_t> received_;
  std::vector<OutputId> finished_;
};

}  // namespace

std::unique_ptr<Delivery> open_tile_stream(const Value& settings, ByteSink write) {
  return std::make_unique<TileStream>(settings, std::move(write));
}

}  // namespace kiln
