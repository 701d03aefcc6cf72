#pragma once

#include <optional>

#include "proto/farm.pb.h"
#include "storage/blob_stream.h"
#include "wire/limits.h"

// Blobs cross a gRPC stream in chunks, whichever way they go.
namespace kiln {

// Returns false if the stream has ended.
template <class Stream>
bool write_chunks(Stream& stream, const Hash& name, BlobStream& content) {
  v1::BlobChunk chunk;
  if (static_cast<size_t>(content.left()) >= 2 * limits::kChunkBytes) {
    chunk.mutable_begins()->assign(name.bytes());
    chunk.set_size(content.left());
  }
  do {
    // The last chunk may be longer than the others, so that a tile just over their size travels in one.
    const auto left = static_cast<size_t>(content.left());
    const size_t length = left < 2 * limits::kChunkBytes ? left : limits::kChunkBytes;
    std::string& data = *chunk.mutable_data();
    data.reserve(length);
    while (data.size() < length) data += content.next(length - data.size());
    if (content.left() == 0) chunk.mutable_name()->assign(name.bytes());
    if (!stream.Write(chunk)) return false;
    chunk.Clear();
  } while (content.left() > 0);
  return true;
}

// Takes the place of a blob's chunks, or of those that are still to come.
template <class Stream>
bool write_missing(Stream& stream, const Hash& name) {
  v1::BlobChunk chunk;
  chunk.mutable_name()->assign(name.bytes());
  chunk.set_missing(true);
  return stream.Write(chunk);
}

struct ArrivingBlob {
  Hash name;
  // Empty if the sender lacks the blob. It is not checked, and must be read before the stream's next blob.
  std::optional<BlobStream> content;
};

// The next blob, or nothing at the stream's end.
template <class Stream>
std::optional<ArrivingBlob> read_chunks(Stream& stream) {
  const auto chunk = std::make_shared<v1::BlobChunk>();
  if (!stream.Read(chunk.get())) return std::nullopt;
  const bool is_whole = chunk->begins().empty();
  if (is_whole && chunk->name().empty()) throw Error("a blob came without its name; upgrade the Kiln that sent it");
  const Hash name = Hash::from_bytes(is_whole ? chunk->name() : chunk->begins());
  const size_t size = is_whole ? chunk->data().size() : chunk->size();
  if (chunk->missing()) return ArrivingBlob{name};
  if (size > limits::kBlobBytes) {
    throw InputError("a mesh, image or tile may take at most {} GiB", limits::kBlobBytes >> 30);
  }
  const auto source = [&stream, chunk, taken = size_t{0}](size_t most) mutable {
    if (taken == chunk->data().size()) {
      if (!stream.Read(chunk.get())) return std::string_view();
      taken = 0;
    }
    const std::string_view piece = std::string_view(chunk->data()).substr(taken, most);
    taken += piece.size();
    return piece;
  };
  return ArrivingBlob{name, BlobStream(static_cast<int64_t>(size), source)};
}

}  // namespace kiln
