#pragma once

#include "shaders/graph/node.h"
#include "shaders/support/picture_sampler.h"

namespace kiln::KILN_ISA {

// The client applies these two as it stores the picture (image_io/node_texture.h).
inline constexpr Parameter kColorSpace{
    .name = "color_space",
    .type = Type::kChoice,
    .fallback = R"("auto")",
    .choices = "auto non_color srgb linear display_p3 rec1886 rec2020 linear_p3 linear_rec2020 linear_xyz acescg aces",
    .help = "What its numbers mean. `auto` goes by the file, and `non_color` takes them as they are"};
inline constexpr Parameter kPictureAlpha{
    .name = "alpha_mode",
    .type = Type::kChoice,
    .fallback = R"("auto")",
    .choices = "auto straight premultiplied channel_packed none",
    .help = "How its colours are stored. `auto` goes by the file. `channel_packed` keeps colour and alpha apart"};

inline constexpr Parameter kInterpolation{.name = "interpolation",
                                          .type = Type::kChoice,
                                          .fallback = R"("linear")",
                                          .choices = "closest linear cubic smart",
                                          .help = "How the picture is magnified. `smart` is the same as `cubic`"};

// A picture that is given where a number is wanted should not turn out to be its alpha.
inline constexpr Parameter kPictureOutputs = [] {
  Parameter outputs = node_outputs("color alpha");
  outputs.fallback = R"("color")";
  return outputs;
}();

// The picture or UDIM tiles of a node, read as Cycles reads them: the stored numbers are interpolated, and only then
// divided by alpha and decoded. Where there is no picture, it is magenta.
class NodePicture {
 public:
  NodePicture(const Node& node, Wrap wrap);

  bool has_mipmap() const;
  // Linear colour and alpha. Lanes that are not chosen are zero.
  Quad read(const PictureLookup& lookup, Mask lanes) const;

 private:
  struct Picture {
    PictureSampler sampler;
    bool is_srgb;
  };

  Quad read(const Picture* picture, const PictureLookup& lookup, Mask lanes) const;

  std::optional<Picture> picture_;
  std::map<int, Picture> tiles_;
  bool divides_by_alpha_;
};

}  // namespace kiln::KILN_ISA
