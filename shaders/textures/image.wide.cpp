#include <cmath>
#include <map>

#include "shaders/support/texels.h"
#include "shaders/support/udim.h"
#include "shaders/texture.h"

namespace kiln::KILN_ISA {
namespace {

constexpr Parameter wrap(std::string_view name, std::string_view help) {
  return {
      .name = name, .type = Type::kChoice, .fallback = R"("repeat")", .choices = "repeat clamp mirror", .help = help};
}

constexpr std::array kParameters = std::to_array<Parameter>({
    {.name = "file",
     .type = Type::kImage,
     .required = true,
     .help = "The picture. Its top left is uv (0, 0). A name with `<UDIM>` in it stands for a set of tiles"},
    kUdimTiles,
    {.name = "factor", .type = Type::kColor, .fallback = "1", .range = {0, 1e9}, .help = "Multiplies the picture"},
    {.name = "channel",
     .type = Type::kChoice,
     .fallback = R"("red")",
     .choices = "red green blue alpha",
     .help = "What is read where a number is wanted"},
    wrap("wrap_u", "What lies beyond the left and right edges"),
    wrap("wrap_v", "What lies beyond the top and bottom edges"),
    {.name = "filter",
     .type = Type::kChoice,
     .fallback = R"("linear")",
     .choices = "linear nearest",
     .help = "How the picture is magnified"},
    {.name = "uv_set", .type = Type::kInteger, .fallback = "0", .range = {0, 1}, .help = "Which of the model's uvs"},
    {.name = "scale", .type = Type::kVector2, .fallback = "1", .help = "Multiplies the uvs"},
    {.name = "rotation",
     .fallback = "0",
     .unit = "degrees",
     .help = "Turns the uvs counter-clockwise, after the scale"},
    {.name = "offset", .type = Type::kVector2, .fallback = "0", .help = "Is added to the uvs last"},
});

class ImageTexture : public Texture {
 public:
  ImageTexture(const Value& parameters, TextureUse use, const FindBitmap& find_bitmap)
      : bitmap_(find_bitmap(Hash::from_hex(parameters["file"].text()))),
        tiles_(open_udim_tiles(parameters, find_bitmap)),
        factor_(parameters["factor"].vec3()),
        channel_(parameters["channel"].text().front()),
        wrap_u_(wrap_named(parameters["wrap_u"].text())),
        wrap_v_(wrap_named(parameters["wrap_v"].text())),
        nearest_(parameters["filter"].text() == "nearest"),
        second_uv_(parameters["uv_set"].integer() == 1),
        is_color_(use == TextureUse::kColor) {
    const glm::vec2 scale = parameters["scale"].vec2();
    const glm::vec2 offset = parameters["offset"].vec2();
    const float angle = parameters["rotation"].number() * kPi / 180;
    to_u_ = {scale.x * std::cos(angle), scale.y * std::sin(angle), offset.x};
    to_v_ = {-scale.x * std::sin(angle), scale.y * std::cos(angle), offset.y};
  }

  // Texels are decoded before they are blended, as glTF requires.
  [[gnu::flatten]] Color color(const TexturePoint& point) const override {
    const auto sample = [&](const Lookup& at) {
      const bool srgb = is_color_ && at.bitmap->format() != TexelFormat::kRgbaFloat;
      return filtered(at, [&](Int index) {
        const Color stored = texel(*at.bitmap, index).xyz;
        return srgb ? decode_srgb_texel(stored) : stored;
      });
    };
    return look_up(point, sample) * factor_;
  }

  [[gnu::flatten]] Float number(const TexturePoint& point) const override {
    const auto sample = [&](const Lookup& at) {
      return filtered(at, [&](Int index) {
        const Quad stored = texel(*at.bitmap, index);
        if (channel_ == 'a') return stored.w;
        if (channel_ == 'r') return stored.xyz.x;
        return channel_ == 'g' ? stored.xyz.y : stored.xyz.z;
      });
    };
    return look_up(point, sample) * factor_.x;
  }

  Float detail_size(const Surface& surface) const override {
    const auto texels_per_metre = [&](const glm::vec3& to, int texels) {
      return length(surface.u_gradient * to.x + surface.v_gradient * to.y) * static_cast<float>(texels);
    };
    return look_up(surface, [&](const Lookup& at) {
      const Size size = at.bitmap->size();
      return 1.0F / max(max(texels_per_metre(to_u_, size.width), texels_per_metre(to_v_, size.height)), 1e-9F);
    });
  }

 private:
  struct Lookup {
    const Bitmap* bitmap;
    Float u, v;
    Wrap wrap_u, wrap_v;
  };

  template <class Sample>
  std::invoke_result_t<Sample, Lookup> look_up(const TexturePoint& point, const Sample& sample) const {
    const Vec2& uv = second_uv_ ? point.second_uv : point.uv;
    const auto transformed = [&](const glm::vec3& to) { return fma(uv.x, to.x, fma(uv.y, to.y, to.z)); };
    const Lookup plain{&bitmap_, transformed(to_u_), transformed(to_v_), wrap_u_, wrap_v_};
    return tiles_.empty() ? sample(plain) : look_up_in_tiles(plain, sample);
  }

  // Samples once for each square that the lanes lie in. Rows of squares count upwards, against v.
  template <class Sample>
  [[gnu::noinline, gnu::flatten]] std::invoke_result_t<Sample, Lookup> look_up_in_tiles(const Lookup& plain,
                                                                                        const Sample& sample) const {
    const Float column = floor(plain.u);
    const Float row = floor(1.0F - plain.v);
    const Int squares = square_number(column, row);
    auto result = std::invoke_result_t<Sample, Lookup>(Float(0.0F));
    for (Mask left = Mask::every(true); any(left);) {
      const int square = lane_max(select(left, squares, Int(-1)));
      const auto tile = tiles_.find(square);
      const Lookup at = tile == tiles_.end()
                            ? plain
                            : Lookup{&tile->second, plain.u - column, plain.v + row, Wrap::kClamp, Wrap::kClamp};
      result = select(squares == square, sample(at), result);
      left &= squares != square;
    }
    return result;
  }

  template <class Read>
  std::invoke_result_t<Read, Int> filtered(const Lookup& at, const Read& read) const {
    const Size size = at.bitmap->size();
    const Neighbours column = neighbours(at.u, size.width, at.wrap_u);
    const Neighbours row = neighbours(at.v, size.height, at.wrap_v);
    return nearest_ ? read(nearest(row) * size.width + nearest(column)) : bilinear(column, row, size.width, read);
  }

  Bitmap bitmap_;
  std::map<int, Bitmap> tiles_;
  glm::vec3 factor_;
  char channel_;
  Wrap wrap_u_, wrap_v_;
  bool nearest_, second_uv_, is_color_;
  glm::vec3 to_u_{}, to_v_{};
};

}  // namespace

extern constexpr TextureType image_texture{{"image", "A picture. A bare path is short for this", kParameters},
                                           create_texture<ImageTexture>};

}  // namespace kiln::KILN_ISA
