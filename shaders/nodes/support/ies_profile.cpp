#include "shaders/nodes/support/ies_profile.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/error.h"
#include "core/suggest.h"

namespace kiln {
namespace {

constexpr int kMostAngles = 10'000;
constexpr int kTypeC = 1;
constexpr int kTypeB = 2;
constexpr int kTypeA = 3;

class IesNumbers {
 public:
  explicit IesNumbers(std::string_view text) : rest_(text) {}

  float next() {
    constexpr std::string_view kSeparators = " \t\r\n,\x1a";
    const size_t start = rest_.find_first_not_of(kSeparators);
    if (start == std::string_view::npos) throw InputError("it ends before all of its numbers");
    rest_.remove_prefix(start);
    const std::string_view word = rest_.substr(0, rest_.find_first_of(kSeparators));
    rest_.remove_prefix(word.size());
    double number = 0;
    const auto [end, error] = std::from_chars(word.begin() + (word[0] == '+' ? 1 : 0), word.end(), number);
    if (error != std::errc() || end != word.end() || !(std::abs(number) < 1e12)) {
      throw InputError("expected a number, but found {}", in_quotes(word));
    }
    return static_cast<float>(number);
  }

  int count(int least, int most, std::string_view what) {
    const float number = next();
    if (number != std::floor(number) || number < static_cast<float>(least) || number > static_cast<float>(most)) {
      throw InputError("its {} is {}, and not a whole number from {} to {}", what, number, least, most);
    }
    return static_cast<int>(number);
  }

  std::vector<float> list(int size, float scale = 1) {
    std::vector<float> numbers(size);
    for (float& number : numbers) number = next() * scale;
    return numbers;
  }

 private:
  std::string_view rest_;
};

bool is_near(float angle, float other) { return std::abs(angle - other) < 1e-4F; }

void transpose(IesProfile& profile) {
  std::vector columns(profile.vertical.size(), std::vector<float>());
  for (const std::vector<float>& row : profile.candelas) {
    for (size_t i = 0; i < row.size(); ++i) columns[i].push_back(row[i]);
  }
  profile = {profile.vertical, profile.horizontal, columns};
}

// Each horizontal angle becomes `sum` less itself.
void reverse(IesProfile& profile, float sum) {
  for (float& angle : profile.horizontal) angle = sum - angle;
  std::ranges::reverse(profile.horizontal);
  std::ranges::reverse(profile.candelas);
}

void mirror_about_last(IesProfile& profile) {
  IesProfile image = profile;
  reverse(image, 2 * profile.horizontal.back());
  profile.horizontal.insert(profile.horizontal.end(), image.horizontal.begin() + 1, image.horizontal.end());
  profile.candelas.insert(profile.candelas.end(), image.candelas.begin() + 1, image.candelas.end());
}

// Types A and B measure from the middle of the beam, and may give only one side of it.
void unfold_about(IesProfile& profile, float middle) {
  if (is_near(profile.horizontal.front(), 0)) {
    reverse(profile, 0);
    mirror_about_last(profile);
  }
  for (float& angle : profile.horizontal) angle += middle;
}

void unfold_type_c(IesProfile& profile) {
  std::vector<float>& angles = profile.horizontal;
  if (angles.size() == 1 || is_near(angles.front(), 90)) {
    const float first = angles.front();
    for (float& angle : angles) angle -= first;
  }
  for (const float plane : {90.0F, 180.0F}) {
    if (is_near(angles.back(), plane)) mirror_about_last(profile);
  }
  // A file may leave out 360, since it is the same as 0.
  const float gap = 360 - angles.back();
  if (angles.size() == 1 ||
      (is_near(angles.front(), 0) && (is_near(gap, angles[1]) || is_near(gap, angles.back() - angles.end()[-2])))) {
    angles.push_back(360);
    profile.candelas.push_back(profile.candelas.front());
  }
}

}  // namespace

IesProfile IesProfile::parse(std::string_view text) {
  size_t tilt = text.find("TILT=");
  while (tilt != std::string_view::npos && tilt > 0 && text[tilt - 1] != '\n' && text[tilt - 1] != '\r') {
    tilt = text.find("TILT=", tilt + 1);
  }
  if (tilt == std::string_view::npos) throw InputError("it has no line that starts with TILT=");
  text.remove_prefix(tilt);
  IesNumbers numbers(text.substr(std::min(text.find_first_of("\r\n"), text.size())));
  if (text.starts_with("TILT=INCLUDE")) {
    numbers.next();
    numbers.list(2 * numbers.count(0, kMostAngles, "number of tilts"));
  }
  const float multiplier = numbers.list(3).back();
  const int verticals = numbers.count(2, kMostAngles, "number of vertical angles");
  const int horizontals = numbers.count(1, kMostAngles, "number of horizontal angles");
  const int type = numbers.count(kTypeC, kTypeA, "photometric type");
  // The unit, three sizes, two ballast factors and the watts.
  const std::vector<float> luminaire = numbers.list(7);

  IesProfile profile;
  profile.vertical = numbers.list(verticals);
  profile.horizontal = numbers.list(horizontals);
  if (!std::ranges::is_sorted(profile.vertical) || !std::ranges::is_sorted(profile.horizontal)) {
    throw InputError("its angles do not rise");
  }
  for (int row = 0; row < horizontals; ++row) {
    profile.candelas.push_back(numbers.list(verticals, multiplier * luminaire[4] * luminaire[5]));
  }

  // These two are laid on type C's sphere as Blender lays them.
  if (type == kTypeA) {
    unfold_about(profile, 0);
    reverse(profile, 180);
    for (float& angle : profile.vertical) angle += 90;
  } else if (type == kTypeB) {
    unfold_about(profile, 90);
    transpose(profile);
    unfold_about(profile, 90);
  } else {
    unfold_type_c(profile);
  }
  if (profile.horizontal.size() < 2 || profile.vertical.size() < 2) throw InputError("it has too few angles");
  return profile;
}

}  // namespace kiln
