#pragma once

#include <string_view>

#include "core/atomic_file.h"
#include "core/value.h"

namespace kiln {

template <class Plain>
std::string_view bytes_of(const Plain& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

// Writes all of a binary glTF file that comes before its buffer, whose size is a multiple of four.
inline void begin_glb(AtomicFile& file, const Value& document, size_t buffer_bytes) {
  constexpr uint32_t kVersion = 2;
  constexpr size_t kHeaderBytes = 12 + 8 + 8;
  std::string json = document.dump();
  json.resize((json.size() + 3) / 4 * 4, ' ');
  const auto word = [](size_t number) { return std::string(bytes_of(static_cast<uint32_t>(number))); };
  file.append("glTF" + word(kVersion) + word(kHeaderBytes + json.size() + buffer_bytes));
  file.append(word(json.size()) + "JSON" + json + word(buffer_bytes) + "BIN" + '\0');
}

}  // namespace kiln
