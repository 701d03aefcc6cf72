#include "client/compositing.h"

#include <utility>

#include "core/read_file.h"
#include "import/blend/blender_process.h"
#include "picture/bands.h"
#include "picture/passes.h"
#include "scene/stored.h"
#include "storage/files.h"

namespace kiln {
namespace {

// A picture in memory, in bands that a Raster can read.
class HeldPicture : private BlobSource {
 public:
  // `planes` has the rows of R, G, B and A in turn.
  HeldPicture(Size size, std::string_view planes) : raster_{.tiling = {size, {size.width, kBandRows}}, .blobs = this} {
    const size_t row_bytes = size.width * sizeof(float);
    if (planes.size() != row_bytes * size.height * Passes::kPictureChannels)
      throw Error("Blender's compositor gave a picture of the wrong size");
    for (int index = 0; index < raster_.tiling.count(); ++index) {
      Image band(raster_.tiling.rect(index), Passes::kPictureChannels);
      for (int channel = 0; channel < band.channels(); ++channel) {
        for (int y = band.rect().y; y < band.rect().bottom(); ++y)
          planes.copy(reinterpret_cast<char*>(band.cell(channel, 0, y)), row_bytes,
                      (channel * size.height + y) * row_bytes);
      }
      const Blob blob = std::make_shared<const std::string>(band.encode());
      bands_[raster_.tiles.emplace_back(Hash::of(*blob))] = blob;
    }
  }
  HeldPicture(const HeldPicture&) = delete;
  HeldPicture& operator=(const HeldPicture&) = delete;

  const Raster& raster() const { return raster_; }

 private:
  Blob get(const Hash& name) override { return bands_.at(name); }

  Raster raster_;
  std::map<Hash, Blob> bands_;
};

class CompositingDelivery : public Delivery {
 public:
  CompositingDelivery(std::unique_ptr<Delivery> files, const Value& settings, std::string compositor,
                      std::stop_token stop)
      : files_(std::move(files)),
        passes_(read_render_settings(settings).passes),
        compositor_(std::move(compositor)),
        stop_(std::move(stop)) {}

  WorkDate date_as_newest() override { return files_->date_as_newest(); }
  void resume() override { files_->resume(); }

  void receive(const OutputId& output, const Raster& raster) override {
    if (output.kind != OutputKind::kPicture) files_->receive(output, raster);
    if (!passes_.reads(output.kind)) return;
    Frame& frame = frames_[output.frame];
    frame.parts[output.kind] = raster;
    if (!passes_.is_complete(frame.parts)) return;
    if (!frame.result) frame.result = reading("the compositor", [&] { return composite(output.frame, frame.parts); });
    files_->receive({OutputKind::kPicture, output.frame}, frame.result->raster());
  }

  std::vector<OutputId> take_finished() override {
    std::vector<OutputId> finished = files_->take_finished();
    for (const OutputId& output : finished) {
      if (output.kind == OutputKind::kPicture) frames_.erase(output.frame);
    }
    return finished;
  }

  std::vector<std::filesystem::path> finish() override { return files_->finish(); }
  std::vector<std::filesystem::path> kept() const override { return files_->kept(); }

 private:
  struct Frame {
    FrameParts parts;
    std::unique_ptr<HeldPicture> result;
  };

  // The files' names are those that blender/kiln/compositor_service.py expects.
  std::unique_ptr<HeldPicture> composite(int64_t number, const FrameParts& parts) {
    const Raster& picture = parts.at(OutputKind::kPicture);
    const std::string layers = passes_.join(picture.read(Rect::of(picture.size())), parts).encode();
    if (!blender_) {
      blender_.emplace(Value::object({{"module", "compositor_service"}}), stop_);
      write_private_file(blender_->folder() / "compositor.blend", std::exchange(compositor_, {}), Durability::kCache);
    }
    write_private_file(blender_->folder() / "layers", EncodedImage(layers).cells, Durability::kCache);
    blender_->send(Value::object(
        {{"frame", number}, {"size", to_stored(picture.size())}, {"channels", to_stored(passes_.channel_names())}}));
    blender_->receive();
    return std::make_unique<HeldPicture>(picture.size(), read_file(blender_->folder() / "picture"));
  }

  // Before files_, which reads them.
  std::map<int64_t, Frame> frames_;
  std::unique_ptr<Delivery> files_;
  Passes passes_;
  std::string compositor_;
  std::stop_token stop_;
  std::optional<BlenderProcess> blender_;
};

}  // namespace

std::unique_ptr<Delivery> with_compositor(std::unique_ptr<Delivery> files, const Value& settings,
                                          std::string compositor, const std::stop_token& stop) {
  return std::make_unique<CompositingDelivery>(std::move(files), settings, std::move(compositor), stop);
}

}  // namespace kiln
