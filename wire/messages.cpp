#include "wire/messages.h"

#include <array>

#include "core/error.h"

namespace kiln {

std::string pack(std::span<const Hash> names) {
  std::string packed;
  packed.reserve(names.size_bytes());
  for (const Hash& name : names) packed += name.bytes();
  return packed;
}

std::vector<Hash> unpack(std::string_view names) {
  std::vector<Hash> unpacked;
  unpacked.reserve(names.size() / sizeof(Hash));
  for (size_t at = 0; at < names.size(); at += sizeof(Hash)) {
    unpacked.push_back(Hash::from_bytes(names.substr(at, sizeof(Hash))));
  }
  return unpacked;
}

v1::Tiling to_message(const Tiling& tiling) {
  v1::Tiling message;
  message.mutable_grid()->set_width(tiling.grid.width);
  message.mutable_grid()->set_height(tiling.grid.height);
  message.mutable_tile()->set_width(tiling.tile.width);
  message.mutable_tile()->set_height(tiling.tile.height);
  return message;
}

Tiling from_message(const v1::Tiling& message) {
  const Tiling tiling{{message.grid().width(), message.grid().height()},
                      {message.tile().width(), message.tile().height()}};
  if (Rect::of(tiling.grid).empty() || Rect::of(tiling.tile).empty()) throw Error("a grid or its tiles are empty");
  return tiling;
}

std::string_view state_name(v1::JobState state) {
  constexpr std::array<std::string_view, 6> kNames{"queued", "running", "paused", "done", "failed", "cancelled"};
  return v1::JobState_IsValid(state) ? kNames.at(state) : "unknown";
}

bool has_ended(v1::JobState state) {
  return state == v1::JOB_STATE_DONE || state == v1::JOB_STATE_FAILED || state == v1::JOB_STATE_CANCELLED;
}

std::optional<v1::ControlRequest::Action> action_named(std::string_view name) {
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
