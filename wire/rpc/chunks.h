#pragma once

#include <optional>
#include <vector>

#include "core/blob.h"
#include "core/farm_errors.h"
#include "core/reserve_bytes.h"
#include "proto/farm.pb.h"
#include "wire/limits.h"

// Blobs cross a stream in chunks, whichever way they go.
namespace kiln {

// A null blob is sent as missing. Returns false if the stream has ended.
template <class Stream>
bool write_chunks(Stream& stream, const Hash& name, const Blob& blob) {
  std::string_view rest = blob ? *blob : std::string_view();
  v1::BlobChunk chunk;
  // The last chunk may be longer than the others, so that a tile just over their size travels in one.
  for (; rest.size() >= 2 * limits::kChunkBytes; rest.remove_prefix(limits::kChunkBytes)) {
    chunk.mutable_data()->assign(rest.substr(0, limits::kChunkBytes));
    if (!stream.Write(chunk)) return false;
  }
  chunk.mutable_data()->assign(rest);
  chunk.mutable_name()->assign(name.bytes());
  chunk.set_missing(!blob);
  return stream.Write(chunk);
}

// Joining them once copies less than a string that grows, and leaves no spare capacity in a blob that is kept.
inline std::string join_chunks(std::vector<std::string> pieces, size_t bytes) {
  if (pieces.size() == 1) return std::move(pieces.front());
  std::string content = reserve_bytes(bytes);
  for (std::string& piece : pieces) content += std::exchange(piece, {});
  return content;
}

// The next blob, checked against its name, or nothing at the stream's end.
template <class Stream>
std::optional<std::pair<Hash, Blob>> read_chunks(Stream& stream) {
  std::vector<std::string> pieces;
  size_t bytes = 0;
  for (v1::BlobChunk chunk; stream.Read(&chunk);) {
    bytes += chunk.data().size();
    if (bytes > limits::kBlobBytes) {
      throw InputError("a mesh, image or tile may take at most {} GiB", limits::kBlobBytes >> 30);
    }
    if (pieces.empty() || pieces.back().size() >= limits::kChunkBytes) {
      pieces.push_back(std::move(*chunk.mutable_data()));
    } else {
      pieces.back() += chunk.data();
    }
    if (chunk.name().empty()) continue;
    const Hash name = Hash::from_bytes(chunk.name());
    if (chunk.missing()) return std::pair(name, Blob());
    std::string content = join_chunks(std::move(pieces), bytes);
    if (Hash::of(content) != name) throw Error("blob {} does not match its name", name.hex());
    return std::pair(name, std::make_shared<const std::string>(std::move(content)));
  }
  return std::nullopt;
}

}  // namespace kiln
