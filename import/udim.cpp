#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/bitmap.h"
#include "import/files.h"

namespace kiln {
namespace {

namespace fs = std::filesystem;

// In a pattern, each of these stands for a number. No file's name holds one.
constexpr char kUdim = '\1';
constexpr char kColumnFrom0 = '\2';
constexpr char kRowFrom0 = '\3';
constexpr char kColumnFrom1 = '\4';
constexpr char kRowFrom1 = '\5';

// Those of Mari, Substance, Blender, Maya, Houdini, Arnold, RenderMan and OpenImageIO.
constexpr auto kTokens = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"<UDIM>", "\1"},
    {"<udim>", "\1"},
    {"%(UDIM)d", "\1"},
    {"$UDIM", "\1"},
    {"_MAPID_", "\1"},
    {"<UVTILE>", "u\4_v\5"},
    {"<uvtile>", "u\2_v\3"},
    {"<tile>", "_u\4_v\5"},
    {"u##v##", "u\2v\3"},
    {"<U>", "\4"},
    {"<V>", "\5"},
    {"<u>", "\2"},
    {"<v>", "\3"},
});

std::string with_marks(std::string name) {
  for (const auto& [token, marks] : kTokens) {
    if (const size_t at = name.find(token); at != std::string::npos) name.replace(at, token.size(), marks);
  }
  return name;
}

std::optional<int> take_number(std::string_view& name, char mark) {
  // Maya's <U> is a number alone, and OpenImageIO's has a letter before it.
  if (mark != kUdim && (name.starts_with('u') || name.starts_with('v'))) name.remove_prefix(1);
  const std::string_view digits = name.substr(0, 4);
  int number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  name.remove_prefix(end - digits.data());
  return error == std::errc() ? std::optional(number) : std::nullopt;
}

std::optional<UvSquare> match(std::string_view pattern, std::string_view name) {
  UvSquare square{0, 0};
  for (const char letter : pattern) {
    if (letter < kUdim || letter > kRowFrom1) {
      if (!name.starts_with(letter)) return std::nullopt;
      name.remove_prefix(1);
      continue;
    }
    const std::optional<int> number = take_number(name, letter);
    if (!number) return std::nullopt;
    if (letter == kUdim) square = {(*number - 1001) % 10, (*number - 1001) / 10};
    if (letter == kColumnFrom0 || letter == kColumnFrom1) square.first = *number - (letter == kColumnFrom1 ? 1 : 0);
    if (letter == kRowFrom0 || letter == kRowFrom1) square.second = *number - (letter == kRowFrom1 ? 1 : 0);
  }
  const auto [least, most] = std::minmax(square.first, square.second);
  return name.empty() && least >= 0 && most < Bitmap::kMaxUvSquares ? std::optional(square) : std::nullopt;
}

}  // namespace

std::map<UvSquare, fs::path> find_udim_tiles(const fs::path& pattern) {
  const std::string marked = with_marks(pattern.filename().string());
  if (marked == pattern.filename().string()) return {};
  const fs::path folder = pattern.parent_path();
  std::set<std::string> names;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder.empty() ? "." : folder, ignored)) {
    names.insert(entry.path().filename().string());
  }
  // A name in the very same letters comes before one in another case.
  std::map<UvSquare, fs::path> tiles;
  const std::string any_case = folded_name(marked);
  for (const std::string& name : names) {
    if (const std::optional<UvSquare> exact = match(marked, name)) {
      tiles[*exact] = folder / name;
    } else if (const std::optional<UvSquare> alike = match(any_case, folded_name(name))) {
      tiles.emplace(*alike, folder / name);
    }
  }
  return tiles;
}

}  // namespace kiln
