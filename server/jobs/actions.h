#pragma once

#include <optional>
#include <string_view>

#include "proto/farm.pb.h"

namespace kiln {

// Commands and the dashboard call a job's actions by the same words.
inline std::optional<v1::ControlRequest::Action> action_named(std::string_view name) {
  using Request = v1::ControlRequest;
  if (name == "pause") return Request::ACTION_PAUSE;
  if (name == "resume") return Request::ACTION_RESUME;
  if (name == "cancel") return Request::ACTION_CANCEL;
  if (name == "retry") return Request::ACTION_RETRY;
  if (name == "remove") return Request::ACTION_REMOVE;
  if (name == "priority") return Request::ACTION_SET_PRIORITY;
  return std::nullopt;
}

}  // namespace kiln
