#include <algorithm>
#include <glm/geometric.hpp>
#include <limits>

#include "import/fbx/take.h"

namespace kiln::fbx {
namespace {

constexpr int kMoments = 32;
constexpr double kSamePose = 1e-2;

struct Candidate {
  size_t take = 0;
  std::string_view action;
};

using Candidates = std::vector<Candidate>;

// The file's still pose is a frame of the scene as it was animated, so the right take passes through it.
double distance_from_still_pose(const Take& take) {
  std::array<double, kMoments + 1> distances{};
  for (const auto& [object, properties] : take.tracks) {
    if (object->type != "Model") continue;
    for (const auto& [property, tracks] : properties) {
      const AnimatedValue value = take.value(*object, property);
      for (int moment = 0; moment <= kMoments; ++moment) {
        const double distance = glm::distance(value.at(take.duration * moment / kMoments), value.rest);
        distances[moment] = std::max(distances[moment], distance);
      }
    }
  }
  return std::ranges::min(distances);
}

// Keeps those whose cost is about the least.
template <class Cost>
void keep_cheapest(Candidates& candidates, const Cost& cost_of) {
  if (candidates.size() == 1) return;
  std::vector<double> costs(candidates.size());
  std::ranges::transform(candidates, costs.begin(), cost_of);
  const double least = std::ranges::min(costs);
  Candidates kept;
  for (size_t i = 0; i < costs.size(); ++i) {
    if (costs[i] <= least + kSamePose) kept.push_back(candidates[i]);
  }
  candidates = std::move(kept);
}

}  // namespace

std::vector<size_t> assigned_actions(const Document& document, std::span<const Take> takes) {
  if (!document.is_from_blender()) return {};
  std::map<std::string_view, Candidates> by_object;
  std::set<std::string_view> actions;
  bool any_is_shared = false;
  for (size_t i = 0; i < takes.size(); ++i) {
    const std::string_view name = takes[i].name;
    const size_t bar = name.find('|');
    if (bar == std::string_view::npos) continue;
    by_object[name.substr(0, bar)].push_back({i, name.substr(bar + 1)});
    any_is_shared |= !actions.insert(name.substr(bar + 1)).second;
  }
  if (!any_is_shared) return {};

  std::set<std::string_view> assigned;
  for (auto& [object, candidates] : by_object) {
    // This is what Blender calls the action that it makes for an object's first key.
    const std::string usual_name = fmt::format("{}Action", object);
    keep_cheapest(candidates, [&](const Candidate& one) { return one.action == usual_name ? 0 : 1; });
    keep_cheapest(candidates, [&](const Candidate& one) { return distance_from_still_pose(takes[one.take]); });
    if (candidates.size() == 1) assigned.insert(candidates.front().action);
  }
  std::vector<size_t> chosen;
  std::set<std::string_view> guesses;
  for (auto& [object, candidates] : by_object) {
    keep_cheapest(candidates, [&](const Candidate& one) { return assigned.contains(one.action) ? 1 : 0; });
    assigned.insert(candidates.front().action);
    chosen.push_back(candidates.front().take);
    if (candidates.size() > 1) guesses.insert(takes[chosen.back()].name);
  }
  document.warn_of(
      "the file does not say which action each object plays, unless it is exported with All Actions off; these are "
      "guesses",
      guesses);
  return chosen;
}

}  // namespace kiln::fbx
