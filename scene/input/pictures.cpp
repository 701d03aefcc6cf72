#include "scene/input/pictures.h"

#include <fmt/format.h>
#include <tbb/parallel_for_each.h>

#include "core/error.h"
#include "core/suggest.h"
#include "scene/image/read_image.h"
#include "scene/input/files.h"

namespace kiln {

Pictures::Ticket Pictures::add_file(const std::filesystem::path& file) {
  log_.note(file);
  const auto [entry, is_new] = file_tickets_.try_emplace(file);
  if (is_new) entry->second = add({.origin = shown(file), .file = file});
  return entry->second;
}

Pictures::Ticket Pictures::add_companion(const std::filesystem::path& model, std::string_view written) {
  const std::optional<std::filesystem::path> file = find_companion(model, written);
  return file ? add_file(*file) : add({.origin = shown(model), .missing = in_quotes(written)});
}

Pictures::Ticket Pictures::add_embedded(std::string origin, std::string file_bytes) {
  return add({.origin = std::move(origin), .embedded = std::make_shared<const std::string>(std::move(file_bytes))});
}

Pictures::Ticket Pictures::add_converted(const Ticket& original, const std::string& name, Conversion convert) {
  const auto [entry, is_new] = converted_tickets_.try_emplace({original, name});
  if (!is_new) return entry->second;
  Source source = source_of(original);
  source.convert = std::move(convert);
  return entry->second = add(std::move(source));
}

Pictures::Ticket Pictures::add(Source source) {
  sources_.push_back(std::move(source));
  return std::to_string(sources_.size() - 1);
}

void Pictures::expect_present(const std::set<Ticket>& tickets) const {
  std::map<std::string, std::set<std::string>> missing_by_model;
  for (const Ticket& ticket : tickets) {
    const Source& source = source_of(ticket);
    if (!source.missing.empty()) missing_by_model[source.origin].insert(source.missing);
  }
  std::vector<std::string> complaints;
  complaints.reserve(missing_by_model.size());
  for (const auto& [model, files] : missing_by_model) {
    complaints.push_back(fmt::format("{}: {} missing: {}", model,
                                     files.size() == 1 ? "a file that it needs is" : "files that it needs are",
                                     fmt::join(files, ", ")));
  }
  if (!complaints.empty()) throw InputError("{}", fmt::join(complaints, "; "));
}

std::string Pictures::decode(const Source& source) {
  const Blob file_bytes = source.embedded ? source.embedded : std::make_shared<std::string>(read_file(source.file));
  return reading(source.origin, [&] {
    return source.convert ? source.convert(decode_image(*file_bytes)) : decode_image(*file_bytes);
  });
}

std::map<Pictures::Ticket, Hash> Pictures::store(const std::set<Ticket>& tickets, BlobSink& blobs) const {
  expect_present(tickets);
  std::map<Ticket, Hash> names;
  for (const Ticket& ticket : tickets) names[ticket] = {};
  tbb::parallel_for_each(names, [&](auto& entry) { entry.second = blobs.put(decode(source_of(entry.first))); });
  return names;
}

}  // namespace kiln
