#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "wire/forbidden.h"
#include "wire/messages.h"

namespace kiln {

// Each of the last three may do all that the one before may.
enum class Role : uint8_t { kWorker, kViewer, kArtist, kAdmin };

inline constexpr std::array<std::string_view, 4> kRoleNames{"worker", "viewer", "artist", "admin"};
inline std::string role_name(Role role) { return std::string(kRoleNames.at(static_cast<size_t>(role))); }

// Whom a call is from.
struct Caller {
  // Whoever holds the farm's own token for that role, which is kAdmin for client.json and kWorker for worker.json.
  static Caller of_farm(Role role = Role::kAdmin) { return {role_name(role), role}; }

  bool may_manage(const std::string& owner) const {
    return role == Role::kAdmin || (role == Role::kArtist && (name == owner || fold_case(name) == fold_case(owner)));
  }
  // The action completes "only an admin may".
  void require(Role least, std::string_view action) const {
    if (role >= least) return;
    constexpr std::array kHolders{"", "a person", "an artist or an admin", "an admin"};
    throw Forbidden("{} is {} {}, and only {} may {}", name, role == Role::kArtist ? "an" : "a", role_name(role),
                    kHolders.at(static_cast<size_t>(least)), action);
  }

  std::string name;
  Role role = Role::kViewer;
  // The one that was shown, if any.
  std::string token;
};

}  // namespace kiln
