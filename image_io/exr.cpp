#include <IexBaseExc.h>
#include <ImfIO.h>
#include <ImfIntAttribute.h>
#include <ImfStandardAttributes.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <vector>

#include "core/bitmap.h"
#include "core/isa_list.h"
#include "core/suggest.h"
#include "core/text.h"
#include "image_io/decoders.h"
#include "image_io/exr_file.h"
#include "image_io/linear_texels.h"

namespace kiln {
namespace {

using ChannelNames = std::vector<std::string>;

class MemoryStream : public Imf::IStream {
 public:
  explicit MemoryStream(std::string_view bytes) : Imf::IStream("image"), bytes_(bytes) {}

  bool read(char* into, int count) override {
    if (count < 0 || position_ > bytes_.size() || static_cast<size_t>(count) > bytes_.size() - position_) {
      throw Iex::InputExc("The file is cut short.");
    }
    position_ += bytes_.copy(into, count, position_);
    return position_ < bytes_.size();
  }
  uint64_t tellg() override { return position_; }
  void seekg(uint64_t position) override { position_ = position; }

 private:
  std::string_view bytes_;
  uint64_t position_ = 0;
};

// How surely some channels are the picture, from least to most.
enum class Rank : uint8_t { kOneChannel, kVector, kPass, kBeauty, kPlain };

struct Choice {
  Rank rank = Rank::kOneChannel;
  // One of grey or three of colour. One that the file lacks is empty.
  ChannelNames colors;
  std::string alpha;
  // A layer's or a channel's.
  std::string name;
};

// What Blender, Nuke, Houdini, Arnold, RenderMan and Unreal call the finished picture.
bool is_beauty(const std::string& layer) {
  constexpr std::array<std::string_view, 9> kNames{"combined", "rgba", "rgb",   "beauty",    "c",
                                                   "ci",       "main", "image", "finalimage"};
  return std::ranges::count(kNames, lower_case(layer.substr(layer.rfind('.') + 1))) > 0;
}

// `channels` has the whole name of each of the layer's channels, by its last part in small letters.
std::optional<Choice> choose_in_layer(const std::string& layer, const std::map<std::string, std::string>& channels) {
  const auto find = [&](std::initializer_list<const char*> names) {
    const auto* name = std::ranges::find_if(names, [&](const char* each) { return channels.contains(each); });
    return name != names.end() ? channels.at(*name) : std::string();
  };
  const Rank named = is_beauty(layer) ? Rank::kBeauty : Rank::kPass;
  Choice choice{layer.empty() ? Rank::kPlain : named,
                {find({"r", "red"}), find({"g", "green"}), find({"b", "blue"})},
                find({"a", "alpha"}),
                layer};
  if (!choice.colors[1].empty() || !choice.colors[2].empty()) return choice;
  if (!choice.colors[0].empty()) {
    choice.colors.resize(1);
  } else if (channels.contains("x") && channels.contains("y")) {
    choice = {Rank::kVector, {find({"x"}), find({"y"}), find({"z"})}, {}, layer};
  } else if (channels.contains("y")) {
    choice.colors = {find({"y"})};
  } else {
    return std::nullopt;
  }
  return choice;
}

Choice choose_channels(const ChannelNames& channels) {
  std::map<std::string, std::map<std::string, std::string>> layers;
  for (const std::string& name : channels) {
    const size_t dot = name.rfind('.');
    layers[dot == std::string::npos ? "" : name.substr(0, dot)].emplace(lower_case(name.substr(dot + 1)), name);
  }
  Choice best{.colors = {channels.front()}, .name = channels.front()};
  // Even a matte, alone, is shown as grey, and is not also cut out by itself.
  if (channels.size() == 1) return best;
  if (best.name == "A") best = {.colors = {channels[1]}, .name = channels[1]};
  for (const auto& [layer, own] : layers) {
    const std::optional<Choice> choice = choose_in_layer(layer, own);
    if (choice && choice->rank > best.rank) best = *choice;
  }
  if (best.alpha.empty() && std::ranges::count(channels, "A") > 0) best.alpha = std::string("A");
  return best;
}

ColorSpace color_of(const Imf::Header& header) {
  const auto text = [&](const char* name) {
    const auto* attribute = header.findTypedAttribute<Imf::StringAttribute>(name);
    return attribute != nullptr ? attribute->value() : std::string();
  };
  const auto* aces = header.findTypedAttribute<Imf::IntAttribute>("acesImageContainerFlag");
  if (aces != nullptr && aces->value() == 1) return {.primaries = kAcesAp0};
  const std::string id = text("colorInteropID");
  if (const std::optional<Primaries> named = linear_space_named(id)) return {.primaries = named};
  if (Imf::hasChromaticities(header)) {
    const Imf::Chromaticities& stated = Imf::chromaticities(header);
    const auto xy = [](const Imath::V2f& point) { return glm::dvec2(point.x, point.y); };
    return {.primaries = Primaries{xy(stated.red), xy(stated.green), xy(stated.blue), xy(stated.white)}};
  }
  for (const char* attribute : {"oiio:ColorSpace", "arnold/color_space"}) {
    if (const std::optional<Primaries> named = linear_space_named(text(attribute))) return {.primaries = named};
  }
  return {.unknown = id.empty() || id == "data" || id == "unknown" ? "" : in_quotes(id)};
}

void read_layout(const Imf::Header& header, DecodedImage& decoded) {
  const auto rect_of = [](const Imath::Box2i& box) {
    return Rect::between(box.min.x, box.min.y, box.max.x + 1, box.max.y + 1);
  };
  const DecodedImage::Windows windows{rect_of(header.dataWindow()), rect_of(header.displayWindow())};
  Bitmap::check_size(windows.display.size());
  if (windows.data != windows.display || windows.data != Rect::of(windows.data.size())) decoded.windows = windows;
  decoded.pixel_aspect = header.pixelAspectRatio();
  decoded.is_cube_map = Imf::hasEnvmap(header) && Imf::envmap(header) == Imf::ENVMAP_CUBE;
}

}  // namespace

DecodedImage decode_exr(std::string_view file, const Warn& warn) {
  const ExrFile image([file] { return std::make_unique<MemoryStream>(file); },
                      [](const ChannelNames& channels) { return static_cast<int>(choose_channels(channels).rank); });
  const Size size = image.size();
  Bitmap::check_size(size);
  image.check_whole();
  const Choice choice = choose_channels(image.channels());
  if (choice.rank < Rank::kBeauty && image.channels().size() > choice.colors.size() + 1) {
    warn(fmt::format("it has no plain RGB channels, so {} is read", in_quotes(choice.name)));
  }
  DecodedImage decoded{.alpha = choice.alpha.empty() ? Alpha::kNone : Alpha::kPremultiplied};
  read_layout(image.header(), decoded);
  const bool has_chroma = choice.colors[0] == "Y" && image.has("RY");
  if (has_chroma || choice.colors.size() == 3) decoded.color = color_of(image.header());

  decoded.bitmap = Bitmap::allocate(size, TexelFormat::kRgbaFloat);
  auto* texels = static_cast<float*>(Bitmap::texels_of(decoded.bitmap));
  const auto store = [&](int y, std::span<const std::vector<float>> rows) {
    const size_t step = rows.size() == 4 ? 1 : 0;
    KILN_WIDE(active_isa(), join_float_texels)
    ({rows[0].data(), rows[step].data(), rows[2 * step].data(), rows.back().data()}, size.width,
     texels + int64_t{4} * y * size.width);
  };
  if (has_chroma) {
    image.read_as_rgba(0, size.height, store);
  } else {
    ChannelNames names = choice.colors;
    names.push_back(choice.alpha.empty() ? "none.A" : choice.alpha);
    image.read(0, size.height, names, store);
  }
  return decoded;
}

}  // namespace kiln
