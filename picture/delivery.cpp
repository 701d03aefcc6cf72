#include "picture/delivery.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "core/error.h"
#include "core/isa_list.h"
#include "picture/bands.h"
#include "picture/develop.h"
#include "picture/formats/exr_writer.h"
#include "picture/formats/jpeg_writer.h"
#include "picture/formats/png_writer.h"
#include "picture/formats/video_writer.h"
#include "picture/frame_layout.h"
#include "picture/metering.h"
#include "picture/output_paths.h"
#include "picture/passes.h"

namespace kiln {
namespace {

namespace fs = std::filesystem;

// What the files of a render or a post job depend on.
struct PictureJob {
  MeteringSettings metering;
  FrameLayout layout;
  bool transparent = false;
  // In rising order.
  std::vector<int64_t> frames;
  bool animated = false;
  double fps = 24;
  Passes passes;
  std::optional<int> samples;
  // Those of the passes that its files hold.
  Passes layers;
  std::optional<ExrSettings> exr;
};

PictureJob picture_job(const RenderSettings& render) {
  PictureJob job{.metering = MeteringSettings::of(render),
                 .layout = FrameLayout(render),
                 .transparent = render.transparent,
                 .animated = render.animated,
                 .fps = render.fps,
                 .passes = Passes(render),
                 .samples = render.samples,
                 .layers = Passes(render, Passes::Which::kInFiles),
                 .exr = render.exr};
  for (const StagedFrame& frame : render.frames) job.frames.push_back(frame.number);
  if (job.frames.empty()) throw InputError("frames: there are none");
  return job;
}

PictureJob picture_job(const PostSettings& post) {
  return {.metering = {post.tone_map},
          .layout = FrameLayout(post.image),
          .transparent = post.image.transparent,
          .frames = {PostSettings::kFrame},
          .exr = post.exr};
}

// A file being written, whatever its format.
struct OpenFile {
  std::function<void(const Image& band)> write;
  std::function<void(const Origin&)> commit;
};

template <class Writer, class Convert>
OpenFile open_file(const std::shared_ptr<Writer>& writer, Convert convert) {
  return {[=](const Image& band) { writer->write(convert(band)); },
          [=](const Origin& origin) { writer->commit(origin); }};
}

void write_bands(const Raster& raster, const std::vector<OpenFile>& files) {
  if (files.empty()) return;
  for_each_band(raster, [&](const Image& band) {
    for (const OpenFile& file : files) file.write(band);
  });
}

auto to_8_bits(const Development& development) {
  return [=](const Image& band) { return KILN_WIDE(active_isa(), develop_8)(band, development); };
}

auto to_16_bits(const Development& development) {
  return [=](const Image& band) { return KILN_WIDE(active_isa(), develop_16)(band, development); };
}

VideoCodec codec_of(FileFormat format) {
  if (format == FileFormat::kMp4) return VideoCodec::kH264;
  return format == FileFormat::kMov ? VideoCodec::kProRes : VideoCodec::kVp9;
}

std::vector<uint8_t> video_frame(const Raster& picture, Development development, const VideoFormat& format) {
  development.keep_alpha = format.has_alpha();
  development.dither &= format.bits() == 8;
  std::vector<uint8_t> frame;
  const auto append = [&](const auto& codes) {
    const auto* bytes = reinterpret_cast<const uint8_t*>(codes.data());
    frame.insert(frame.end(), bytes, bytes + std::span(codes).size_bytes());
  };
  for_each_band(picture, [&](const Image& band) {
    format.bits() == 8 ? append(to_8_bits(development)(band)) : append(to_16_bits(development)(band));
  });
  return frame;
}

class PictureDelivery : public Delivery {
 public:
  PictureDelivery(const PictureJob& job, const std::string& stored_settings, const Destination& destination)
      : destination_(destination),
        metadata_(job_metadata(destination, job.samples)),
        digest_(Hash::of(stored_settings + destination.engine + as_comment(metadata_)).hex()),
        // A tone map's own file may have changed.
        can_resume_(!destination.force && !job.metering.tone_map.reads_file),
        metering_(job.metering),
        passes_(job.passes),
        layers_(job.layers),
        layout_(job.layout),
        exr_(job.exr.value_or(ExrSettings())),
        bits_(job.metering.tone_map.bits),
        transparent_(job.transparent),
        frames_(job.frames),
        unwritten_(frames_.begin(), frames_.end()) {
    for (const OutputPath& output : choose_output_paths(destination, frames_, job.animated)) {
      if (output.is_video()) {
        const VideoFormat format{codec_of(output.format), transparent_};
        videos_.emplace(output.pattern, std::make_unique<VideoWriter>(output.pattern, layout_.shown.size(), job.fps,
                                                                      metadata_, format));
      } else {
        stills_.push_back(output);
      }
    }
    if (!layers_.empty() && std::ranges::count(stills_, FileFormat::kExr, &OutputPath::format) == 0)
      throw InputError("passes: only an EXR file can hold them; add -o NAME.exr");
  }

