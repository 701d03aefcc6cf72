#pragma once

#include <string>
#include <string_view>

namespace kiln {

// All three come from the parameter declarations.

// Help for one job kind, shader or other declared name, or an index if the name is empty. Throws InputError.
std::string describe(std::string_view name);
// The JSON Schema of job files, or of one declared name.
std::string describe_schema(std::string_view name);
// The reference page, docs/reference.md.
std::string describe_markdown();

}  // namespace kiln
