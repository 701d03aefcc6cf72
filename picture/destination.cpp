#include "picture/destination.h"

namespace kiln {

bool Destination::holds_newer_work(const std::filesystem::path& file) const {
  return submitted && !force && work_date(file) > submitted;
}

Metadata job_metadata(const Value& settings, const Destination& destination) {
  Metadata metadata{{"Software", "Kiln " KILN_VERSION}};
  if (!destination.job_file.empty()) metadata.emplace_back("Job", destination.job_file);
  if (settings["kind"] == "render" && settings.has("samples"))
    metadata.emplace_back("Samples", std::to_string(settings["samples"].integer()));
  return metadata;
}

}  // namespace kiln
