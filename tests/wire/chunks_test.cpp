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

Blob receive(Pipe& pipe) {
  ArrivingBlob blob = read_chunks(pipe).value();
  return std::move(blob.content).value().checked(blob.name).read_all();
}

TEST(Chunks, CarryABlobOfAnyLengthInMessagesThatGrpcTakes) {
  constexpr size_t kChunk = limits::kChunkBytes;
  for (const size_t length : {size_t{0}, size_t{1}, kChunk, 2 * kChunk - 1, 2 * kChunk, 5 * kChunk + 24}) {
    std::string content(length, ' ');
    for (size_t at = 0; at < length; at += 1000) content[at] = static_cast<char>(at % 251);
    Pipe pipe;
    BlobStream stream(std::make_shared<std::string>(content));
    write_chunks(pipe, Hash::of(content), stream);
    EXPECT_TRUE(*receive(pipe) == content) << length;
    EXPECT_TRUE(pipe.chunks.empty());
  }
}

TEST(Chunks, ThatAreNotAllThereDoNotPassForTheBlob) {
  const Blob blob = std::make_shared<std::string>(3 * limits::kChunkBytes, 'a');
  for (const int lost : {0, 1, 2}) {
    Pipe pipe;
    BlobStream stream(blob);
    write_chunks(pipe, Hash::of(*blob), stream);
    pipe.chunks.erase(pipe.chunks.begin() + lost);
    EXPECT_THROW(receive(pipe), Error);
  }
}

TEST(Chunks, OfABlobPastTheLimitAreRefusedAtTheFirst) {
  Pipe pipe;
  v1::BlobChunk& chunk = pipe.chunks.emplace_back();
  chunk.mutable_begins()->assign(Hash().bytes());
  chunk.set_size(limits::kBlobBytes + 1);
  EXPECT_THROW(read_chunks(pipe), InputError);
}

}  // namespace
}  // namespace kiln
