#include "wire/rpc/chunks.h"

#include <gtest/gtest.h>

#include <deque>

namespace kiln {
namespace {

// NOLINTBEGIN(readability-identifier-naming): the names are those of gRPC's streams.
struct Pipe {
  bool Write(const v1::BlobChunk& chunk) {
    // What gRPC takes unless it is told otherwise.
    EXPECT_LT(chunk.ByteSizeLong(), size_t{4} << 20);
    chunks.push_back(chunk);
    return true;
  }

  bool Read(v1::BlobChunk* chunk) {
    if (chunks.empty()) return false;
    *chunk = std::move(chunks.front());
    chunks.pop_front();
    return true;
  }

  std::deque<v1::BlobChunk> chunks;
};
// NOLINTEND(readability-identifier-naming)

TEST(Chunks, CarryABlobOfAnyLengthInMessagesThatGrpcTakes) {
  constexpr size_t kChunk = limits::kChunkBytes;
  for (const size_t length : {size_t{0}, size_t{1}, kChunk, 2 * kChunk - 1, 2 * kChunk, 5 * kChunk + 24}) {
    std::string content(length, ' ');
    for (size_t at = 0; at < length; at += 1000) content[at] = static_cast<char>(at % 251);
    Pipe pipe;
    write_chunks(pipe, Hash::of(content), std::make_shared<std::string>(content));
    const auto arrived = read_chunks(pipe);
    EXPECT_TRUE(arrived && *arrived->second == content) << length;
    EXPECT_TRUE(pipe.chunks.empty());
  }
}

TEST(Chunks, ThatAreNotAllThereDoNotPassForTheBlob) {
  const Blob blob = std::make_shared<std::string>(3 * limits::kChunkBytes, 'a');
  Pipe pipe;
  write_chunks(pipe, Hash::of(*blob), blob);
  pipe.chunks.pop_front();
  EXPECT_THROW(read_chunks(pipe), Error);
}

}  // namespace
}  // namespace kiln
