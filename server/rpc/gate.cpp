#include "server/rpc/gate.h"

#include <algorithm>
#include <charconv>

#include "core/farm_errors.h"
#include "server/rpc/listener.h"
#include "wire/limits.h"

namespace kiln {
namespace {

using Headers = grpc::AuthMetadataProcessor::InputMetadata;

std::string_view header(const Headers& headers, const char* name) {
  const auto found = headers.find(name);
  return found == headers.end() ? std::string_view() : std::string_view(found->second.data(), found->second.size());
}

std::string_view token_in(const Headers& headers) {
  constexpr std::string_view kScheme = "Bearer ";
  const std::string_view value = header(headers, "authorization");
  return value.starts_with(kScheme) ? value.substr(kScheme.size()) : std::string_view();
}

// Such as "ipv4:192.0.2.1:80", or "ipv6:%5B::1%5D:80" with any zone after a further "%".
Address parse_peer(std::string_view uri) {
  constexpr std::string_view kBracket = "%5B";
  const size_t first = uri.find(':');
  const size_t last = uri.rfind(':');
  if (first == last) return {};
  std::string_view host = uri.substr(first + 1, last - first - 1);
  if (host.starts_with(kBracket)) host.remove_prefix(kBracket.size());
  Address peer{std::string(host.substr(0, host.find('%')))};
  std::from_chars(std::to_address(uri.begin()) + last + 1, std::to_address(uri.end()), peer.port);
  return peer;
}

// A status travels in a header, which must be small.
grpc::Status status_of(grpc::StatusCode code, const std::exception& error) {
  return {code, std::string(error.what()).substr(0, 2 * limits::kNameBytes)};
}

}  // namespace

class Gate::Doorman : public grpc::AuthMetadataProcessor {
 public:
  explicit Doorman(Gate gate) : gate_(gate) {}

  bool IsBlocking() const override { return false; }
  grpc::Status Process(const Headers& headers, grpc::AuthContext*, OutputMetadata*, OutputMetadata*) override {
    if (header(headers, ":path").starts_with("/grpc.health.v1.Health/")) return grpc::Status::OK;
    return gate_.admit(token_in(headers), {Role::kClient, Role::kWorker});
  }

 private:
  Gate gate_;
};

std::shared_ptr<grpc::AuthMetadataProcessor> Gate::doorman() const { return std::make_shared<Doorman>(*this); }

grpc::Status Gate::admit(const grpc::ServerContext& context, std::initializer_list<Role> roles) const {
  grpc::Status status = admit(token_in(context.client_metadata()), roles);
  if (status.ok() && listener_ != nullptr) listener_->trust(parse_peer(context.peer()));
  return status;
}

grpc::Status Gate::admit(std::string_view token, std::initializer_list<Role> roles) const {
  if (identity_ == nullptr) return grpc::Status::OK;
  const auto holds = [&](Role role) { return identity_->is_token_of(role, token); };
  try {
    if (std::ranges::any_of(roles, holds)) return grpc::Status::OK;
    if (holds(Role::kWorker)) return {grpc::PERMISSION_DENIED, "this is a worker's token; use client.json"};
    if (holds(Role::kClient)) return {grpc::PERMISSION_DENIED, "this is a client's token; use worker.json"};
  } catch (const Error&) {
    return {grpc::UNAVAILABLE, "the coordinator cannot read its tokens"};
  }
  return {grpc::UNAUTHENTICATED, "the coordinator does not accept this token; get its current join file"};
}

grpc::Status Gate::guard(const grpc::ServerContext& context, std::initializer_list<Role> roles,
                         const std::function<void()>& action) const {
  if (grpc::Status status = admit(context, roles); !status.ok()) return status;
  try {
    action();
    return grpc::Status::OK;
  } catch (const InputError& error) {
    return status_of(grpc::INVALID_ARGUMENT, error);
  } catch (const DiskFull& error) {
    return status_of(grpc::RESOURCE_EXHAUSTED, error);
  } catch (const std::exception& error) {
    return status_of(grpc::FAILED_PRECONDITION, error);
  }
}

}  // namespace kiln
