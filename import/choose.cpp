#include "import/choose.h"

#include <algorithm>
#include <string>
#include <vector>

#include "core/error.h"
#include "core/suggest.h"
#include "import/files.h"

namespace kiln {

size_t choose_in_model(const std::filesystem::path& model, std::string_view noun, std::string_view wanted,
                       std::span<const std::string_view> names) {
  const auto named = std::ranges::find(names, wanted);
  if (named != names.end()) return named - names.begin();
  std::vector<std::string> labels;
  for (size_t i = 0; i < names.size(); ++i) {
    if (wanted == std::to_string(i)) return i;
    labels.push_back(names[i].empty() ? std::to_string(i) : std::string(names[i]));
  }
  const std::vector<std::string_view> choices(labels.begin(), labels.end());
  throw InputError("{} has no {} {}{}", shown(model), noun, in_quotes(wanted),
                   names.empty() ? ", nor any other" : suggest(wanted, choices));
}

}  // namespace kiln
