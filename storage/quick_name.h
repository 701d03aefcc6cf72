#pragma once

#include <string_view>

#include "core/hash.h"

namespace kiln {

// Names a tile that never leaves this machine, seven times as fast as SHA-256 would. The name is the content's Poly1305
// tag and then the key, which is the second half of `key`. So a name is its own key, and anyone can check it.
//
// Without knowing the key, nobody can make two tiles of a megabyte collide with a chance above 2^-86 (Bernstein 2005).
// Whoever has seen a name can, so a farm never takes these.
Hash quick_name(const Hash& key, std::string_view content);

}  // namespace kiln
