#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/hash.h"
#include "core/value.h"

namespace kiln {

inline constexpr size_t kMostChunkBytes = 8 << 20;
inline constexpr size_t kMostUploadFiles = 50'000;

struct UploadedFile {
  std::string path;
  // Its bytes, in pieces that are named by their hashes.
  std::vector<Hash> chunks;
  // Of a file that Blender exported for one frame alone.
  std::optional<int> frame;

  static void fields(auto& self, auto& io) {
    io.required("path", self.path);
    io.optional("chunks", self.chunks);
    io.optional("frame", self.frame);
  }
};

// A tree of files, as a browser or the add-on describes it. The description is sent as a chunk too, whose name then
// stands for the whole.
struct Upload {
  // The description is {"files": [{"path": ..., "chunks": [...]}]}. A long one also has "parts": the names of further
  // chunks with "files". Throws InputError, or as `read_chunk` does.
  static Upload read(const Hash& name, const std::function<std::string(const Hash&)>& read_chunk);

  std::vector<UploadedFile> files;
};

// Returns a relative path with forward slashes. Throws InputError if it could lead out of its folder.
std::string checked_upload_path(std::string_view given);

}  // namespace kiln
