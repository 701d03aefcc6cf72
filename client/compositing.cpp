#include "client/compositing.h"

#include <utility>

#include "core/read_file.h"
#include "import/blend/blender_process.h"
#include "picture/forwarding_delivery.h"
#include "picture/held_picture.h"
#include "picture/passes.h"
#include "scene/stored.h"
#include "storage/files.h"

namespace kiln {
namespace {

// `planes` has the rows of R, G, B and A in turn.
Image picture_of(Size size, std::string_view planes) {
  const size_t row_bytes = size.width * sizeof(float);
  if (planes.size() != row_bytes * size.height * Passes::kPictureChannels)
    throw Error("Blender's compositor gave a picture of the wrong size");
  Image picture(Rect::of(size), Passes::kPictureChannels);
  for (int row = 0; row < picture.channels() * size.height; ++row)
    planes.copy(reinterpret_cast<char*>(picture.cell(row / size.height, 0, row % size.height)), row_bytes,
                row * row_bytes);
  return picture;
}

class CompositingDelivery : public ForwardingDelivery {
 public:
  CompositingDelivery(std::unique_ptr<Delivery> files, const Value& settings, std::string compositor,
                      std::stop_token stop)
      : ForwardingDelivery(std::move(files)),
        passes_(read_render_settings(settings)),
        compositor_(std::move(compositor)),
        stop_(std::move(stop)) {}

  void receive(const OutputId& output, const Raster& raster) override {
    if (output.kind != OutputKind::kPicture) ForwardingDelivery::receive(output, raster);
    if (!passes_.reads(output.kind)) return;
    Frame& frame = frames_[output.frame];
    frame.parts[output.kind] = raster;
    if (!passes_.is_complete(frame.parts)) return;
    if (!frame.result) frame.result = reading("the compositor", [&] { return composite(output.frame, frame.parts); });
    ForwardingDelivery::receive({OutputKind::kPicture, output.frame}, frame.result->raster());
  }

  std::vector<OutputId> take_finished() override {
    std::vector<OutputId> finished = ForwardingDelivery::take_finished();
    for (const OutputId& output : finished) {
      if (output.kind == OutputKind::kPicture) frames_.erase(output.frame);
    }
    return finished;
  }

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
    return std::make_unique<HeldPicture>(picture_of(picture.size(), read_file(blender_->folder() / "picture")));
  }

  std::map<int64_t, Frame> frames_;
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
