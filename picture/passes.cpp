#include "picture/passes.h"

#include <algorithm>

#include "core/error.h"
#include "shaders/effect.h"

namespace kiln {

Passes::Passes(const std::vector<RenderPass>& passes) {
  const auto add = [&](OutputKind output, int plane, std::initializer_list<const char*> names) {
    for (const char* name : names) channels_.push_back({name, output, plane++});
  };
  const auto wanted = [&](RenderPass pass) { return std::ranges::count(passes, pass) > 0; };
  add(OutputKind::kPicture, 0, {"R", "G", "B", "A"});
  if (wanted(RenderPass::kAlbedo)) add(OutputKind::kGuides, kPictureChannels, {"albedo.R", "albedo.G", "albedo.B"});
  if (wanted(RenderPass::kNormal)) add(OutputKind::kGuides, kPictureChannels + 3, {"normal.X", "normal.Y", "normal.Z"});
  if (wanted(RenderPass::kDepth)) add(OutputKind::kSurfaces, kDepthChannel, {"depth.Z"});
  // Blender drops a channel unless its name ends in a letter that it knows. This is the one for its own indices.
  if (wanted(RenderPass::kObjectId)) add(OutputKind::kSurfaces, kObjectChannel, {"object_id.X"});
}

std::set<OutputKind> Passes::outputs() const {
  std::set<OutputKind> outputs;
  for (const Channel& channel : channels_) outputs.insert(channel.output);
  return outputs;
}

bool Passes::reads(OutputKind output) const { return std::ranges::count(channels_, output, &Channel::output) > 0; }

bool Passes::is_complete(const FrameParts& parts) const {
  return std::ranges::all_of(channels_, [&](const Channel& channel) { return parts.contains(channel.output); });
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
    if (channel.output != channels_[index - 1].output) part = parts.at(channel.output).read(rect);
    if (channel.plane >= part.channels()) throw Error("the farm sent a frame without its {} channel", channel.name);
    std::copy_n(part.cell(channel.plane, rect.x, rect.y), part.stride() * rect.height,
                joined.cell(index, rect.x, rect.y));
  }
  return joined;
}

}  // namespace kiln
