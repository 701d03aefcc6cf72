#include "picture/formats/jpeg_writer.h"

#include <array>
#include <cstdio>
// jpeglib.h needs stdio.h before it.
#include <jpeglib.h>

#include "core/atomic_file.h"
#include "core/error.h"

namespace kiln {

struct JpegWriter::State {
  explicit State(const std::filesystem::path& target) : path(target), file(target) {}
  ~State() { jpeg_destroy_compress(&encoder); }
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  static State& of(void* client_data) { return *static_cast<State*>(client_data); }

  // libjpeg expects this not to return, and may be destroyed afterwards.
  [[noreturn]] static void fail(j_common_ptr common) {
    std::array<char, JMSG_LENGTH_MAX> cause{};
    common->err->format_message(common, cause.data());
    throw Error("{}: cannot write: {}", of(common->client_data).path.string(), cause.data());
  }

  void flush(size_t unused) {
    file.append({reinterpret_cast<const char*>(buffer.data()), buffer.size() - unused});
    destination.next_output_byte = buffer.data();
    destination.free_in_buffer = buffer.size();
  }

  std::filesystem::path path;
  AtomicFile file;
  std::array<JOCTET, 1 << 16> buffer{};
  jpeg_error_mgr errors{};
  jpeg_destination_mgr destination{};
  jpeg_compress_struct encoder{};
};

JpegWriter::JpegWriter(const std::filesystem::path& path, Size size, const Metadata& metadata)
    : state_(std::make_unique<State>(path)) {
  constexpr int kQuality = 95;
  jpeg_compress_struct& encoder = state_->encoder;
  encoder.err = jpeg_std_error(&state_->errors);
  encoder.err->error_exit = State::fail;
  encoder.client_data = state_.get();
  jpeg_create_compress(&encoder);

  encoder.dest = &state_->destination;
  encoder.dest->init_destination = [](j_compress_ptr self) {
    State& state = State::of(self->client_data);
    state.flush(state.buffer.size());
  };
  encoder.dest->empty_output_buffer = [](j_compress_ptr self) -> boolean {
    State::of(self->client_data).flush(0);
    return TRUE;
  };
  encoder.dest->term_destination = [](j_compress_ptr self) {
    State::of(self->client_data).flush(self->dest->free_in_buffer);
  };

  encoder.image_width = size.width;
  encoder.image_height = size.height;
  encoder.input_components = 3;
  encoder.in_color_space = JCS_RGB;
  jpeg_set_defaults(&encoder);
  jpeg_set_quality(&encoder, kQuality, TRUE);
  // Subsampled colour smears the hard edges of stylised pictures.
  encoder.comp_info[0].h_samp_factor = 1;
  encoder.comp_info[0].v_samp_factor = 1;
  jpeg_start_compress(&encoder, TRUE);
  if (const std::string comment = as_comment(metadata); !comment.empty())
    jpeg_write_marker(&encoder, JPEG_COM, reinterpret_cast<const JOCTET*>(comment.data()), comment.size());
}

JpegWriter::~JpegWriter() = default;

void JpegWriter::write(std::span<const uint8_t> rows) {
  const size_t row_bytes = size_t{3} * state_->encoder.image_width;
  for (; rows.size() >= row_bytes; rows = rows.subspan(row_bytes)) {
    auto* row = const_cast<JSAMPLE*>(rows.data());
    jpeg_write_scanlines(&state_->encoder, &row, 1);
  }
}

void JpegWriter::commit(const Origin& origin) {
  jpeg_finish_compress(&state_->encoder);
  state_->file.commit(origin);
}

}  // namespace kiln
