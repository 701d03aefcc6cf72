#pragma once

#include "core/text.h"
#include "proto/farm.pb.h"
#include "server/dashboard/site.h"

// Between HTTP and the messages in which the coordinator takes and answers the dashboard's calls.
namespace kiln {

inline v1::WebRequest to_web_request(const HttpRequest& request) {
  v1::WebRequest call;
  call.set_is_action(request.method == "POST");
  call.set_path(request.path.substr(kApiPrefix.size()));
  for (const auto& [name, value] : request.parameters) (*call.mutable_parameters())[printable_line(name)] = value;
  return call;
}

inline HttpReply to_http_reply(v1::WebReply answer) {
  HttpReply reply{.type = answer.is_picture() ? "image/jpeg" : "application/json",
                  .body = std::move(*answer.mutable_body())};
  if (answer.is_behind()) reply.headers.emplace_back("Kiln-Behind", "1");
  return reply;
}

}  // namespace kiln
