#include "import/elevation/ascii_grid.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "core/suggest.h"
#include "import/files.h"
#include "import/model/line_reader.h"

namespace kiln {
namespace {

constexpr auto kKeys = std::to_array<std::string_view>(
    {"ncols", "nrows", "xllcorner", "yllcorner", "xllcenter", "yllcenter", "cellsize", "dx", "dy", "nodata_value"});
constexpr double kMaxSide = 1 << 30;
constexpr char kDosEndOfFile = '\x1a';

class GridReader {
 public:
  GridReader(const std::filesystem::path& path, std::string_view text) : lines_(path, text), text_(text) {}

  AsciiGrid::Header read_header() {
    AsciiGrid::Header header;
    while (lines_.next_line() && is_key(lines_.peek_word())) {
      const std::string key = lower_case(lines_.word());
      if (std::ranges::count(kKeys, key) == 0)
        fail(fmt::format("unknown key {}{}", in_quotes(key), suggest(key, kKeys)));
      const double value = next_number(/*commas=*/true);
      const bool is_count = key == "ncols" || key == "nrows";
      if (!std::isfinite(value) && key != "nodata_value") fail(fmt::format("{} must be a finite number", key));
      if (is_count && (value < 1 || value > kMaxSide || value != std::floor(value)))
        fail(fmt::format("{} is not a count", value));
      if ((key == "cellsize" || key == "dx" || key == "dy") && value <= 0) fail(fmt::format("{} must be above 0", key));
      if (!header.emplace(key, value).second) fail(fmt::format("{} is given twice", key));
      if (lines_.has_word()) fail(fmt::format("{} follows the value of {}", in_quotes(lines_.word()), key));
    }
    return header;
  }

  std::vector<float> read_values() {
    std::vector<float> values;
    if (!lines_.has_word()) return values;
    // Among values that have points, a comma could only part thousands or columns.
    const bool commas = text_.find('.', lines_.peek_word().data() - text_.data()) == std::string_view::npos;
    do {
      while (lines_.has_word()) values.push_back(static_cast<float>(next_number(commas)));
    } while (lines_.next_line());
    return values;
  }

 private:
  static std::optional<double> number_in(std::string_view word, bool commas) {
    if (const std::optional<double> number = parse_number(word)) return number;
    std::string changed = lower_case(word);
    if (changed == "null") return std::numeric_limits<double>::quiet_NaN();
    if (commas) std::ranges::replace(changed, ',', '.');
    return parse_number(changed);
  }

  static bool is_key(std::string_view word) {
    return std::isalpha(static_cast<unsigned char>(word[0])) != 0 && !number_in(word, /*commas=*/false);
  }

  double next_number(bool commas) {
    const std::string_view word = lines_.word();
    const std::optional<double> number = number_in(word, commas);
    if (!number) fail(fmt::format("{} is not a number", in_quotes(word)));
    return *number;
  }

  [[noreturn]] void fail(std::string_view cause) const { throw InputError("line {}: {}", lines_.line_number(), cause); }

  LineReader lines_;
  std::string_view text_;
};

}  // namespace

AsciiGrid read_ascii_grid(const std::filesystem::path& path, bool with_values) {
  std::string text = as_utf8(read_file(path));
  if (text.ends_with(kDosEndOfFile)) text.pop_back();
  GridReader reader(path, text);
  AsciiGrid::Header header = reader.read_header();
  const bool is_oblong = header.contains("dx") && header.contains("dy");
  for (const char* key : {"ncols", "nrows", is_oblong ? "dx" : "cellsize"}) {
    if (!header.contains(key)) throw InputError("its header has no {}", key);
  }
  if (!with_values) return {std::move(header), {}};
  const double columns = header.at("ncols");
  const double rows = header.at("nrows");
  std::vector<float> values = reader.read_values();
  if (static_cast<double>(values.size()) != columns * rows) {
    throw InputError("its header promises {:.0f} x {:.0f} values, but it has {}", columns, rows, values.size());
  }
  return {std::move(header), std::move(values)};
}

}  // namespace kiln
