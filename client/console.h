#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/value.h"

namespace kiln {

// All that a command says. Results go to standard output and the rest to standard error, with control codes escaped.
struct Console {
  bool quiet = false;
  bool json = false;
  // Whether another program reads a job's progress and tiles as they come. It implies `json`.
  bool stream = false;
  // The same, for its progress alone.
  bool progress = false;

  // What the command was asked for.
  static void print(std::string_view text);
  static void print_json(const Value& value);
  static void print_bytes(std::string_view bytes);
  // The first row holds the headings.
  static void print_table(const std::vector<std::vector<std::string>>& rows);
  static void warn(std::string_view text);
  static void error(std::string_view text);
  // Silenced by --quiet.
  void remark(std::string_view text) const;
};

// Such as "0.4 s", "3 min 05 s" or "2 h 10 min".
std::string describe_seconds(double seconds);
// Takes seconds since 1970, and gives the local date and time.
std::string describe_date(int64_t seconds);

}  // namespace kiln
