#pragma once

#include <optional>
#include <string>

#include "server/rpc/users.h"
#include "storage/home.h"

namespace kiln {

// A coordinator's certificate, tokens and users, which are files in its home that only their owner can read.
class Identity {
 public:
  // Makes whichever of them do not exist yet.
  explicit Identity(Home home);

  const std::string& certificate() const { return certificate_; }
  const std::string& private_key() const { return private_key_; }

  Users& users() { return users_; }

  // The farm's own token for kAdmin or kWorker. It is read each time, so that a rotation takes effect at once. A
  // damaged one is empty.
  std::string token(Role role) const;
  // Throws AccessDenied unless the farm knows the token.
  Caller identify(std::string_view offered) const;
  void write_join_files(const std::string& address) const;
  // Replaces both tokens, and rewrites the join files. Throws InputError if no coordinator has used this home.
  static void rotate_tokens(const Home& home);

 private:
  Home home_;
  std::string certificate_;
  std::string private_key_;
  Users users_;
};

// Takes no longer for a closer guess. Nothing matches an empty secret.
bool is_secret(std::string_view offered, std::string_view secret);

}  // namespace kiln
