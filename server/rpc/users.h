#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <optional>

#include "core/hash.h"
#include "proto/farm.pb.h"
#include "server/caller.h"

namespace kiln {

// The people who have join files of their own. The file holds only the hashes of their tokens. Safe from several
// threads.
class Users {
 public:
  explicit Users(std::filesystem::path file);

  // Both are on the disk when they return, and throw InputError. The first returns the person's token.
  v1::User add(const v1::User& wanted);
  v1::User remove(const std::string& name);
  v1::UserList list() const;

  std::optional<Caller> holder_of(const Hash& token) const;

 private:
  struct Person {
    Caller caller;
    Hash token;
    int64_t added = 0;
  };
  // By name, with its case folded.
  using People = std::map<std::string, Person>;

  static v1::User describe(const Person& person);
  void save(const People& people) const;
  void adopt(People people);

  std::filesystem::path file_;
  // Held through a change, so that the other is never held while the disk is written.
  std::mutex change_mutex_;
  mutable std::mutex mutex_;
  People people_;
  std::map<Hash, Caller> by_token_;
};

}  // namespace kiln
