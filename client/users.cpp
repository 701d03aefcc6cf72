// `kiln user add`, `list` and `remove`.
#include <fcntl.h>

#include "client/commands.h"
#include "core/error.h"
#include "core/text.h"
#include "storage/files.h"

namespace kiln {
namespace {

Value to_json(const v1::User& user) {
  return Value::object({{"name", user.name()}, {"role", user.role()}, {"added", user.added()}});
}

v1::User user_named(const std::string& name) {
  if (printable_line(name) != name) throw InputError("a name must be plain text");
  v1::User user;
  user.set_name(name);
  return user;
}

}  // namespace

// A token is given out only once, so the file is made first. It never replaces one, which may be someone's only key.
void add_user_command(const Session& session, const std::string& name, const std::string& role,
                      const std::filesystem::path& join_file) {
  v1::User user = user_named(name);
  user.set_role(role);
  const std::filesystem::path path = std::filesystem::absolute(join_file);
  try {
    const File placeholder(path, O_WRONLY | O_CREAT | O_EXCL);
  } catch (const Error& error) {
    if (std::filesystem::exists(path)) throw InputError("{} already exists; choose another name", join_file.string());
    throw InputError("{}", error.what());
  }
  try {
    session.patiently([&] { user = session.connection.add_user(user, session.stop); });
    JoinFile join = session.connection.join();
    join.token = user.token();
    join.write(path);
  } catch (const Error&) {
    std::filesystem::remove(path);
    if (!user.token().empty()) session.connection.remove_user(user, {});
    throw;
  }
  if (session.console.json) Console::print_json(to_json(user).with("join_file", join_file.string()));
  session.console.remark(fmt::format("Added {}, with the role {}. Give them {} as carefully as you would a password.",
                                     user.name(), user.role(), join_file.string()));
}

void remove_user_command(const Session& session, const std::string& name) {
  v1::User user;
  session.patiently([&] { user = session.connection.remove_user(user_named(name), session.stop); });
  if (session.console.json) Console::print_json(to_json(user));
  session.console.remark(fmt::format("Removed {}. Their join file no longer works, and their jobs stay.", user.name()));
}

void list_users_command(const Session& session) {
  v1::UserList users;
  session.patiently([&] { users = session.connection.list_users(session.stop); });
  std::vector<Value> list;
  std::vector<std::vector<std::string>> rows{{"NAME", "ROLE", "ADDED"}};
  for (const v1::User& user : users.users()) {
    list.push_back(to_json(user));
    rows.push_back({user.name(), user.role(), describe_date(user.added())});
  }
  if (session.console.json) {
    Console::print_json(Value::list(list));
  } else if (list.empty()) {
    session.console.remark(
        "No users, apart from whoever holds client.json. Add one with `kiln user add NAME -o FILE`.");
  } else {
    Console::print_table(rows);
  }
}

}  // namespace kiln
