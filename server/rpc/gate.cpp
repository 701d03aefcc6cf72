#include "server/rpc/gate.h"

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

grpc::Status attempt(const std::function<void()>& action) {
  try {
    action();
    return grpc::Status::OK;
  } catch (const InputError& error) {
    return status_of(grpc::INVALID_ARGUMENT, error);
  } catch (const AccessDenied& error) {
    return status_of(grpc::UNAUTHENTICATED, error);
  } catch (const Forbidden& error) {
    return status_of(grpc::PERMISSION_DENIED, error);
  } catch (const DiskFull& error) {
    return status_of(grpc::RESOURCE_EXHAUSTED, error);
  } catch (const Unavailable& error) {
    return status_of(grpc::UNAVAILABLE, error);
  } catch (const std::exception& error) {
    return status_of(grpc::FAILED_PRECONDITION, error);
  }
}

}  // namespace

class Gate::Doorman : public grpc::AuthMetadataProcessor {
 public:
  explicit Doorman(const Gate& gate) : gate_(gate) {}

  bool IsBlocking() const override { return false; }
  grpc::Status Process(const Headers& headers, grpc::AuthContext*, OutputMetadata*, OutputMetadata*) override {
    if (header(headers, ":path").starts_with("/grpc.health.v1.Health/")) return grpc::Status::OK;
    return attempt([&] { gate_.identify(token_in(headers)); });
  }

 private:
  const Gate& gate_;
};

// A handler's thread stays with its call until the caller has taken the reply, which a caller can put off for ever.
class Gate::CallWatcher : public grpc::experimental::ServerInterceptorFactoryInterface {
 public:
  explicit CallWatcher(Gate& gate) : gate_(gate) {}

  grpc::experimental::Interceptor* CreateServerInterceptor(grpc::experimental::ServerRpcInfo* info) override {
    if (info->type() != grpc::experimental::ServerRpcInfo::Type::UNARY) return nullptr;
    return std::make_unique<Call>(gate_, info->server_context()).release();
  }

 private:
  class Call : public grpc::experimental::Interceptor {
   public:
    Call(Gate& gate, const grpc::ServerContextBase* context) : gate_(gate), context_(context) {}
    ~Call() override {
      const std::scoped_lock lock(gate_.mutex_);
      gate_.calls_.erase(context_);
    }
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;

    void Intercept(grpc::experimental::InterceptorBatchMethods* methods) override { methods->Proceed(); }

   private:
    Gate& gate_;
    const grpc::ServerContextBase* context_;
  };

  Gate& gate_;
};

std::shared_ptr<grpc::AuthMetadataProcessor> Gate::doorman() const { return std::make_shared<Doorman>(*this); }

std::unique_ptr<grpc::experimental::ServerInterceptorFactoryInterface> Gate::call_watcher() {
  return std::make_unique<CallWatcher>(*this);
}

Caller Gate::identify(std::string_view token) const try {
  return identity_->identify(token);
} catch (const AccessDenied&) {
  throw;
} catch (const Error&) {
  throw Unavailable("the coordinator cannot read its tokens");
}

Caller Gate::admit(const grpc::ServerContext& context, Audience audience) const {
  if (identity_ == nullptr) return Caller::of_farm();
  Caller holder = identify(token_in(context.client_metadata()));
  const bool is_worker = holder.role == Role::kWorker;
  if (is_worker && audience == Audience::kPeople) throw Forbidden("this is a worker's token; use client.json");
  if (!is_worker && audience == Audience::kWorkers) throw Forbidden("this is a client's token; use worker.json");
  if (listener_ != nullptr) {
    listener_->trust(parse_peer(context.peer()), holder.name, Quotas::limit(holder.role, Quotas::Resource::kStreams));
  }
  return holder;
}

grpc::Status Gate::guard(const grpc::ServerContext& context, Audience audience, const Action& action) const {
  return attempt([&] {
    const Caller caller = admit(context, audience);
    try {
      action(caller);
    } catch (const Forbidden& error) {
      log_.warn("action refused", {{"by", caller.name}, {"reason", error.what()}});
      throw;
    }
  });
}

grpc::Status Gate::guard_call(const grpc::ServerContext& context, Audience audience, size_t request_bytes,
                              const Action& action) {
  return guard(context, audience, [&](const Caller& caller) {
    if (identity_ != nullptr) {
      Quotas::Claim call = claim(caller, Quotas::Resource::kCalls);
      const std::scoped_lock lock(mutex_);
      calls_[&context] = std::move(call);
    }
    const Quotas::Claim bytes = claim(caller, Quotas::Resource::kBytes, request_bytes);
    action(caller);
  });
}

Quotas::Claim Gate::claim(const Caller& caller, Quotas::Resource resource, size_t amount) const {
  return identity_ == nullptr ? nullptr : quotas_->take(caller, resource, static_cast<int64_t>(amount));
}

}  // namespace kiln
