// OpenEXR lays out the file. ISA-L packs the ZIP chunks: if OpenEXR does, on two threads and at zlib's fastest level, a
// post job to a 4K file takes 2.9 times as long, and a bake of 4097 a side 4.0 times.

#include "picture/formats/exr_writer.h"

#include <Imath/half.h>
#include <openexr.h>
#include <tbb/parallel_for.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <numeric>

#include "core/atomic_file.h"
#include "core/error.h"
#include "picture/formats/deflate.h"
#include "picture/formats/exr_codec_file.h"

namespace kiln {
namespace {

constexpr int kChunkRows = 16;

// The format's filter: all the even bytes, then the odd ones, each as a step from the one before.
std::vector<uint8_t> filter_chunk(std::string_view raw) {
  const size_t half = raw.size() / 2;
  std::vector<uint8_t> filtered(raw.size());
  uint8_t* __restrict even = filtered.data();
  uint8_t* __restrict odd = even + half;
  even[0] = raw[0];
  odd[0] = raw[1] - raw[raw.size() - 2] + 128;
  for (size_t i = 1; i < half; ++i) {
    even[i] = raw[2 * i] - raw[2 * i - 2] + 128;
    odd[i] = raw[2 * i + 1] - raw[2 * i - 1] + 128;
  }
  return filtered;
}

// A chunk that does not shrink is stored as it is.
std::string pack_chunk(std::string raw) {
  std::string packed = deflated(filter_chunk(raw), Framing::kZlibStream);
  return packed.size() < raw.size() ? std::move(packed) : std::move(raw);
}

// Light past the largest half would become infinite, which spoils every filter in a compositor.
void append_halves(std::span<const float> row, std::string& raw) {
  std::vector<uint16_t> halves(row.size());
  std::ranges::transform(row, halves.begin(),
                         [](float cell) { return imath_float_to_half(std::clamp<float>(cell, -HALF_MAX, HALF_MAX)); });
  raw.append(reinterpret_cast<const char*>(halves.data()), halves.size() * sizeof(uint16_t));
}

exr_attr_box2i_t to_box(const Rect& rect) {
  exr_attr_box2i_t box{};
  box.min.x = rect.x;
  box.min.y = rect.y;
  box.max.x = rect.right() - 1;
  box.max.y = rect.bottom() - 1;
  return box;
}

}  // namespace

struct ExrWriter::State {
  State(const std::filesystem::path& target, const Rect& data)
      : path(target), file(target), size(data.size()), first_row(data.y) {}
  ~State() { exr_finish(&context); }
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  // Left to open the file itself, the library would lose the cause of a failure.
  static int64_t write_at(exr_const_context_t, void* self, const void* bytes, uint64_t count, uint64_t offset,
                          exr_stream_error_func_ptr_t) {
    State& state = *static_cast<State*>(self);
    for (uint64_t done = 0; done < count;) {
      const ssize_t written = TEMP_FAILURE_RETRY(
          pwrite(state.file.descriptor(), static_cast<const char*>(bytes) + done, count - done, offset + done));
      if (written < 0) {
        state.failure = errno;
        return -1;
      }
      done += written;
    }
    return static_cast<int64_t>(count);
  }

  void check(exr_result_t result) const {
    if (result == EXR_ERR_SUCCESS && failure == 0) return;
    const std::string cause =
        failure != 0 ? std::generic_category().message(failure) : exr_get_default_error_message(result);
    throw Error("{}: cannot write: {}", path.string(), cause);
  }

  // Appends rows of the file, which `band` holds, in the layout of a chunk.
  void append_rows(const Image& band, int top, int bottom, std::string& raw) const {
    const size_t row_bytes = size.width * sizeof(float);
    raw.reserve(kChunkRows * planes.size() * row_bytes);
    for (int y = std::max(top, next_row); y < bottom; ++y) {
      for (const int plane : planes) {
        const float* row = band.cell(plane, band.rect().x, band.rect().y + y - next_row);
        if (is_half[plane]) {
          append_halves({row, static_cast<size_t>(size.width)}, raw);
        } else {
          raw.append(reinterpret_cast<const char*>(row), row_bytes);
        }
      }
    }
  }

  template <class Action>
  void use_codec(const Action& action) const {
    try {
      action();
    } catch (const std::exception& error) {
      throw Error("{}: cannot write: {}", path.string(), error.what());
    }
    check(EXR_ERR_SUCCESS);
  }

