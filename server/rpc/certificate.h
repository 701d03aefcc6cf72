#pragma once

#include <filesystem>
#include <string>

namespace kiln {

// Unless the file exists, writes a new private key and then its self-signed certificate there, in PEM.
void ensure_certificate(const std::filesystem::path& file);

// The SHA-256 of a PEM file's first certificate, as browsers show it. Throws InputError if there is none.
std::string certificate_fingerprint(const std::filesystem::path& file);

}  // namespace kiln
