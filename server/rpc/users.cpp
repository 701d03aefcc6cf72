#include "server/rpc/users.h"

#include <algorithm>
#include <ctime>

#include "core/suggest.h"
#include "core/text.h"
#include "storage/files.h"
#include "wire/limits.h"
#include "wire/messages.h"

namespace kiln {
namespace {

constexpr int kVersion = 1;
constexpr size_t kTokenBytes = 32;

Role role_named(std::string_view name) {
  const auto* found = std::ranges::find(kRoleNames, name);
  const auto role = static_cast<Role>(found - kRoleNames.begin());
  if (found == kRoleNames.end() || role == Role::kWorker) {
    throw InputError("a role is viewer, artist or admin, but this is {}", in_quotes(name));
  }
  return role;
}

void check_name(const std::string& name) {
  const std::string folded = fold_case(name);
  if (folded.empty() || name.size() > limits::kWordBytes || printable_line(name) != name || folded.starts_with(' ') ||
      folded.ends_with(' ')) {
    throw InputError("a name has 1 to {} bytes of plain text, with no space at either end", limits::kWordBytes);
  }
  if (folded == role_name(Role::kAdmin) || folded == role_name(Role::kWorker)) {
    throw InputError("{} stands for one of the farm's own join files; choose another name", in_quotes(name));
  }
}

}  // namespace

Users::Users(std::filesystem::path file) : file_(std::move(file)) {
  const std::optional<std::string> text = read_if_present(file_);
  if (!text) return;
  People people;
  try {
    const Value stored = Value::parse(*text);
    if (stored["version"].integer() > kVersion) throw Error("it was written by a newer Kiln");
    for (const Value& user : stored["users"].items()) {
      people[fold_case(user["name"].text())] = {{user["name"].text(), role_named(user["role"].text())},
                                                Hash::from_hex(user["token_sha256"].text()),
                                                user["added"].integer()};
    }
  } catch (const Error& error) {
    throw Error("{} cannot be used: {}", file_.string(), error.what());
  }
  adopt(std::move(people));
}

v1::User Users::add(const v1::User& wanted) {
  check_name(wanted.name());
  const std::string token = random_hex(kTokenBytes);
  const Person person{{wanted.name(), role_named(wanted.role())}, Hash::of(token), std::time(nullptr)};
  const std::scoped_lock lock(change_mutex_);
  People people = people_;
  if (people.size() >= limits::kUsers) throw InputError("a farm may have at most {} users", limits::kUsers);
  if (const auto [known, is_new] = people.try_emplace(fold_case(wanted.name()), person); !is_new) {
    throw InputError("there is already a user {}; for a new join file or role, remove them and add them again",
                     in_quotes(known->second.caller.name));
  }
  save(people);
  adopt(std::move(people));
  v1::User added = describe(person);
  added.set_token(token);
  return added;
}

v1::User Users::remove(const std::string& name) {
  const std::scoped_lock lock(change_mutex_);
  People people = people_;
  const auto removed = people.extract(fold_case(name));
  if (!removed && fold_case(name) == role_name(Role::kAdmin)) {
    throw InputError("\"admin\" is whoever holds client.json; `kiln token rotate` shuts its copies out");
  }
  if (!removed) throw InputError("there is no user {}", in_quotes(name.substr(0, limits::kNameBytes)));
  save(people);
  adopt(std::move(people));
  return describe(removed.mapped());
}

v1::UserList Users::list() const {
  const std::scoped_lock lock(mutex_);
  v1::UserList list;
  for (const auto& [name, person] : people_) *list.add_users() = describe(person);
  return list;
}

std::optional<Caller> Users::holder_of(const Hash& token) const {
  const std::scoped_lock lock(mutex_);
  const auto found = by_token_.find(token);
  return found == by_token_.end() ? std::nullopt : std::optional(found->second);
}

v1::User Users::describe(const Person& person) {
  v1::User user;
  user.set_name(person.caller.name);
  user.set_role(role_name(person.caller.role));
  user.set_added(person.added);
  return user;
}

void Users::save(const People& people) const {
  std::vector<Value> users;
  for (const auto& [name, person] : people) {
    users.push_back(Value::object({{"name", person.caller.name},
                                   {"role", role_name(person.caller.role)},
                                   {"token_sha256", person.token.hex()},
                                   {"added", person.added}}));
  }
  write_private_file(file_, Value::object({{"version", kVersion}, {"users", Value::list(users)}}).dump() + "\n",
                     Durability::kSurvivesPowerLoss);
}

void Users::adopt(People people) {
  const std::scoped_lock lock(mutex_);
  people_ = std::move(people);
  by_token_.clear();
  for (const auto& [name, person] : people_) by_token_[person.token] = person.caller;
}

}  // namespace kiln
