#include "image_io/inflater.h"

#include <isa-l/igzip_lib.h>

#include "core/error.h"

namespace kiln {

Inflater::Inflater() : state_(std::make_unique_for_overwrite<inflate_state>()) {
  isal_inflate_init(state_.get());
  state_->crc_flag = ISAL_ZLIB;
}

Inflater::~Inflater() = default;

void Inflater::feed(std::string_view packed) {
  state_->next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(packed.data()));
  state_->avail_in = packed.size();
}

size_t Inflater::fill(std::span<char> bytes) {
  state_->next_out = reinterpret_cast<uint8_t*>(bytes.data());
  state_->avail_out = bytes.size();
  const int status = isal_inflate(state_.get());
  if (status == ISAL_INCORRECT_CHECKSUM) matched_ = false;
  if (matched_ && status != ISAL_DECOMP_OK) throw InputError("the image's compressed pixels are damaged");
  return bytes.size() - state_->avail_out;
}

bool Inflater::has_ended() const { return state_->block_state == ISAL_BLOCK_FINISH; }

}  // namespace kiln
