#include "shaders/nodes/support/node_picture.h"

#include "shaders/support/udim.h"

namespace kiln::KILN_ISA {
namespace {

TexelFilter interpolation_of(const Node& node) {
  if (node.is("interpolation", "closest")) return TexelFilter::kClosest;
  return node.is("interpolation", "linear") ? TexelFilter::kLinear : TexelFilter::kCubic;
}

KILN_INLINE Quad choose(Mask mask, const Quad& yes, const Quad& no) {
  return {select(mask, yes.xyz, no.xyz), select(mask, yes.w, no.w)};
}

}  // namespace

NodePicture::NodePicture(const Node& node, Wrap wrap)
    : divides_by_alpha_(node.parameters()["unpremultiply"] == true && !node.is("color_space", "non_color") &&
                        !node.is("alpha_mode", "channel_packed") && !node.is("alpha_mode", "none")) {
  const auto open = [&](const Hash& name) {
    const PictureSampler sampler(node.find_bitmap(), name, interpolation_of(node), wrap);
    return Picture{sampler, holds_srgb(node.parameters()["color_space"].text(), sampler.format())};
  };
  if (node.parameters().has("file")) picture_ = open(Hash::from_hex(node.parameters()["file"].text()));
  tiles_ = open_udim_tiles(node.parameters(), open);
}

bool NodePicture::has_mipmap() const {
  return (picture_ && picture_->sampler.is_mipmap()) ||
         std::ranges::any_of(tiles_, [](const auto& tile) { return tile.second.sampler.is_mipmap(); });
}

Quad NodePicture::read(const PictureLookup& lookup, Mask lanes) const {
  const Picture* elsewhere = picture_ ? &*picture_ : nullptr;
  Quad result{Vec3(0.0F), 0.0F};
  if (tiles_.empty()) return any(lanes) ? choose(lanes, read(elsewhere, lookup, lanes), result) : result;

  // As in Cycles, the first row and column also cover the squares just before them.
  const auto square_of = [](Float coordinate) {
    return select(coordinate > -1.0F, max(floor(coordinate), 0.0F), -1.0F);
  };
  const Vec2 corner{square_of(lookup.at.x), square_of(lookup.at.y)};
  const PictureLookup within{{lookup.at.x - corner.x, lookup.at.y - corner.y}, lookup.across, lookup.along};
  for_each_distinct(square_number(corner.x, corner.y), lanes, [&](int number, Mask own) {
    const auto tile = tiles_.find(number);
    result =
        choose(own, tile == tiles_.end() ? read(elsewhere, lookup, own) : read(&tile->second, within, own), result);
  });
  return result;
}

Quad NodePicture::read(const Picture* picture, const PictureLookup& lookup, Mask lanes) const {
  if (picture == nullptr) return {{1.0F, 0.0F, 1.0F}, 1.0F};
  auto [color, alpha] = picture->sampler.sample(lookup, lanes);
  if (divides_by_alpha_) color = color / select(alpha > 1e-12F, alpha, 1.0F);
  if (picture->is_srgb) color = decode_bright_srgb(color);
  return {color, alpha};
}

}  // namespace kiln::KILN_ISA
