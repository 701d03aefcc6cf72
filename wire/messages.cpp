#include "wire/messages.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <memory>

#include "core/error.h"
#include "core/suggest.h"
#include "core/text.h"
#include "wire/limits.h"

namespace kiln {
namespace {

using Action = v1::ControlRequest::Action;

constexpr auto kActions = std::to_array<std::pair<std::string_view, Action>>({
    {"pause", v1::ControlRequest::ACTION_PAUSE},
    {"resume", v1::ControlRequest::ACTION_RESUME},
    {"cancel", v1::ControlRequest::ACTION_CANCEL},
    {"retry", v1::ControlRequest::ACTION_RETRY},
    {"remove", v1::ControlRequest::ACTION_REMOVE},
    {"priority", v1::ControlRequest::ACTION_SET_PRIORITY},
});

template <class Items>
Value list_of(const Items& items) {
  return Value::list({items.begin(), items.end()});
}

}  // namespace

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
  constexpr std::array<std::string_view, 7> kNames{"queued", "running",   "paused", "done",
                                                   "failed", "cancelled", "waiting"};
  return v1::JobState_IsValid(state) ? kNames.at(state) : "unknown";
}

bool has_ended(v1::JobState state) {
  return state == v1::JOB_STATE_DONE || state == v1::JOB_STATE_FAILED || state == v1::JOB_STATE_CANCELLED;
}

std::optional<Action> action_named(std::string_view name) {
  const auto* found = std::ranges::find(kActions, name, &std::pair<std::string_view, Action>::first);
  return found == kActions.end() ? std::nullopt : std::optional(found->second);
}

std::string_view action_name(Action action) {
  const auto* found = std::ranges::find(kActions, action, &std::pair<std::string_view, Action>::second);
  return found == kActions.end() ? "" : found->first;
}

Value to_json(const v1::JobStatus& status) {
  const auto if_set = [](const auto& value) {
    return value == std::decay_t<decltype(value)>() ? Value() : Value(value);
  };
  return Value::object({
      {"id", status.id()},
      {"name", status.name()},
      {"owner", status.owner()},
      {"file", status.file()},
      {"kind", status.kind()},
      {"state", std::string(state_name(status.state()))},
      {"priority", status.priority()},
      {"needs", list_of(status.needs())},
      {"after", list_of(status.after())},
      {"outputs", list_of(status.outputs())},
      {"frames", if_set(status.frames())},
      {"frame_count", status.frame_count()},
      {"frames_done", status.frames_done()},
      {"failed_frames", if_set(status.failed_frames())},
      {"submitted", status.submitted()},
      {"started", if_set(status.started())},
      {"ended", if_set(status.ended())},
      {"core_hours", status.core_seconds() / 3600},
      {"tasks", status.tasks()},
      {"ran", status.ran()},
      {"cached", status.cached()},
      {"progress", status.progress()},
      {"seconds_left", if_set(status.seconds_left())},
      {"samples", if_set(status.samples())},
      {"note", if_set(status.note())},
      {"cpu_class", if_set(status.cpu_class())},
      {"fetched", status.fetched()},
  });
}

std::string describe_frames(std::span<const int> frames) {
  std::string text;
  while (!frames.empty()) {
    const int step = frames.size() > 1 ? frames[1] - frames[0] : 1;
    size_t count = 1;
    while (count < frames.size() && frames[count] - frames[count - 1] == step) ++count;
    if (step > 1 && count < 3) count = 1;
    text += fmt::format("{}{}", text.empty() ? "" : ",", frames[0]);
    if (count > 1) text += fmt::format("-{}", frames[count - 1]);
    if (count > 1 && step > 1) text += fmt::format("x{}", step);
    frames = frames.subspan(count);
  }
  return text;
}

std::string fold_case(const std::string& text) {
  if (std::ranges::all_of(text, isascii)) return lower_case(text);
  const std::unique_ptr<uint8_t, decltype(&std::free)> folded(
      utf8proc_NFKC_Casefold(reinterpret_cast<const uint8_t*>(text.c_str())), std::free);
  return folded ? reinterpret_cast<const char*>(folded.get()) : text;
}

std::string checked_tag(const std::string& tag) {
  std::string folded = fold_case(tag);
  if (folded.empty() || folded.size() > limits::kWordBytes || printable_line(folded) != folded ||
      folded.find_first_of(" ,") != std::string::npos) {
    throw InputError("a tag is one word of up to {} bytes, such as \"farm\", but this is {}", limits::kWordBytes,
                     in_quotes(tag));
  }
  return folded;
}

}  // namespace kiln
