#include "picture/passes.h"

#include <algorithm>

#include "core/error.h"
#include "shaders/effect.h"

namespace kiln {

Passes::Passes(const Value& settings) {
  const auto add = [&](const std::string& suffix, int plane, std::initializer_list<const char*> names) {
    for (const char* name : names) channels_.push_back({name, suffix, plane++});
  };
  const std::vector<Value> passes = settings["passes"].items();
  const auto wanted = [&](const char* pass) { return std::ranges::count(passes, Value(pass)) > 0; };
  add("", 0, {"R", "G", "B", "A"});
  if (wanted("albedo")) add(".guides", kPictureChannels, {"albedo.R", "albedo.G", "albedo.B"});
  if (wanted("normal")) add(".guides", kPictureChannels + 3, {"normal.X", "normal.Y", "normal.Z"});
  if (wanted("depth")) add(".surfaces", kDepthChannel, {"depth.Z"});
  // Blender drops a channel unless its name ends in a letter that it knows. This is the one for its own indices.
  if (wanted("object_id")) add(".surfaces", kObjectChannel, {"object_id.X"});
}

std::set<std::string> Passes::suffixes() const {
  std::set<std::string> suffixes;
  for (const Channel& channel : channels_) suffixes.insert(channel.suffix);
  return suffixes;
}

bool Passes::reads(std::string_view suffix) const {
  return std::ranges::count(channels_, suffix, &Channel::suffix) > 0;
}

bool Passes::is_complete(const FrameParts& parts) const {
  return std::ranges::all_of(channels_, [&](const Channel& channel) { return parts.contains(channel.suffix); });
}

std::vector<std::string> Passes::channel_names() const {
  std::vector<std::string> names(channels_.size());
  std::ranges::transform(channels_, names.begin(), &Channel::name);
  return names;
}

Image Passes::join(const Image& band, const FrameParts& parts) const {
  const Rect rect = band.rect();
  Image joined(rect, static_cast<int>(channels_.size()));
  joined.paste(band);
  Image part;
  for (int index = kPictureChannels; index < joined.channels(); ++index) {
    const Channel& channel = channels_[index];
    if (channel.suffix != channels_[index - 1].suffix) part = parts.at(channel.suffix).read(rect);
    if (channel.plane >= part.channels()) throw Error("the farm sent a frame without its {} channel", channel.name);
    std::copy_n(part.cell(channel.plane, rect.x, rect.y), part.stride() * rect.height,
                joined.cell(index, rect.x, rect.y));
  }
  return joined;
}

}  // namespace kiln
