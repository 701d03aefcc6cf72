#include "picture/preview.h"

#include <map>
#include <set>

#include "core/error.h"
#include "core/waiting.h"
#include "picture/canvas.h"
#include "picture/forwarding_delivery.h"
#include "picture/held_picture.h"
#include "picture/output_paths.h"
#include "scene/settings.h"

namespace kiln {
namespace {

// A preview is held whole, at 20 bytes a pixel.
constexpr int64_t kMostPixels = int64_t{8192} * 8192;
// After writing it rests this many times as long, so that it costs the render little.
constexpr int kRestFactor = 30;

class Preview : public ForwardingDelivery {
 public:
  Preview(std::unique_ptr<Delivery> files, RenderSettings settings, Destination destination)
      : ForwardingDelivery(std::move(files)), settings_(std::move(settings)), destination_(std::move(destination)) {
    settings_.passes.clear();
    settings_.meter_frames.clear();
    settings_.frames.resize(1);
  }

  WorkDate date_as_newest() override { return destination_.submitted.emplace(ForwardingDelivery::date_as_newest()); }
  bool wants_drafts() const override { return true; }

  void receive_draft(const Draft& draft, const Image& tile) override {
    if (finished_.contains(draft.frame)) return;
    Frame& frame = frames_.try_emplace(draft.frame, settings_.region().size()).first->second;
    frame.canvas.paint_colors(tile, draft.window, draft.samples);
    frame.has_news = true;
  }

  void receive_tile(const OutputId& output, const std::function<Blob()>& load) override {
    if (output.kind == OutputKind::kPicture && frames_.contains(output.frame))
      receive_draft({output.frame, Canvas::kFinal, Rect::of(settings_.region().size())}, Image::decode(*load()));
  }

  void show_drafts() override {
    const Clock::time_point began = Clock::now();
    for (auto& [number, frame] : frames_) {
      if (!frame.has_news || (frame.is_written && began < rested_)) continue;
      // One that has holes is worse than none.
      if (const int samples = frame.canvas.lowest_rank(); samples != Canvas::kUnpainted && samples != Canvas::kFinal) {
        write(number, frame.canvas, samples);
        frame.is_written = true;
        rested_ = Clock::now() + kRestFactor * (Clock::now() - began);
      }
      frame.has_news = false;
    }
  }

  void receive(const OutputId& output, const Raster& raster) override {
    note_finished(output);
    ForwardingDelivery::receive(output, raster);
  }

  std::vector<OutputId> take_finished() override {
    std::vector<OutputId> outputs = ForwardingDelivery::take_finished();
    for (const OutputId& output : outputs) note_finished(output);
    return outputs;
  }

 private:
  struct Frame {
    explicit Frame(Size size) : canvas(size) {}

    Canvas canvas;
    bool has_news = false;
    bool is_written = false;
  };

  void note_finished(const OutputId& output) {
    if (output.kind != OutputKind::kPicture) return;
    finished_.insert(output.frame);
    frames_.erase(output.frame);
  }

  // Its settings are not the job's, so a job that resumes never takes it for a finished frame.
  void write(int64_t number, const Canvas& canvas, int samples) {
    settings_.frames[0].number = static_cast<int>(number);
    settings_.samples = std::max(samples, 1);
    settings_.preview = false;
    const HeldPicture picture(canvas.image());
    const std::unique_ptr<Delivery> files = open_delivery(stored_settings(settings_), destination_);
    files->receive({OutputKind::kPicture, number}, picture.raster());
    files->finish();
  }

  RenderSettings settings_;
  Destination destination_;
  std::map<int64_t, Frame> frames_;
  std::set<int64_t> finished_;
  Clock::time_point rested_;
};

}  // namespace

std::unique_ptr<Delivery> with_preview(std::unique_ptr<Delivery> files, const Value& settings,
                                       const Destination& destination) {
  if (settings["preview"] != true) return files;
  RenderSettings render = read_render_settings(settings);
  if (render.region().size().area() > kMostPixels)
    throw InputError("preview: a picture of over {} million pixels cannot have one", kMostPixels / 1'000'000);
  const std::array<int64_t, 1> first{render.frames.at(0).number};
  Destination stills = destination;
  stills.paths.clear();
  for (const OutputPath& output : choose_output_paths(destination, first, render.animated)) {
    if (!output.is_video()) stills.paths.push_back(output.pattern);
  }
  if (stills.paths.empty()) return files;
  return std::make_unique<Preview>(std::move(files), std::move(render), std::move(stills));
}

}  // namespace kiln
