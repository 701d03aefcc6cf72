#pragma once

#include <filesystem>
#include <optional>

#include "proto/farm.pb.h"
#include "storage/files.h"

namespace kiln {

// Who a worker is, from one run to the next. Each identity is a file that its worker keeps locked, so workers that
// share a home stay distinct, and one that is started again takes up the identity that was left.
class WorkerIdentity {
 public:
  // Takes an identity from the folder, or makes one, and puts it in the hello.
  WorkerIdentity(const std::filesystem::path& folder, v1::Hello& hello);

  // Without this, the next run counts as following a crash.
  void note_clean_exit() const;

 private:
  bool take(const std::filesystem::path& path);

  std::filesystem::path path_;
  std::optional<File> lock_;
};

}  // namespace kiln
