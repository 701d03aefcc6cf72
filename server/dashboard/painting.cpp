#include "server/dashboard/painting.h"

#include <turbojpeg.h>

#include <algorithm>
#include <ctime>

#include "core/farm_errors.h"
#include "picture/held_picture.h"
#include "picture/metering.h"
#include "wire/messages.h"

namespace kiln {
namespace {

constexpr int kJpegQuality = 90;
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

std::string compress(const std::vector<uint8_t>& rgb, Size size) {
  const std::unique_ptr<void, int (*)(tjhandle)> encoder(tjInitCompress(), tjDestroy);
  unsigned char* bytes = nullptr;
  unsigned long count = 0;
  const bool made = encoder && tjCompress2(encoder.get(), rgb.data(), size.width, 0, size.height, TJPF_RGB, &bytes,
                                           &count, TJSAMP_444, kJpegQuality, 0) == 0;
  const std::unique_ptr<unsigned char, void (*)(unsigned char*)> owned(bytes, tjFree);
  if (!made) throw Error("the picture cannot be encoded: {}", tjGetErrorStr2(encoder.get()));
  return {reinterpret_cast<const char*>(bytes), count};
}

Raster raster_of(const v1::TileSheet& sheet, BlobSource& blobs) {
  return {from_message(sheet.tiling()), unpack(sheet.blobs()), &blobs};
}

}  // namespace

Painting::Painting(Coordinator& coordinator, PictureKey key, Look look)
    : coordinator_(coordinator), key_(key), look_(std::move(look)) {
  find_view();
}

void Painting::find_view() {
  const v1::JobOutline outline = coordinator_.outline(key_.job);
  if (key_.view < 0 || key_.view >= outline.views_size()) throw InputError("job {} has no such picture", key_.job);
  view_ = outline.views(key_.view);
  meters_.clear();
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
  find_view();
  const v1::TileSheet final_tiles = coordinator_.sheet(key_.job, view_.final_stage());
  fit_canvas(final_tiles);
  bool is_current = paint_layer(final_tiles, Canvas::kFinal, deadline);
  const bool has_all = std::ranges::count(painted_[Canvas::kFinal], Hash()) == 0;
  if (is_current && !has_all) is_current = paint_drafts(deadline);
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

// The rough ones come first, since they fill the picture soonest. A stage's number ranks it.
bool Painting::paint_drafts(Clock::time_point deadline) {
  std::vector<int> stages(view_.earlier_stages().rbegin(), view_.earlier_stages().rend());
  if (view_.draft_stage() != view_.final_stage()) stages.push_back(view_.draft_stage());
  return std::ranges::all_of(
      stages, [&](int stage) { return paint_layer(coordinator_.sheet(key_.job, stage), stage, deadline); });
}

bool Painting::paint_layer(const v1::TileSheet& sheet, int rank, Clock::time_point deadline) {
  const Tiling tiling = from_message(sheet.tiling());
  const std::vector<Hash> names = unpack(sheet.blobs());
  std::vector<Hash>& painted = painted_[rank];
  painted.resize(names.size());
  bool has_begun = false;
  for (int index = 0; index < std::ssize(names); ++index) {
    if (painted[index] == names[index] || names[index] == Hash()) continue;
    if (has_begun && Clock::now() > deadline) return false;
    // A job that has been fetched may have had its tiles evicted.
    const Blob blob = coordinator_.find_blob(names[index]);
    if (!blob) continue;
    const Image tile = Image::decode(*blob);
    if (tile.rect() != tiling.rect(index)) throw Error("a tile of job {} is not where it should be", key_.job);
    if (rank != Canvas::kFinal && view_.draft_is_heights()) {
      canvas_->paint_relief(tile, tiling.grid, look_.extent);
    } else {
      canvas_->paint_colors(tile, Rect::of(tiling.grid), rank);
    }
    painted[index] = names[index];
    is_dirty_ = has_begun = true;
  }
  return true;
}

bool Painting::develop(const v1::TileSheet* whole_frame) {
  Blobs stored([&](const Hash& name) { return coordinator_.find_blob(name); });
  const HeldPicture drawn(canvas_->image());
  const Raster& canvas = drawn.raster();
  const auto to_jpeg = [&](const Development& development) {
    return compress(canvas_->to_rgb(development), canvas.size());
  };
  try {
    Metering metering(look_.metering);
    for (const auto& [frame, stage] : meters_) {
      if (metering.is_ready(view_.frame())) break;
      metering.receive(frame, raster_of(coordinator_.sheet(key_.job, stage), stored));
    }
    const bool use_frame =
        whole_frame != nullptr && from_message(whole_frame->tiling()).grid.area() <= kMostMeasuredPixels;
    jpeg_ = to_jpeg(metering.prepare(view_.frame(), use_frame ? raster_of(*whole_frame, stored) : canvas));
    return true;
  } catch (const MissingBlob&) {
    Metering alone(MeteringSettings{look_.metering.tone_map});
    jpeg_ = to_jpeg(alone.prepare(view_.frame(), canvas));
    return false;
  }
}

}  // namespace kiln
