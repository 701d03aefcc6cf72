#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "import/gltf/field.h"
#include "import/model/import_model.h"

namespace kiln::gltf {

// A .gltf or .glb file, and the bytes that it refers to. Each buffer is read, and each view decompressed, when it is
// first needed. Several threads may use it at once.
class Document {
 public:
  explicit Document(const ModelSource& source);

  const ModelSource& source() const { return source_; }
  Field root() const { return Field(text_); }
  Field operator[](std::string_view key) const { return root()[key]; }
  void warn(std::string_view warning) const { source_.log.warn(source_.file, warning); }

  // The bytes of the buffer view whose index is in the field.
  std::string_view view(const Field& reference) const;

  // Counts the memory taken by what the field describes. A file can name the same bytes, or none, any
  // number of times, so this refuses one that unpacks to far more than it stores.
  void charge(const Field& culprit, size_t bytes) const;

 private:
  struct Chunks {
    std::string_view json;
    std::optional<std::string_view> binary;
  };
  struct LazyBytes {
    std::mutex mutex;
    std::optional<std::string> bytes;
  };

  Chunks split_chunks() const;
  void check_version() const;
  std::string_view buffer(const Field& reference) const;
  std::string_view slice(const Field& range) const;
  std::string read_buffer(const Field& uri) const;

  const ModelSource& source_;
  std::string content_;
  Chunks chunks_;
  JsonText text_;
  mutable std::vector<LazyBytes> buffers_;
  mutable std::vector<LazyBytes> decompressed_views_;
  mutable std::mutex files_mutex_;
  mutable std::set<std::filesystem::path> buffer_files_;
  mutable std::atomic<size_t> stored_bytes_;
  mutable std::atomic<size_t> unpacked_bytes_ = 0;
};

// The content of a "data:" URI, or nothing if the URI is another kind.
std::optional<std::string> embedded_bytes(const Field& uri);

// The path in any other URI. Some exporters leave out the escapes, so if only that names a file, it is as written.
std::string path_in(const Field& uri, const std::filesystem::path& model);

}  // namespace kiln::gltf
