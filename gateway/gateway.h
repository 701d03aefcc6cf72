#pragma once

#include <map>

#include "gateway/visit.h"
#include "server/rpc/http_server.h"

namespace kiln {

// Answers the dashboard's calls at a distance from the coordinator, and does there what a client would: it imports
// uploads, submits jobs and makes their files. Each call is made with the token of the person who signed in.
// docs/dashboard.md lists the calls. Safe from several threads.
class Gateway {
 public:
  // The limits come from the environment. `fingerprint` is that of the HTTPS certificate, or null.
  Gateway(Connection& farm, const Home& home, const std::string& engine, Value fingerprint);

  // Throws AccessDenied unless it is a person's.
  void check_token(const std::string& token) const;
  // Takes a request that a Site has admitted.
  HttpReply answer(const HttpRequest& request);

 private:
  std::shared_ptr<Visit> begin_visit(const HttpRequest& request);

  Connection& farm_;
  std::filesystem::path people_;
  Value fingerprint_;
  GatewayResources resources_;
  std::mutex mutex_;
  // By the hash of a token. Each of that person's visits holds a reference.
  std::map<Hash, std::shared_ptr<UploadStore>> uploads_;
};

}  // namespace kiln
