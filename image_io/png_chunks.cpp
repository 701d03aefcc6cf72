#include <isa-l/crc.h>

#include <fstream>
#include <string>

#include "core/error.h"
#include "image_io/decoders.h"
#include "image_io/png.h"

namespace kiln {
namespace {

constexpr uint64_t kSignatureBytes = 8;
// A chunk is its length, its type, its content and a checksum. All but the content are one word.
constexpr uint64_t kWord = 4;

// Calls visit(start, length, type) for each chunk up to the last of the pixels. read(start) gives the two words there.
template <class Read, class Visit>
void for_each_chunk(uint64_t file_bytes, const Read& read, const Visit& visit) {
  bool found = false;
  for (uint64_t start = kSignatureBytes; start + 2 * kWord <= file_bytes;) {
    const auto words = read(start);
    const uint64_t length = big_endian(words, 0, kWord);
    const bool has_pixels = words.ends_with("IDAT");
    if (found && !has_pixels) return;
    if (start + length + 3 * kWord > file_bytes) throw InputError("the PNG image is cut short");
    visit(start, length, std::string_view(words).substr(kWord));
    found = has_pixels;
    start += length + 3 * kWord;
  }
  if (!found) throw InputError("the PNG image is cut short");
}

}  // namespace

PngChunks split_png_chunks(std::string_view file) {
  PngChunks chunks;
  const auto read = [&](uint64_t start) { return file.substr(start, 2 * kWord); };
  for_each_chunk(file.size(), read, [&](uint64_t start, uint64_t length, std::string_view type) {
    if (type == "cICP") chunks.cicp = file.substr(start + 2 * kWord, length);
    if (type == "eXIf") chunks.exif = file.substr(start + 2 * kWord, length);
    // A small first letter marks a chunk that the picture can do without.
    if (type[0] >= 'a') return;
    const auto* checked = reinterpret_cast<const uint8_t*>(&file[start + kWord]);
    if (crc32_gzip_refl(0, checked, kWord + length) != big_endian(file, start + 2 * kWord + length, kWord)) {
      throw InputError("the PNG image is damaged: a chunk does not match its checksum");
    }
    if (type == "IDAT" && length > 0) chunks.pixels.push_back(file.substr(start + 2 * kWord, length));
  });
  return chunks;
}

void check_png_chunks(const std::filesystem::path& file) {
  std::ifstream stream(file, std::ios::binary);
  const auto read = [&](uint64_t start) {
    std::string words(2 * kWord, '\0');
    stream.seekg(static_cast<std::streamoff>(start)).read(words.data(), std::ssize(words));
    return words;
  };
  for_each_chunk(file_size(file), read, [](uint64_t, uint64_t, std::string_view) {});
}

}  // namespace kiln
