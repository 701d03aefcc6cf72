#pragma once

#include <span>
#include <string>

#include "core/check.h"
#include "import/model/model.h"

namespace kiln {

// The ways in which a job or an animation changes a checked material. Each returns a checked one.

// Whether a job's material, as written, has no type, so that it changes only the values that it gives.
bool is_edit(const Value& written);

// Whether the material's type has such a parameter.
bool declares(const Value& material, std::string_view key);

// A null restores the type's default, and an object without a type changes the texture that is there.
// Throws InputError.
Value edited(const Value& material, const Value& edit, const CheckContext& context, const std::string& place);

// A job's material, with what it keeps of the model's that it replaces.
Value inheriting(Value replacement, const Value& written, const Value& original);

Value animated(Value material, std::span<const Channel* const> channels, double seconds);

}  // namespace kiln
