// OpenEXR lays out the file. It would pack the ZIP chunks with zlib, so they go to the faster ISA-L instead.

#include "picture/formats/exr_writer.h"

#include <openexr.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <cerrno>
#include <numeric>

#include "core/atomic_file.h"
#include "core/error.h"
#include "picture/formats/deflate.h"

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

}  // namespace

struct ExrWriter::State {
  State(const std::filesystem::path& target, Size grid) : path(target), file(target), size(grid) {}
  ~State() { exr_finish(&context); }
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  void check(exr_result_t result) const {
    if (result == EXR_ERR_SUCCESS) return;
    const std::string cause =
        result == EXR_ERR_WRITE_IO ? std::generic_category().message(errno) : exr_get_default_error_message(result);
    throw Error("{}: cannot write: {}", path.string(), cause);
  }

  // Appends rows of the file, which `band` holds, in the layout of a chunk.
  void append_rows(const Image& band, int top, int bottom, std::string& raw) const {
    const size_t row_bytes = size.width * sizeof(float);
    raw.reserve(kChunkRows * planes.size() * row_bytes);
    for (int y = std::max(top, next_row); y < bottom; ++y) {
      for (const int plane : planes) {
        const float* row = band.cell(plane, band.rect().x, band.rect().y + y - next_row);
        raw.append(reinterpret_cast<const char*>(row), row_bytes);
      }
    }
  }

  std::filesystem::path path;
  AtomicFile file;
  Size size;
  exr_context_t context = nullptr;
  // The format keeps channels in the order of their names.
  std::vector<int> planes;
  int next_row = 0;
  // The rows of a chunk that the last band did not complete.
  std::string unfinished;
};

ExrWriter::ExrWriter(const std::filesystem::path& path, Size size, const std::vector<std::string>& channels)
    : state_(std::make_unique<State>(path, size)) {
  State& state = *state_;
  state.planes.resize(channels.size());
  std::iota(state.planes.begin(), state.planes.end(), 0);
  std::ranges::sort(state.planes, {}, [&](int plane) { return channels[plane]; });

  exr_context_initializer_t options = EXR_DEFAULT_CONTEXT_INITIALIZER;
  // The default handler prints.
  options.error_handler_fn = [](exr_const_context_t, exr_result_t, const char*) {};
  state.check(exr_start_write(&state.context, state.file.temporary_path().c_str(), EXR_WRITE_FILE_DIRECTLY, &options));
  int part = 0;
  state.check(exr_add_part(state.context, nullptr, EXR_STORAGE_SCANLINE, &part));
  state.check(exr_initialize_required_attr_simple(state.context, part, size.width, size.height, EXR_COMPRESSION_ZIP));
  for (const std::string& name : channels) {
    state.check(
        exr_add_channel(state.context, part, name.c_str(), EXR_PIXEL_FLOAT, EXR_PERCEPTUALLY_LOGARITHMIC, 1, 1));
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
    state.check(exr_write_scanline_chunk(state.context, 0, index * kChunkRows, chunk.data(), chunk.size()));
  }
  state.file.write_back();
  state.append_rows(band, last * kChunkRows, end, state.unfinished);
  state.next_row = end;
}

void ExrWriter::commit() {
  State& state = *state_;
  if (state.next_row != state.size.height) throw Error("{}: rows are missing", state.path.string());
  state.check(exr_finish(&state.context));
  state.file.commit();
}

}  // namespace kiln