  WorkDate date_as_newest() override {
    std::vector<fs::path> files;
    for (const OutputPath& still : stills_) {
      for (const int64_t number : frames_) files.push_back(still.for_frame(number));
    }
    for (const auto& [path, video] : videos_) files.push_back(path);
    return destination_.date_after(files);
  }

  void resume() override {
    if (!can_resume_ || !videos_.empty() || frames_.size() == 1) return;
    std::erase_if(unwritten_, [&](int64_t number) { return adopt_stills(number); });
    for (const int64_t meter : metering_.narrow_to(unwritten_)) finished_.push_back({OutputKind::kMeter, meter});
  }

  void receive(const OutputId& output, const Raster& raster) override {
    if (output.kind == OutputKind::kMeter && metering_.expects(output.frame)) {
      if (!metering_.has(output.frame)) {
        metering_.receive(output.frame, raster);
        finished_.push_back(output);
      }
    } else if (!passes_.reads(output.kind) || !std::ranges::binary_search(frames_, output.frame) ||
               raster.size() != layout_.windows.data.size()) {
      throw Error("the farm sent an output that is not the job's");
    } else if (unwritten_.contains(output.frame)) {
      arriving_[output.frame][output.kind] = raster;
    } else if (early_.contains(output.frame)) {
      early_[output.frame][output.kind] = raster;
    }
    std::erase_if(arriving_, [&](const auto& frame) { return write_if_ready(frame.first, frame.second); });
    add_to_videos();
  }

  std::vector<OutputId> take_finished() override { return std::exchange(finished_, {}); }

  void salvage() override {
    is_salvaging_ = true;
    metering_.narrow_to({});
    std::erase_if(arriving_, [&](const auto& frame) { return write_if_ready(frame.first, frame.second); });
  }

  std::vector<fs::path> finish() override {
    if (!unwritten_.empty()) throw Error("the farm did not send all of frame {}", *unwritten_.begin());
    add_to_videos();
    for (const auto& [path, video] : videos_) {
      if (keeps(path)) continue;
      video->commit({destination_.submitted});
      written_.push_back(path);
    }
    return written_;
  }

  std::vector<fs::path> kept() const override { return {kept_.begin(), kept_.end()}; }

 private:
  bool keeps(const fs::path& path) {
    if (destination_.holds_newer_work(path)) kept_.insert(path);
    return kept_.contains(path);
  }

  Origin origin_of(int64_t number) const {
    return {destination_.submitted, is_salvaging_ ? "" : fmt::format("{}.{}", digest_, number)};
  }

  bool adopt_stills(int64_t number) {
    const Origin origin = origin_of(number);
    std::vector<fs::path> files;
    for (const OutputPath& still : stills_) {
      const fs::path path = still.for_frame(number);
      if (keeps(path)) continue;
      if (recorded_origin(path).digest != origin.digest) return false;
      files.push_back(path);
    }
    for (const fs::path& path : files) {
      if (origin.submitted > work_date(path)) set_work_date(path, *origin.submitted, origin.digest);
      written_.push_back(path);
    }
    finish_frame(number);
    return true;
  }

  bool write_if_ready(int64_t number, const FrameParts& parts) {
    if (!passes_.is_complete(parts) || !metering_.is_ready(number)) return false;
    write_stills(number, parts);
    unwritten_.erase(number);
    if (videos_.empty()) {
      finish_frame(number);
    } else {
      early_.emplace(number, parts);
    }
    return true;
  }

  void finish_frame(int64_t number) {
    for (const OutputKind kind : passes_.outputs()) finished_.push_back({kind, number});
  }

