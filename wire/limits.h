#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

// The coordinator checks these itself. docs/farm.md lists them.
namespace kiln::limits {

inline constexpr size_t kMessageBytes = size_t{64} << 20;
inline constexpr size_t kSettingsBytes = size_t{32} << 20;
inline constexpr size_t kBlobBytes = size_t{4} << 30;
inline constexpr size_t kNameBytes = 1024;
inline constexpr size_t kNoteBytes = 4096;
inline constexpr int kFilesPerJob = 64;
inline constexpr int kPriority = 1'000'000;
inline constexpr int kTileSide = 1 << 16;
inline constexpr int64_t kTasksPerJob = 4'000'000;
inline constexpr int64_t kBlobsPerJob = 1'000'000;
inline constexpr int64_t kInputsPerTask = 1 << 18;
inline constexpr int64_t kInputsPerJob = 1'000'000'000;
inline constexpr int64_t kLiveTasks = 32'000'000;
inline constexpr size_t kLiveJobs = 100'000;
inline constexpr int kWorkerThreads = 1024;
inline constexpr int kWorkerSlots = 4096;
// Uploads and downloads at once. Each takes one of the 2,048 threads that answer calls.
inline constexpr int kTransfers = 1792;
inline constexpr int kTags = 64;
inline constexpr int kJobsBefore = 1024;
// Of a tag, or of a person's name.
inline constexpr size_t kWordBytes = 64;
inline constexpr size_t kPathBytes = 4096;
inline constexpr size_t kUsers = 10'000;

inline constexpr int kPageEntries = 1000;
inline constexpr size_t kChunkBytes = size_t{1} << 20;
// A result up to this size travels in the worker's stream and is stored in the database.
inline constexpr size_t kInlineBytes = size_t{32} << 10;
// The same on a farm with a bucket. Signing a URL takes more bytes than this.
inline constexpr size_t kInlineBytesWithBucket = 256;
inline constexpr int kSignaturesAtOnce = 4096;
inline constexpr int kStagePlaces = 64;
inline constexpr std::chrono::seconds kHeartbeat{1};

}  // namespace kiln::limits
