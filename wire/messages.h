#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/hash.h"
#include "core/tiling.h"
#include "core/value.h"
#include "proto/farm.pb.h"

// Conversions between messages and Kiln's own types.
namespace kiln {

std::string pack(std::span<const Hash> names);
// Throws InputError unless given whole names.
std::vector<Hash> unpack(std::string_view names);

v1::Tiling to_message(const Tiling& tiling);
// Throws Error unless every side is positive.
Tiling from_message(const v1::Tiling& message);

std::string_view state_name(v1::JobState state);
bool has_ended(v1::JobState state);
// Commands and the dashboard call a job's actions by the same words.
std::optional<v1::ControlRequest::Action> action_named(std::string_view name);
// Empty for what a client does by itself.
std::string_view action_name(v1::ControlRequest::Action action);

// As --json prints it, and as a webhook is sent it.
Value to_json(const v1::JobStatus& status);

// Writes rising numbers as --frames takes them, such as "1-99x2,104".
std::string describe_frames(std::span<const int> frames);

// For comparing text, in any script, without regard to case or to how its accents are encoded.
std::string fold_case(const std::string& text);
// Folds its case. Throws InputError unless it is one short word.
std::string checked_tag(const std::string& tag);

}  // namespace kiln
