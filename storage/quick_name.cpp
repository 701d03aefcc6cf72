#include "storage/quick_name.h"

#include <openssl/evp.h>

#include <algorithm>
#include <array>

namespace kiln {

Hash quick_name(const Hash& key, std::string_view content) {
  constexpr size_t kHalf = sizeof(Hash) / 2;
  // The rest of a Poly1305 key only hides the tag.
  std::array<uint8_t, 2 * kHalf> padded{};
  std::copy_n(key.digest.begin() + kHalf, kHalf, padded.begin());
  Hash name = key;
  if (EVP_Q_mac(nullptr, "POLY1305", nullptr, nullptr, nullptr, padded.data(), padded.size(),
                reinterpret_cast<const uint8_t*>(content.data()), content.size(), name.digest.data(), kHalf,
                nullptr) == nullptr) {
    // OpenSSL has no Poly1305 in FIPS mode.
    return Hash::of(content);
  }
  return name;
}

}  // namespace kiln
