#pragma once

#include <string_view>

// The child process that alone reads what people upload, inside a sandbox.
//
//   in/request.json   the "order", a JobOrder; the "task": "list", "import" or "preview"; and the "room" to unpack in
//   in/HASH           the upload's chunks
//   out/files         the upload, unpacked
//   out/cache         the job's blobs, laid out as a CacheFolder
//   out/result.json   the answer, or {"error": ...}
namespace kiln {

// It is no command for people, and has no help.
inline constexpr const char* kImporterCommand = "--import-upload";

// Takes the two arguments after the command.
[[noreturn]] void run_importer(const char* memory_bytes, const char* disk_bytes);

}  // namespace kiln
