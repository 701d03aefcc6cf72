#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/hash.h"
#include "core/tiling.h"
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

}  // namespace kiln
