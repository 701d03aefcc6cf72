#include "import/gltf/document.h"

#include <openssl/evp.h>

#include <algorithm>
#include <charconv>
#include <climits>
#include <cstring>

#include "core/error.h"
#include "core/suggest.h"
#include "core/text.h"
#include "import/files.h"
#include "import/gltf/compression.h"

namespace kiln::gltf {
namespace {

constexpr size_t kGlbHeaderBytes = 12;
constexpr size_t kChunkHeaderBytes = 8;
constexpr size_t kFreeBytes = size_t{256} << 20;
constexpr size_t kMaxExpansion = 256;

uint32_t word_at(std::string_view bytes, size_t offset) {
  uint32_t word = 0;
  std::memcpy(&word, bytes.data() + offset, sizeof word);
  return word;
}

std::string without_escapes(std::string_view uri) {
  std::string plain(uri.substr(0, uri.find('%')));
  uri.remove_prefix(plain.size());
  while (!uri.empty()) {
    uint8_t byte = 0;
    const bool escaped = uri.size() >= 3 && uri[0] == '%' &&
                         std::from_chars(uri.begin() + 1, uri.begin() + 3, byte, 16).ptr == uri.begin() + 3;
    plain += escaped ? static_cast<char>(byte) : uri[0];
    uri.remove_prefix(escaped ? 3 : 1);
  }
  return plain;
}

std::string decode_base64(const Field& uri, std::string base64) {
  // Some exporters leave out the padding.
  base64.erase(base64.find_last_not_of("= \r\n") + 1);
  const size_t padding = -base64.size() % 4;
  base64.append(padding, '=');
  std::string bytes(base64.size() / 4 * 3, '\0');
  const int size = EVP_DecodeBlock(reinterpret_cast<uint8_t*>(bytes.data()),
                                   reinterpret_cast<const uint8_t*>(base64.data()), static_cast<int>(base64.size()));
  if (std::cmp_not_equal(size, bytes.size())) uri.fail("the base64 data is damaged");
  // The library decodes padding as zero bytes.
  bytes.resize(bytes.size() - padding);
  return bytes;
}

}  // namespace

Document::Document(const ModelSource& source)
    : source_(source),
      content_(source.log.read_text(source.file)),
      chunks_(split_chunks()),
      text_(source.file, std::string(chunks_.json), JsonText::RepeatedKeys::kLastCounts),
      stored_bytes_(content_.size()) {
  check_version();
  buffers_ = std::vector<LazyBytes>(root()["buffers"].size());
  decompressed_views_ = std::vector<LazyBytes>(root()["bufferViews"].size());
}

void Document::check_version() const {
  const Field version = root()["asset"]["version"];
  if (!version.text().starts_with("2."))
    version.fail(fmt::format("Kiln reads glTF 2, not {}", in_quotes(version.text())));
  if (const Field least = root()["asset"]["minVersion"]; least.text("2.0") != "2.0") {
    least.fail(fmt::format("Kiln reads glTF 2.0, but the model needs {}", in_quotes(least.text())));
  }
}

void Document::charge(const Field& culprit, size_t bytes) const {
  const size_t unpacked = unpacked_bytes_ += bytes;
  if (unpacked <= kFreeBytes + kMaxExpansion * stored_bytes_) return;
  culprit.fail(
      fmt::format("the model unpacks to more than {} MiB and {} times its size", kFreeBytes >> 20, kMaxExpansion));
}

Document::Chunks Document::split_chunks() const {
  if (!content_.starts_with("glTF")) return {.json = content_};
  const auto expect = [&](bool holds, std::string_view cause) {
    if (!holds) throw InputError("{}: {}", shown(source_.file), cause);
  };
  expect(content_.size() >= kGlbHeaderBytes, "the file is cut short");
  expect(word_at(content_, 4) == 2, fmt::format("this is glTF version {}, but Kiln reads 2", word_at(content_, 4)));
  const size_t length = word_at(content_, 8);
  expect(length <= content_.size(),
         fmt::format("the file is cut short: it has {} of its {} bytes", content_.size(), length));
  Chunks chunks;
  for (size_t offset = kGlbHeaderBytes; offset + kChunkHeaderBytes <= length;) {
    const size_t size = word_at(content_, offset);
    const std::string_view type = std::string_view(content_).substr(offset + 4, 4);
    expect(size <= length - offset - kChunkHeaderBytes, fmt::format("the chunk at byte {} runs past the end", offset));
    const std::string_view bytes = std::string_view(content_).substr(offset + kChunkHeaderBytes, size);
    if (type == "JSON" && offset == kGlbHeaderBytes) chunks.json = bytes;
    if (type == std::string_view("BIN\0", 4) && !chunks.binary) chunks.binary = bytes;
    offset += kChunkHeaderBytes + size;
  }
  expect(!chunks.json.empty(), "the file does not start with a JSON chunk");
  return chunks;
}

std::string Document::read_buffer(const Field& uri) const {
  if (std::optional<std::string> bytes = embedded_bytes(uri)) return std::move(*bytes);
  const std::string path = path_in(uri, source_.file);
  const std::optional<std::filesystem::path> file = find_companion(source_.file, path);
  if (!file) uri.fail(fmt::format("the file {} is missing", in_quotes(path)));
  std::string bytes = source_.log.read(*file);
  const std::scoped_lock lock(files_mutex_);
  if (buffer_files_.insert(std::filesystem::canonical(*file)).second) stored_bytes_ += bytes.size();
  charge(uri, bytes.size());
  return bytes;
}

std::string_view Document::buffer(const Field& reference) const {
  const uint32_t index = reference.index_in(root()["buffers"]);
  const Field buffer = root()["buffers"].item(index);
  std::string_view bytes;
  if (index == 0 && chunks_.binary && !buffer["uri"]) {
    bytes = *chunks_.binary;
  } else {
    LazyBytes& lazy = buffers_[index];
    const std::scoped_lock lock(lazy.mutex);
    if (!lazy.bytes) lazy.bytes = read_buffer(buffer["uri"]);
    bytes = *lazy.bytes;
  }
  const size_t length = buffer["byteLength"].whole_number();
  if (length > bytes.size()) buffer.fail(fmt::format("its data is cut short: {} of {} bytes", bytes.size(), length));
  return bytes.substr(0, length);
}

std::string_view Document::slice(const Field& range) const {
  const std::string_view bytes = buffer(range["buffer"]);
  const size_t offset = range["byteOffset"].whole_number(0);
  const size_t length = range["byteLength"].whole_number();
  if (offset + length > bytes.size()) {
    range.fail(fmt::format("it ends at byte {}, but its buffer has {}", offset + length, bytes.size()));
  }
  return bytes.substr(offset, length);
}

std::string_view Document::view(const Field& reference) const {
  const uint32_t index = reference.index_in(root()["bufferViews"]);
  const Field view = root()["bufferViews"].item(index);
  const Field compression = view.extension("EXT_meshopt_compression");
  if (!compression) return slice(view);
  LazyBytes& lazy = decompressed_views_[index];
  const std::scoped_lock lock(lazy.mutex);
  if (!lazy.bytes) {
    lazy.bytes = decode_meshopt(compression, slice(compression));
    charge(compression, lazy.bytes->size());
  }
  return *lazy.bytes;
}

std::optional<std::string> embedded_bytes(const Field& uri) {
  const std::string_view text = uri.text();
  constexpr std::string_view kScheme = "data:";
  if (lower_case(text.substr(0, kScheme.size())) != kScheme) return std::nullopt;
  const size_t comma = text.find(',');
  if (comma == std::string_view::npos || text.size() > INT_MAX) uri.fail("expected a comma, then data of under 2 GB");
  std::string data = without_escapes(text.substr(comma + 1));
  if (!lower_case(text.substr(0, comma)).ends_with(";base64")) return data;
  return decode_base64(uri, std::move(data));
}

std::string path_in(const Field& uri, const std::filesystem::path& model) {
  const std::string_view text = uri.text();
  if (text.starts_with("http://") || text.starts_with("https://")) {
    uri.fail("Kiln does not download; save the file beside the model and name it by a relative path");
  }
  std::string path = without_escapes(text);
  if (path != text && !find_companion(model, path) && find_companion(model, text)) return std::string(text);
  return path;
}

}  // namespace kiln::gltf
