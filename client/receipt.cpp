#include "client/receipt.h"

#include <charconv>
#include <sstream>

#include "core/error.h"
#include "core/hash.h"
#include "core/text.h"
#include "storage/files.h"

namespace kiln {
namespace {

using FileClock = std::filesystem::file_time_type::clock;

// After this line come paths, each with a letter before it and a zero byte after it.
constexpr std::string_view kFormat = "kiln receipt 1";
constexpr char kOutput = 'o';
constexpr char kInput = 'i';

std::filesystem::path receipt_path(const Home& home, const v1::JobSpec& spec) {
  return home.data / "receipts" / Hash::of(spec.key()).hex();
}

std::filesystem::path compositor_path(const Home& home, const Value& settings) {
  return home.data / "receipts" / (Hash::from_hex(settings["compositor"].text()).hex() + ".blend");
}

void note_use(const std::filesystem::path& receipt) {
  std::error_code ignored;
  std::filesystem::last_write_time(receipt, FileClock::now(), ignored);
}

std::string bare_name(const std::string& path) {
  const std::string name = std::filesystem::path(path).filename();
  return name.empty() || name.starts_with('.') ? "kiln" + name : name;
}

// The folder dates from the last submission, so it is searched once a day at most.
void remove_old_receipts(const std::filesystem::path& folder) {
  using std::chrono::days;
  constexpr days kLife{90};
  const auto now = FileClock::now();
  std::error_code error;
  const auto last = std::filesystem::last_write_time(folder, error);
  if (error || floor<days>(last) == floor<days>(now)) return;
  for (std::filesystem::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    if (const auto used = entry->last_write_time(error); !error && used < now - kLife)
      std::filesystem::remove(entry->path(), error);
  }
}

}  // namespace

std::string make_job_key(WorkDate submitted) {
  return fmt::format("{}-{}", std::chrono::nanoseconds(submitted.time_since_epoch()).count(), random_hex(16));
}

std::optional<WorkDate> date_of_key(std::string_view key) {
  int64_t count = 0;
  const char* end = std::to_address(key.end());
  const auto [after, error] = std::from_chars(std::to_address(key.begin()), end, count);
  if (error != std::errc() || after == end || *after != '-' || count < 0) return std::nullopt;
  return WorkDate(std::chrono::nanoseconds(count));
}

void keep_receipt(const Home& home, const v1::JobSpec& spec, const Destination& destination) {
  std::string text = fmt::format("{}\n", kFormat);
  for (const auto& path : destination.paths) text += kOutput + std::filesystem::absolute(path).string() + '\0';
  for (const auto& path : destination.inputs) text += kInput + std::filesystem::absolute(path).string() + '\0';
  const std::filesystem::path receipt = receipt_path(home, spec);
  remove_old_receipts(receipt.parent_path());
  create_private_folder(receipt.parent_path(), Durability::kSurvivesPowerLoss);
  write_private_file(receipt, text, Durability::kSurvivesPowerLoss);
}

bool has_receipt(const Home& home, const v1::JobSpec& spec) {
  return std::filesystem::exists(receipt_path(home, spec));
}

Destination recall_destination(const Home& home, const v1::JobSpec& spec) {
  Destination destination{.job_name = bare_name(std::filesystem::path(spec.name()).stem()),
                          .job_file = printable_line(spec.name()),
                          .engine = spec.engine(),
                          .submitted = date_of_key(spec.key())};
  const std::optional<std::string> receipt = read_if_present(receipt_path(home, spec));
  if (!receipt) {
    for (const std::string& file : spec.files()) destination.paths.emplace_back(bare_name(file));
    return destination;
  }
  note_use(receipt_path(home, spec));
  std::istringstream text(*receipt);
  std::string line;
  if (std::getline(text, line); line != kFormat) {
    throw Error("{} was written by a newer Kiln", receipt_path(home, spec).string());
  }
  while (std::getline(text, line, '\0') && !line.empty()) {
    (line[0] == kOutput ? destination.paths : destination.inputs).emplace_back(line.substr(1));
  }
  return destination;
}

void keep_compositor(const Home& home, const Value& settings, const std::string& compositor) {
  write_private_file(compositor_path(home, settings), compositor, Durability::kSurvivesPowerLoss);
}

std::optional<std::string> recall_compositor(const Home& home, const Value& settings) {
  note_use(compositor_path(home, settings));
  return read_if_present(compositor_path(home, settings));
}

}  // namespace kiln
