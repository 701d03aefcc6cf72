#include "wire/versions.h"

#include "core/error.h"

namespace kiln {

const std::string& EngineVersion::of_kernel(std::string_view kernel) const {
  for (const auto& [prefix, version] : families) {
    if (kernel.starts_with(prefix)) return version;
  }
  return whole;
}

void ProtocolRange::admit(uint32_t client) const {
  if (client < oldest) {
    throw Error("this client speaks protocol {}, but the farm needs at least {}; upgrade Kiln on this machine", client,
                oldest);
  }
  if (client > newest) {
    throw Error(
        "this client speaks protocol {}, but the farm knows at most {}; upgrade the coordinator and its workers",
        client, newest);
  }
}

}  // namespace kiln
