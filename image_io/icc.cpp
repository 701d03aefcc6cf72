#include <lcms2.h>
#include <tbb/parallel_for.h>

#include <array>
#include <limits>
#include <memory>
#include <vector>

#include "core/bitmap.h"
#include "image_io/color_space.h"
#include "image_io/shared_library.h"

namespace kiln {
namespace {

const SharedLibrary& little_cms() {
  static const SharedLibrary library("liblcms2.so.2");
  return library;
}

#define KILN_CMS(function) (little_cms().find<decltype(function)>(#function))

using Profile = std::unique_ptr<void, decltype(&cmsCloseProfile)>;

Profile own(cmsHPROFILE profile) { return {profile, KILN_CMS(cmsCloseProfile)}; }

Profile open_profile(std::string_view bytes) {
  return own(KILN_CMS(cmsOpenProfileFromMem)(bytes.data(), bytes.size()));
}

Profile linear_rec709() {
  const auto at = [](glm::dvec2 xy) { return cmsCIExyY{xy.x, xy.y, 1}; };
  const cmsCIExyY white = at(kRec709.white);
  const cmsCIExyYTRIPLE corners{at(kRec709.red), at(kRec709.green), at(kRec709.blue)};
  const std::unique_ptr<cmsToneCurve, decltype(&cmsFreeToneCurve)> line(KILN_CMS(cmsBuildGamma)(nullptr, 1),
                                                                        KILN_CMS(cmsFreeToneCurve));
  const std::array curves{line.get(), line.get(), line.get()};
  return own(KILN_CMS(cmsCreateRGBProfile)(&white, &corners, curves.data()));
}

using Transform = std::function<void(const void* from, void* to, size_t count)>;

// Empty if the profile does not suit the format.
Transform make_transform(const Profile& from, uint32_t from_format, const Profile& to, uint32_t to_format,
                         uint32_t flags = 0) {
  cmsHTRANSFORM made = from ? KILN_CMS(cmsCreateTransform)(from.get(), from_format, to.get(), to_format,
                                                           INTENT_RELATIVE_COLORIMETRIC, flags)
                            : nullptr;
  if (made == nullptr) return {};
  return [transform = std::shared_ptr<void>(made, KILN_CMS(cmsDeleteTransform)), run = KILN_CMS(cmsDoTransform)](
             const void* source, void* target, size_t count) { run(transform.get(), source, target, count); };
}

// A grey picture has its value in each of three channels.
ColorTransform for_each_channel(const Transform& of_grey) {
  return {[of_grey](std::span<glm::vec4> texels) {
    std::vector<std::array<glm::vec3, 4>> greys(texels.size());
    of_grey(texels.data(), greys.data(), 4 * texels.size());
    for (size_t i = 0; i < texels.size(); ++i) texels[i] = {greys[i][0].g, greys[i][1].g, greys[i][2].g, texels[i].a};
  }};
}

template <class Code>
void convert_ink_rows(std::string& bitmap, Size size, const Transform& transform) {
  constexpr uint32_t kWhite = std::numeric_limits<Code>::max();
  auto* texels = static_cast<std::array<Code, 4>*>(Bitmap::texels_of(bitmap));
  tbb::parallel_for(0, size.height, [&](int y) {
    const std::span row(texels + int64_t{y} * size.width, size.width);
    if (transform) transform(row.data(), row.data(), row.size());
    for (std::array<Code, 4>& texel : row) {
      for (int channel = 0; channel < 3 && !transform; ++channel) {
        texel[channel] = (uint32_t{texel[channel]} * texel[3] + kWhite / 2) / kWhite;
      }
      texel[3] = kWhite;
    }
  });
}

}  // namespace

std::optional<ColorTransform> icc_transform(std::string_view profile) {
  const Profile source = open_profile(profile);
  const Profile target = linear_rec709();
  if (const Transform grey = make_transform(source, TYPE_GRAY_FLT, target, TYPE_RGB_FLT)) return for_each_channel(grey);
  const Transform color = make_transform(source, TYPE_RGBA_FLT, target, TYPE_RGBA_FLT);
  if (!color) return std::nullopt;
  const auto has = [&](cmsTagSignature tag) { return KILN_CMS(cmsIsTag)(source.get(), tag) != 0; };
  return ColorTransform{
      .apply = [color](std::span<glm::vec4> texels) { color(texels.data(), texels.data(), texels.size()); },
      .is_additive = !has(cmsSigAToB0Tag) && !has(cmsSigAToB1Tag) && !has(cmsSigDToB1Tag)};
}

void convert_inks(std::string& bitmap, std::string_view profile, const Warn& warn) {
  const Bitmap layout = Bitmap::view(bitmap);
  const bool deep = layout.format() == TexelFormat::kRgba16;
  Transform transform;
  if (!profile.empty()) {
    // The blackest ink becomes black, as in Photoshop.
    transform = make_transform(open_profile(profile), deep ? TYPE_CMYK_16_REV : TYPE_CMYK_8_REV,
                               own(KILN_CMS(cmsCreate_sRGBProfile)()), deep ? TYPE_RGBA_16 : TYPE_RGBA_8,
                               cmsFLAGS_BLACKPOINTCOMPENSATION | cmsFLAGS_HIGHRESPRECALC);
    if (!transform) warn("its ICC profile is damaged, or is not for CMYK, so its inks are taken as pure");
  }
  (deep ? convert_ink_rows<uint16_t> : convert_ink_rows<uint8_t>)(bitmap, layout.size(), transform);
}

}  // namespace kiln