  OpenFile open_exr(const fs::path& path, const FrameParts& parts) const {
    Metadata metadata = metadata_;
    std::ranges::copy(layers_.metadata(), std::back_inserter(metadata));
    const auto writer = std::make_shared<ExrWriter>(path, layout_.windows, layers_.channel_names(), metadata,
                                                    layers_.exr_encoding(exr_));
    if (layers_.empty()) return open_file(writer, std::identity());
    return open_file(writer, [this, &parts](const Image& band) { return layers_.join(band, parts); });
  }

  OpenFile open_developed(const fs::path& path, FileFormat format, Development development) const {
    const Size size = layout_.shown.size();
    if (format == FileFormat::kJpeg) {
      return open_file(std::make_shared<JpegWriter>(path, size, metadata_), to_8_bits(development));
    }
    development.keep_alpha = transparent_;
    development.dither &= bits_ == 8;
    const PngFormat png{.channels = transparent_ ? 4 : 3, .bits = bits_, .srgb = development.tone_map->is_srgb()};
    const auto writer = std::make_shared<PngWriter>(path, size, png, metadata_);
    return bits_ == 8 ? open_file(writer, to_8_bits(development)) : open_file(writer, to_16_bits(development));
  }

  void write_stills(int64_t number, const FrameParts& parts) {
    const Raster& picture = parts.at(OutputKind::kPicture);
    const ShownPicture shown(layout_, picture);
    std::optional<Development> development;
    std::vector<std::pair<fs::path, OpenFile>> files;
    // Those that take their bands from the picture, and those that take them from another view of it.
    std::array<std::vector<OpenFile>, 2> readers;
    for (const OutputPath& still : stills_) {
      const fs::path path = still.for_frame(number);
      if (keeps(path)) continue;
      const bool is_linear = still.format == FileFormat::kExr;
      if (!is_linear && !development) development = metering_.prepare(number, shown.raster());
      files.emplace_back(path, is_linear ? open_exr(path, parts) : open_developed(path, still.format, *development));
      readers.at(is_linear || layout_.shows_data_window() ? 0 : 1).push_back(files.back().second);
    }
    write_bands(picture, readers[0]);
    write_bands(shown.raster(), readers[1]);
    for (const auto& [path, file] : files) {
      // A large file takes long enough for a newer one to land meanwhile.
      if (keeps(path)) continue;
      file.commit(origin_of(number));
      written_.push_back(path);
    }
  }

  void add_to_videos() {
    for (; !early_.empty() && early_.begin()->first == frames_[frames_in_videos_]; ++frames_in_videos_) {
      const auto& [number, parts] = *early_.begin();
      const ShownPicture shown(layout_, parts.at(OutputKind::kPicture));
      const Development development = metering_.prepare(number, shown.raster());
      // An encoder cannot take back part of a frame whose other tiles turn out to be lost.
      std::vector<std::vector<uint8_t>> pixels;
      pixels.reserve(videos_.size());
      for (const auto& [path, video] : videos_)
        pixels.push_back(video_frame(shown.raster(), development, video->format()));
      for (size_t index = 0; const auto& [path, video] : videos_) video->write(pixels[index++]);
      finish_frame(number);
      early_.erase(early_.begin());
    }
  }

  Destination destination_;
  Metadata metadata_;
  std::string digest_;
  bool can_resume_;
  bool is_salvaging_ = false;
  Metering metering_;
  Passes passes_;
  Passes layers_;
  FrameLayout layout_;
  ExrSettings exr_;
  int bits_;
  bool transparent_;
  // In rising order.
  std::vector<int64_t> frames_;
  std::set<int64_t> unwritten_;
  // Frames that still lack a pass or a meter.
  std::map<int64_t, FrameParts> arriving_;
  std::vector<OutputPath> stills_;
  std::map<fs::path, std::unique_ptr<VideoWriter>> videos_;
  // Frames that came before their turn in the videos.
  std::map<int64_t, FrameParts> early_;
  size_t frames_in_videos_ = 0;
  std::vector<OutputId> finished_;
  std::vector<fs::path> written_;
  std::set<fs::path> kept_;
};

}  // namespace

std::unique_ptr<Delivery> open_delivery(const Value& settings, const Destination& destination) {
  const std::optional<JobKind> kind = kind_of(settings);
  if (kind == JobKind::kTerrain) return open_terrain_delivery(settings, destination);
  const PictureJob job =
      kind == JobKind::kPost ? picture_job(read_post_settings(settings)) : picture_job(read_render_settings(settings));
  return std::make_unique<PictureDelivery>(job, settings.dump(), destination);
}

}  // namespace kiln
