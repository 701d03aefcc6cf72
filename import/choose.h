#pragma once

#include <filesystem>
#include <span>
#include <string_view>

namespace kiln {

// The index of the scene, camera, animation or variant that a job asks of a model, by its name or else by its number,
// from 0. Throws InputError with the choices.
size_t choose_in_model(const std::filesystem::path& model, std::string_view noun, std::string_view wanted,
                       std::span<const std::string_view> names);

}  // namespace kiln
