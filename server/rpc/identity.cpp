#include "server/rpc/identity.h"

#include <openssl/crypto.h>

#include <array>

#include "core/farm_errors.h"
#include "core/text.h"
#include "server/rpc/certificate.h"
#include "storage/files.h"
#include "wire/join_file.h"

namespace kiln {
namespace {

constexpr size_t kTokenBytes = 32;
constexpr std::array kRoles{Role::kAdmin, Role::kWorker};
constexpr std::string_view kCertificateStart = "-----BEGIN CERTIFICATE-----";

std::string file_stem(Role role) { return role == Role::kAdmin ? "client" : "worker"; }
std::filesystem::path token_file(const Home& home, Role role) { return home.server() / (file_stem(role) + ".token"); }

void renew_token(const Home& home, Role role) {
  write_private_file(token_file(home, role), random_hex(kTokenBytes), Durability::kSurvivesPowerLoss);
}

}  // namespace

Identity::Identity(Home home) : home_(std::move(home)), users_(home_.server() / "users.json") {
  const std::filesystem::path file = home_.server() / "identity.pem";
  ensure_certificate(file);
  const std::string pem = read_if_present(file).value_or("");
  const size_t split = pem.find(kCertificateStart);
  if (split == std::string::npos) throw Error("{} is damaged; delete it to make a new certificate", file.string());
  private_key_ = pem.substr(0, split);
  certificate_ = pem.substr(split);
  for (const Role role : kRoles) {
    if (token(role).empty()) renew_token(home_, role);
  }
}

std::string Identity::token(Role role) const {
  const std::string text = read_if_present(token_file(home_, role)).value_or("");
  return text.size() == 2 * kTokenBytes ? text : "";
}

Caller Identity::identify(std::string_view offered) const {
  std::optional<Caller> caller = users_.holder_of(Hash::of(offered));
  for (const Role role : {Role::kWorker, Role::kAdmin}) {
    if (!caller && is_secret(offered, token(role))) caller = Caller::of_farm(role);
  }
  if (!caller) throw AccessDenied("the coordinator does not accept this token; get its current join file");
  caller->token = offered;
  return *caller;
}

bool is_secret(std::string_view offered, std::string_view secret) {
  return !secret.empty() && offered.size() == secret.size() &&
         CRYPTO_memcmp(offered.data(), secret.data(), secret.size()) == 0;
}

void Identity::write_join_files(const std::string& address) const {
  const std::filesystem::path remembered = home_.server() / "address";
  if (read_if_present(remembered) != address) write_private_file(remembered, address, Durability::kSurvivesPowerLoss);
  create_private_folder(home_.join(), Durability::kSurvivesPowerLoss);
  for (const Role role : kRoles) {
    const JoinFile join{address, token(role), certificate_};
    join.write(home_.join() / (file_stem(role) + ".json"));
  }
}

void Identity::rotate_tokens(const Home& home) {
  const std::optional<std::string> address = read_if_present(home.server() / "address");
  if (!address) {
    throw InputError("no coordinator has run in {}; rotate tokens on its machine, with its KILN_HOME",
                     home.data.string());
  }
  for (const Role role : kRoles) renew_token(home, role);
  Identity(home).write_join_files(*address);
}

}  // namespace kiln
