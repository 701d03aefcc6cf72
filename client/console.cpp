#include "client/console.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <nlohmann/json.hpp>

#include "core/error.h"
#include "core/text.h"

namespace kiln {
namespace {

void write_remark(std::string_view prefix, std::string_view text) {
  std::ignore = std::fputs(fmt::format("{}{}\n", prefix, printable(text)).c_str(), stderr);
}

}  // namespace

void Console::print(std::string_view text) {
  if (text.ends_with('\n')) text.remove_suffix(1);
  print_bytes(printable(text) + '\n');
}

// JSON lets C1 control codes stand as they are, but terminals obey them.
void Console::print_json(const Value& value) {
  print_bytes(value.json().dump(-1, ' ', /*ensure_ascii=*/true, nlohmann::json::error_handler_t::replace) + '\n');
}

void Console::print_bytes(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), stdout) != bytes.size() || std::fflush(stdout) != 0)
    throw Error("cannot write to standard output");
}

void Console::print_table(const std::vector<std::vector<std::string>>& rows) {
  std::vector<size_t> widths(rows.front().size());
  for (const auto& row : rows) {
    for (size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], row[column].size());
  }
  std::string table;
  for (const auto& row : rows) {
    for (size_t column = 0; column < row.size(); ++column) {
      table += fmt::format("{:{}}  ", printable_line(row[column]), widths[column]);
    }
    table.erase(table.find_last_not_of(' ') + 1);
    table += '\n';
  }
  print(table);
}

void Console::warn(std::string_view text) { write_remark("kiln: warning: ", text); }

void Console::error(std::string_view text) { write_remark("kiln: ", text); }

void Console::remark(std::string_view text) const {
  if (!quiet) write_remark("", text);
}

std::string describe_seconds(double seconds) {
  if (seconds < 10) return fmt::format("{:.1f} s", seconds);
  const auto whole = static_cast<int64_t>(std::min(seconds, 1e9));
  if (whole < 60) return fmt::format("{} s", whole);
  if (whole < 3600) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  return fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

std::string describe_date(int64_t seconds) { return fmt::format("{:%Y-%m-%d %H:%M}", fmt::localtime(seconds)); }

}  // namespace kiln
