#pragma once

#include <functional>
#include <stop_token>

#include "storage/home.h"

namespace kiln {

// In a coordinator's folder, where it puts copies of its databases when it is asked to.
inline constexpr const char* kSnapshotFolder = "snapshot";
// In the coordinator's folder of a backup, until a coordinator is started there.
inline constexpr const char* kBackupMark = "is-backup";

struct BackupReport {
  int64_t blobs = 0;
  int64_t copied_bytes = 0;
  // Empty, or the URL of the bucket that has the blobs.
  std::string bucket;
};

// Makes `folder` a home from which a coordinator can carry on, or brings such a backup up to date. One that is
// interrupted can still be used as it was. `take_snapshot` is called if a coordinator is running. Throws InputError,
// and changes nothing, if the folder holds anything else.
BackupReport back_up(const Home& home, const std::filesystem::path& folder, const std::function<void()>& take_snapshot,
                     const std::stop_token& stop);

}  // namespace kiln