  std::filesystem::path path;
  AtomicFile file;
  Size size;
  int first_row;
  exr_context_t context = nullptr;
  int failure = 0;
  // The format keeps channels in the order of their names.
  std::vector<int> planes;
  int next_row = 0;
  // The rows of a chunk that the last band did not complete.
  std::string unfinished;
  std::vector<bool> is_half;
  // For any compression but ZIP. There is then no context.
  std::optional<ExrCodecFile> codec;
};

ExrWriter::ExrWriter(const std::filesystem::path& path, const Windows& windows,
                     const std::vector<std::string>& channels, const Metadata& metadata, const ExrEncoding& encoding)
    : state_(std::make_unique<State>(path, windows.data)) {
  State& state = *state_;
  state.planes.resize(channels.size());
  std::iota(state.planes.begin(), state.planes.end(), 0);
  std::ranges::sort(state.planes, {}, [&](int plane) { return channels[plane]; });
  for (const std::string& name : channels) state.is_half.push_back(encoding.halves.contains(name));
  if (encoding.compression != ExrCompression::kZip) {
    const auto write_at = [&state](std::string_view bytes, uint64_t offset) {
      State::write_at(nullptr, &state, bytes.data(), bytes.size(), offset, nullptr);
    };
    state.use_codec([&] { state.codec.emplace(write_at, windows, channels, metadata, encoding); });
    return;
  }

  exr_context_initializer_t options = EXR_DEFAULT_CONTEXT_INITIALIZER;
  // The default handler prints.
  options.error_handler_fn = [](exr_const_context_t, exr_result_t, const char*) {};
  options.user_data = &state;
  options.write_fn = State::write_at;
  state.check(exr_start_write(&state.context, path.c_str(), EXR_WRITE_FILE_DIRECTLY, &options));
  constexpr size_t kLongestShortName = 31;
  if (std::ranges::any_of(channels, [](const std::string& name) { return name.size() > kLongestShortName; }))
    state.check(exr_set_longname_support(state.context, 1));
  int part = 0;
  state.check(exr_add_part(state.context, nullptr, EXR_STORAGE_SCANLINE, &part));
  const exr_attr_box2i_t display = to_box(windows.display);
  const exr_attr_box2i_t data = to_box(windows.data);
  const exr_attr_v2f_t screen_centre{};
  state.check(exr_initialize_required_attr(state.context, part, &display, &data, windows.pixel_aspect, &screen_centre,
                                           /*screenWindowWidth=*/1, EXR_LINEORDER_INCREASING_Y, EXR_COMPRESSION_ZIP));
  for (const auto& [key, value] : metadata)
    state.check(exr_attr_set_string(state.context, part, key.c_str(), value.c_str()));
  for (const std::string& name : channels) {
    const exr_pixel_type_t type = encoding.halves.contains(name) ? EXR_PIXEL_HALF : EXR_PIXEL_FLOAT;
    state.check(exr_add_channel(state.context, part, name.c_str(), type, EXR_PERCEPTUALLY_LOGARITHMIC, 1, 1));
  }
  state.check(exr_write_header(state.context));
}

ExrWriter::~ExrWriter() = default;

void ExrWriter::write(const Image& band) {
  State& state = *state_;
  const int end = state.next_row + band.rect().height;
  if (band.rect().width != state.size.width || end > state.size.height || band.channels() < std::ssize(state.planes)) {
    throw Error("{}: a band does not fit the file", state.path.string());
  }
  if (state.codec) {
    std::string rows;
    state.append_rows(band, state.next_row, end, rows);
    state.use_codec([&] { state.codec->write(rows, band.rect().height); });
    state.next_row = end;
    return;
  }
  const int first = state.next_row / kChunkRows;
  const int last = end == state.size.height ? ceil_divide(end, kChunkRows) : end / kChunkRows;
  std::vector<std::string> chunks(last - first);
  if (!chunks.empty()) chunks.front().swap(state.unfinished);
  tbb::parallel_for(first, last, [&](int index) {
    std::string& chunk = chunks[index - first];
    state.append_rows(band, index * kChunkRows, std::min((index + 1) * kChunkRows, end), chunk);
    chunk = pack_chunk(std::move(chunk));
  });
  for (int index = first; index < last; ++index) {
    const std::string& chunk = chunks[index - first];
    state.check(
        exr_write_scanline_chunk(state.context, 0, state.first_row + index * kChunkRows, chunk.data(), chunk.size()));
  }
  state.file.write_back();
  state.append_rows(band, last * kChunkRows, end, state.unfinished);
  state.next_row = end;
}

void ExrWriter::commit(const Origin& origin) {
  State& state = *state_;
  if (state.next_row != state.size.height) throw Error("{}: rows are missing", state.path.string());
  state.codec.reset();
  state.check(exr_finish(&state.context));
  state.file.commit(origin);
}

}  // namespace kiln
