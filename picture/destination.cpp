#include "picture/destination.h"

#include "core/atomic_file.h"

namespace kiln {

bool Destination::holds_newer_work(const std::filesystem::path& file) const {
  return submitted && !force && work_date(file) > submitted;
}

WorkDate Destination::date_after(std::span<const std::filesystem::path> files) {
  WorkDate date = files.empty() ? WorkDate::clock::now() : time_at(AtomicFile(files.front()).descriptor());
  for (const std::filesystem::path& file : files) {
    if (const auto existing = work_date(file)) date = std::max(date, *existing + std::chrono::microseconds(1));
  }
  return submitted.emplace(date);
}

Metadata job_metadata(const Destination& destination, std::optional<int> samples) {
  Metadata metadata{{"Software", "Kiln " KILN_VERSION}};
  if (!destination.job_file.empty()) metadata.emplace_back("Job", destination.job_file);
  if (samples) metadata.emplace_back("Samples", std::to_string(*samples));
  return metadata;
}

}  // namespace kiln
