#include "client/collector.h"

#include <fcntl.h>

#include <algorithm>

#include "core/farm_errors.h"
#include "wire/messages.h"
#include "wire/versions.h"

namespace kiln {
namespace {

// Each costs the coordinator a sync.
constexpr std::chrono::milliseconds kAcknowledgementPeriod{100};

}  // namespace

void Collector::take(const v1::JobUpdate& update) {
  const v1::JobState state = update.status().state();
  if (update.has_spec()) begin(update);
  if (!delivery_) return;
  if (has_ended(state)) unsent_.set_fetcher(0);
  if (update.has_spec()) acknowledge();
  if (delivery_->wants_drafts()) take_drafts(update);
  std::map<int, std::vector<Hash>> fresh = place_tiles(update.tiles());
  // Each stage is written before the next is downloaded, so that the cache need hold only one.
  for (auto& [index, stage] : stages_) {
    try {
      if (const auto tiles = fresh.find(index); tiles != fresh.end()) take_tiles(stage, tiles->second);
      if (stage.absent == 0 && !stage.received && !stage.unfinished.empty()) deliver(stage);
    } catch (const MissingBlob&) {
      // A job that failed or was cancelled gives what it still has, since nothing of it will be made again.
      if (!has_ended(state) || state == v1::JOB_STATE_DONE) throw;
    }
  }
  acknowledge();
  if (update.has_report() && state == v1::JOB_STATE_DONE) finish();
  if (update.has_report() && state == v1::JOB_STATE_FAILED) delivery_->salvage();
}

// A draft may be deleted at any moment, and a better one then follows.
void Collector::take_drafts(const v1::JobUpdate& update) {
  std::vector<Hash> blobs;
  for (const v1::DraftTile& tile : update.drafts()) blobs.push_back(unpack(tile.blob()).at(0));
  try {
    session_.blobs.prefetch(blobs, 0, session_.stop);
  } catch (const MissingBlob&) {  // NOLINT(bugprone-empty-catch): the others are still wanted.
  }
  for (size_t index = 0; const v1::DraftTile& tile : update.drafts()) {
    if (const Blob blob = session_.blobs.find_here(blobs[index++])) {
      const Rect window{tile.x(), tile.y(), tile.size().width(), tile.size().height()};
      delivery_->receive_draft({tile.frame(), tile.samples(), window}, Image::decode(*blob));
    }
  }
  delivery_->show_drafts();
}

v1::Acknowledgement Collector::so_far() const {
  v1::Acknowledgement all;
  all.set_engine(unsent_.engine());
  for (const auto& [index, stage] : stages_) {
    if (stage.unfinished.empty()) all.add_finished(index);
  }
  return all;
}

Blob Collector::get(const Hash& name) {
  if (session_.stop.stop_requested()) throw Interrupted();
  return session_.blobs.get(name, job_, session_.stop);
}

// Every tile is listed afresh after this, so whatever is unfinished is assembled again.
void Collector::begin(const v1::JobUpdate& update) {
  // A time limit changes the samples in the settings.
  std::string layout = std::to_string(update.status().samples());
  for (const v1::Output& output : update.outputs()) layout += output.SerializeAsString();
  if (!delivery_ || layout != layout_) open(update);
  layout_ = std::move(layout);
  note_finished();
  for (auto& [index, stage] : stages_) {
    if (stage.unfinished.empty()) continue;
    stage.absent = stage.raster.tiling.count();
    stage.raster.tiles.assign(stage.absent, Hash());
    stage.received = false;
  }
  unsent_.set_engine(update.status().engine());
  unsent_ = so_far();
  unsent_.set_fetcher(update.fetcher());
  has_news_ = !unsent_.finished().empty();
}

void Collector::open(const v1::JobUpdate& update) {
  v1::JobSpec spec = update.spec();
  if (spec.protocol() > kProtocol) {
    throw Error("job {} was submitted with protocol {}, but this client speaks {}; upgrade Kiln on this machine", job_,
                spec.protocol(), kProtocol);
  }
  // Files record the engine that made their tiles, so that a resumed job never adopts another engine's frames.
  if (!update.status().engine().empty()) spec.set_engine(update.status().engine());
  delivery_.reset();
  delivery_ = open_(spec);
  stages_.clear();
  stages_by_output_.clear();
  for (const v1::Output& output : update.outputs()) {
    Assembly& stage = stages_[output.stage()];
    stage.raster = {from_message(output.tiling()), {}, this};
    const OutputId id = OutputId::parse(output.name());
    stage.unfinished.insert(id);
    stages_by_output_[id] = output.stage();
  }
  if (session_.connection.in_process()) {
    begun_mark_ = session_.home.cache / "begun" / Hash::of(spec.engine() + spec.settings()).hex();
  }
  if (update.status().partly_fetched() || std::filesystem::exists(begun_mark_)) delivery_->resume();
}

std::map<int, std::vector<Hash>> Collector::place_tiles(const v1::TileList& tiles) {
  std::map<int, std::vector<Hash>> fresh;
  for (int entry = -1; const Hash& blob : unpack(tiles.blobs())) {
    const int index = tiles.stages().at(++entry);
    Assembly& stage = stages_.at(index);
    if (stage.unfinished.empty() || blob == Hash()) continue;
    const Hash before = std::exchange(stage.raster.tiles.at(tiles.indices().at(entry)), blob);
    if (before == blob) continue;
    if (before == Hash()) --stage.absent;
    stage.received = false;
    fresh[index].push_back(blob);
  }
  return fresh;
}

void Collector::download(const std::vector<Hash>& blobs) {
  if (!wary_) {
    session_.blobs.prefetch(blobs, job_, session_.stop);
    return;
  }
  // Asking for every damaged tile now has them all made again together.
  std::vector<Hash> damaged = blobs;
  std::erase_if(damaged, [&](const Hash& blob) { return session_.blobs.find_here(blob) != nullptr; });
  session_.blobs.prefetch(damaged, job_, session_.stop);
}

void Collector::take_tiles(const Assembly& stage, const std::vector<Hash>& tiles) {
  download(tiles);
  for (const OutputId& output : stage.unfinished) {
    for (const Hash& tile : tiles) delivery_->receive_tile(output, [&] { return get(tile); });
  }
}

void Collector::deliver(Assembly& stage) {
  try {
    for (const OutputId& output : stage.unfinished) delivery_->receive(output, stage.raster);
  } catch (const MissingBlob&) {
    wary_ = true;
    throw;
  }
  stage.received = true;
  has_news_ = true;
  note_finished();
  if (Clock::now() >= next_acknowledgement_) acknowledge();
}

void Collector::note_finished() {
  for (const OutputId& output : delivery_->take_finished()) {
    const int index = stages_by_output_.at(output);
    Assembly& stage = stages_.at(index);
    stage.unfinished.erase(output);
    if (!stage.unfinished.empty()) continue;
    stage.raster.tiles = std::vector<Hash>();
    unsent_.add_finished(index);
  }
}

void Collector::acknowledge() {
  if (!has_news_ || unsent_.fetcher() == 0) return;
  if (!begun_mark_.empty() && !unsent_.finished().empty()) {
    create_private_folder(begun_mark_.parent_path(), Durability::kCache);
    const File mark(begun_mark_, O_WRONLY | O_CREAT);
  }
  const auto awaited = std::ranges::find_if(
      stages_, [](const auto& entry) { return !entry.second.received && !entry.second.unfinished.empty(); });
  unsent_.set_awaited(awaited == stages_.end() ? INT32_MAX : awaited->first);
  v1::ControlRequest request;
  request.set_job(job_);
  request.set_action(v1::ControlRequest::ACTION_ACKNOWLEDGE);
  *request.mutable_acknowledgement() = unsent_;
  session_.connection.control(request, session_.stop);
  unsent_.clear_finished();
  has_news_ = false;
  next_acknowledgement_ = Clock::now() + kAcknowledgementPeriod;
}

void Collector::finish() {
  for (const auto& [index, stage] : stages_) {
    if (!stage.received && !stage.unfinished.empty())
      throw Error("job {} is done, but tiles of its output never came", job_);
  }
  try {
    files_ = delivery_->finish();
  } catch (const Error&) {
    // It cannot go on, so the next watch delivers everything again.
    delivery_.reset();
    stages_.clear();
    wary_ = true;
    throw;
  }
  std::error_code absent;
  std::filesystem::remove(begun_mark_, absent);
}

}  // namespace kiln
