#include "wire/join_file.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "core/error.h"
#include "core/value.h"
#include "storage/files.h"

namespace kiln {
namespace {

constexpr int kVersion = 1;
constexpr uintmax_t kMaxBytes = 1 << 20;

bool made_of(std::string_view text, std::string_view punctuation) {
  return !text.empty() && std::ranges::all_of(text, [&](unsigned char character) {
    return std::isalnum(character) != 0 || punctuation.find(static_cast<char>(character)) != std::string_view::npos;
  });
}

JoinFile parse(const std::string& text) {
  Value file;
  try {
    file = Value::parse(text);
  } catch (const InputError&) {
    throw Error("it is not JSON in UTF-8");
  }
  if (file["version"].is_number() && file["version"].precise_number() > kVersion) {
    throw Error("it was written by a newer Kiln");
  }
  const auto field = [&](const char* key) {
    if (!file[key].is_text()) throw Error("it has no \"{}\"", key);
    return file[key].text();
  };
  return {Address::parse(field("address"), "its address").text(), field("token"), field("certificate")};
}

}  // namespace

JoinFile JoinFile::read(const std::filesystem::path& path) {
  JoinFile file;
  try {
    if (!std::filesystem::exists(path)) throw Error("there is no such file");
    if (std::filesystem::is_regular_file(path) && std::filesystem::file_size(path) > kMaxBytes) {
      throw Error("it is too large");
    }
    file = parse(read_if_present(path).value_or(""));
    if (!file.token.empty() && !made_of(file.token, "-_.~+/= ")) throw Error("its token is damaged");
    // Given no certificate, gRPC would trust every public authority.
    if (file.certificate.find("-----BEGIN CERTIFICATE-----") == std::string::npos) {
      throw Error("its certificate is damaged");
    }
  } catch (const std::exception& error) {
    throw InputError("{}: not a usable join file, as `kiln server` writes: {}", path.string(), error.what());
  }
  return file;
}

void JoinFile::write(const std::filesystem::path& path) const {
  const Value file =
      Value::object({{"version", kVersion}, {"address", address}, {"token", token}, {"certificate", certificate}});
  const std::string text = file.dump() + "\n";
  // Writing only what changed lets a coordinator restart on a full disk.
  if (read_if_present(path) != text) write_private_file(path, text, Durability::kSurvivesPowerLoss);
}

Address Address::parse(const std::string& text, const std::string& place) {
  const size_t colon = std::min(text.rfind(':'), text.size());
  Address address{text.substr(0, colon), -1};
  const char* end = text.data() + text.size();
  if (colon < text.size() && std::from_chars(&text[colon + 1], end, address.port).ptr != end) address.port = -1;
  const bool bracketed = address.host.starts_with('[') && address.host.ends_with(']');
  if (bracketed) address.host = address.host.substr(1, address.host.size() - 2);
  if (!made_of(address.host, bracketed ? ":.%" : "-_.") || address.port < 0 || address.port > UINT16_MAX) {
    throw InputError("{} is \"{}\", but should be HOST:PORT, such as 127.0.0.1:7420", place, text);
  }
  return address;
}

std::string Address::text() const {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port) : fmt::format("[{}]:{}", host, port);
}

}  // namespace kiln
