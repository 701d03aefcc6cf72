#pragma once

namespace kiln {

// A node's `plan` finds this key among its parameters when the editor wants a rough answer at once. The node may then
// stop at one of its early stages, which the exact answer goes on from. No kernel sees the key, and no bake sets it.
inline constexpr const char* kDraftKey = "draft";

}  // namespace kiln
