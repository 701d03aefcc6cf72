#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "storage/home.h"

namespace kiln {

enum class Role : uint8_t { kClient, kWorker };

// A coordinator's certificate and tokens, which are files in its home that only their owner can read.
class Identity {
 public:
  // Makes whichever of them do not exist yet.
  explicit Identity(Home home);

  const std::string& certificate() const { return certificate_; }
  const std::string& private_key() const { return private_key_; }

  // These two read the token each time, so that a rotation takes effect at once. A damaged one is empty.
  std::string token(Role role) const;
  bool is_token_of(Role role, std::string_view offered) const;
  void write_join_files(const std::string& address) const;
  // Replaces both tokens, and rewrites the join files. Throws InputError if no coordinator has used this home.
  static void rotate_tokens(const Home& home);

 private:
  Home home_;
  std::string certificate_;
  std::string private_key_;
};

// Takes no longer for a closer guess. Nothing matches an empty secret.
bool is_secret(std::string_view offered, std::string_view secret);

}  // namespace kiln
