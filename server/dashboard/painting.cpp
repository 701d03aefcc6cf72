#include "server/dashboard/painting.h"

#include <algorithm>
#include <ctime>

#include "core/farm_errors.h"
#include "picture/metering.h"
#include "wire/messages.h"

namespace kiln {
namespace {

using Layer = Canvas::Layer;

constexpr int kPictureSide = 2048;
// While tiles are landing, the picture is developed, sent and decoded again and again.
constexpr int kUnfinishedSide = 1280;
constexpr int kThumbnailSide = 320;
// The longest that one request reads tiles, so that a huge picture does not keep the others waiting.
constexpr std::chrono::milliseconds kTurn{200};
// After developing an unfinished picture it rests this many times as long, however many browsers ask.
constexpr int kRestFactor = 100;
constexpr std::chrono::seconds kLongestRest{3};
// More than any frame's exposure depends on.
constexpr size_t kNearestMeters = 64;
// Exposure is measured on the finished frame itself up to this size, and on the canvas beyond it.
constexpr int64_t kMostMeasuredPixels = int64_t{4096} * 4096;

class Blobs : public BlobSource {
 public:
  explicit Blobs(std::function<Blob(const Hash&)> find) : find_(std::move(find)) {}

  Blob get(const Hash& name) override {
    if (Blob blob = find_(name)) return blob;
    throw MissingBlob(name);
  }

 private:
  std::function<Blob(const Hash&)> find_;
};

// Unlike the time that passes, it does not grow when workers share the machine.
Clock::duration thread_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

Size canvas_size(Size grid, int longest_side) {
  const int factor = ceil_divide(std::max(grid.width, grid.height), longest_side);
  return {ceil_divide(grid.width, factor), ceil_divide(grid.height, factor)};
}

Raster raster_of(const v1::TileSheet& sheet, BlobSource& blobs) {
  return {from_message(sheet.tiling()), unpack(sheet.blobs()), &blobs};
}

}  // namespace

Painting::Painting(Coordinator& coordinator, PictureKey key, Look look)
    : coordinator_(coordinator), key_(key), look_(std::move(look)) {
  const v1::JobOutline outline = coordinator_.outline(key.job);
  if (key.view < 0 || key.view >= outline.views_size()) throw InputError("job {} has no such picture", key.job);
  view_ = outline.views(key.view);
  for (const auto& [frame, stage] : outline.meters()) meters_.emplace_back(frame, stage);
  std::ranges::sort(meters_, {}, [&](const auto& meter) { return std::abs(meter.first - view_.frame()); });
  meters_.resize(std::min(meters_.size(), kNearestMeters));
  meters_.shrink_to_fit();
}

int64_t Painting::bytes() const {
  constexpr int64_t kOverhead = 4096;
  return kOverhead + std::ssize(jpeg_) + (canvas_ ? canvas_->bytes() : 0);
}

bool Painting::catch_up() {
  if (is_whole_) return true;
  if (Clock::now() < rested_) return false;
  const Clock::time_point deadline = Clock::now() + kTurn;
  const v1::TileSheet final_tiles = coordinator_.sheet(key_.job, view_.final_stage());
  fit_canvas(final_tiles);
  bool is_current = paint_layer(final_tiles, Layer::kFinal, deadline);
  const bool has_all = std::ranges::all_of(painted_[Layer::kFinal], std::identity());
  if (is_current && !has_all && view_.draft_stage() != view_.final_stage()) {
    is_current = paint_layer(coordinator_.sheet(key_.job, view_.draft_stage()), Layer::kDraft, deadline);
  }
  // A canvas that is still catching up may show less than the last picture did.
  if ((is_dirty_ && (is_current || jpeg_.empty())) || has_all) {
    is_dirty_ = false;
    const Clock::duration before = thread_time();
    is_whole_ = develop(has_all ? &final_tiles : nullptr) && has_all;
    const Clock::duration rest = std::min<Clock::duration>(kRestFactor * (thread_time() - before), kLongestRest);
    if (is_current) rested_ = Clock::now() + rest;
  }
  if (is_whole_) canvas_.reset();
  return is_current;
}

void Painting::fit_canvas(const v1::TileSheet& final_tiles) {
  const bool is_finished = std::ranges::count(unpack(final_tiles.blobs()), Hash()) == 0;
  const int side = is_finished ? kPictureSide : kUnfinishedSide;
  const Size size = canvas_size(from_message(final_tiles.tiling()).grid, key_.is_thumbnail ? kThumbnailSide : side);
  if (canvas_ && canvas_->image().rect().size() == size) return;
  canvas_.emplace(size);
  painted_.clear();
}

bool Painting::paint_layer(const v1::TileSheet& sheet, Layer layer, Clock::time_point deadline) {
  const Tiling tiling = from_message(sheet.tiling());
  const std::vector<Hash> names = unpack(sheet.blobs());
  std::vector<bool>& painted = painted_[layer];
  painted.resize(names.size());
  bool has_begun = false;
  for (int index = 0; index < std::ssize(names); ++index) {
    if (painted[index] || names[index] == Hash()) continue;
    if (has_begun && Clock::now() > deadline) return false;
    // A job that has been fetched may have had its tiles evicted.
    const Blob blob = coordinator_.find_blob(names[index]);
    if (!blob) continue;
    const Image tile = Image::decode(*blob);
    if (tile.rect() != tiling.rect(index)) throw Error("a tile of job {} is not where it should be", key_.job);
    if (layer == Layer::kDraft && view_.draft_is_heights()) {
      canvas_->paint_relief(tile, tiling.grid, look_.extent);
    } else {
      canvas_->paint_colors(tile, tiling.grid, layer);
    }
    painted[index] = true;
    is_dirty_ = has_begun = true;
  }
  return true;
}

bool Painting::develop(const v1::TileSheet* whole_frame) {
  Blobs stored([&](const Hash& name) { return coordinator_.find_blob(name); });
  // Only a tone map that adapts reads the frame.
  Blob encoded;
  std::once_flag once;
  Blobs drawn([&](const Hash&) {
    std::call_once(once, [&] { encoded = std::make_shared<const std::string>(canvas_->image().encode()); });
    return encoded;
  });
  const Size size = canvas_->image().rect().size();
  const Raster canvas{{size, size}, {Hash()}, &drawn};
  try {
    Metering metering(look_.metering);
    for (const auto& [frame, stage] : meters_) {
      if (metering.is_ready(view_.frame())) break;
      metering.receive(frame, raster_of(coordinator_.sheet(key_.job, stage), stored));
    }
    const bool use_frame =
        whole_frame != nullptr && from_message(whole_frame->tiling()).grid.area() <= kMostMeasuredPixels;
    jpeg_ = canvas_->to_jpeg(metering.prepare(view_.frame(), use_frame ? raster_of(*whole_frame, stored) : canvas));
    return true;
  } catch (const MissingBlob&) {
    Metering alone(MeteringSettings{look_.metering.tone_map});
    jpeg_ = canvas_->to_jpeg(alone.prepare(view_.frame(), canvas));
    return false;
  }
}

}  // namespace kiln
