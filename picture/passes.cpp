#include "picture/passes.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.h"
#include "core/render_block.h"
#include "scene/labels.h"
#include "scene/stored.h"
#include "shaders/effect.h"

namespace kiln {

Passes::Passes() {
  for (int plane = 0; const char* name : {"R", "G", "B", "A"})
    channels_.push_back({name, OutputKind::kPicture, plane++});
}

Passes::Passes(const RenderSettings& render, Which which) : Passes() {
  std::set<RenderPass> passes(render.passes.begin(), render.passes.end());
  for (const RenderPass pass : render.compositor_passes) {
    if (which == Which::kInFiles) passes.erase(pass);
  }
  for (const RenderPass pass : passes) add_pass(pass, render);
}

void Passes::add(std::string_view layer, std::string_view letters, OutputKind output, int plane, bool needs_floats) {
  for (const char letter : letters)
    channels_.push_back({fmt::format("{}.{}", layer, letter), output, plane++, needs_floats});
}

// Blender drops a channel unless its name ends in a letter that it knows.
void Passes::add_pass(RenderPass pass, const RenderSettings& render) {
  using enum OutputKind;
  const std::string name = to_stored(pass).text();
  const LayerSet layers = render.layers();
  switch (pass) {
    case RenderPass::kAlbedo:
      add(name, "RGB", kGuides, kAlbedoGuide);
      break;
    case RenderPass::kNormal:
      add(name, "XYZ", kGuides, kNormalGuide);
      break;
    case RenderPass::kDepth:
      add(name, "Z", kSurfaces, kDepthChannel, true);
      break;
    case RenderPass::kObjectId:
      add(name, "X", kSurfaces, kObjectChannel, true);
      break;
    case RenderPass::kLightGroups:
      for (int group = 0; group < layers.groups; ++group) {
        add(fmt::format("light_{}", group == 0 ? kOtherLights : render.light_groups[group - 1]), "RGB", kLayers,
            3 * (layers.first_group() + group));
      }
      break;
    case RenderPass::kShadowCatcher:
      add(name, "RGB", kLayers, 3 * layers.shadow());
      break;
    case RenderPass::kPosition:
      add(name, "XYZ", kGeometry, kPositionChannel, true);
      break;
    case RenderPass::kUv:
      add(name, "UVA", kGeometry, kUvChannel, true);
      break;
    case RenderPass::kMotion:
      add(name, "XYZW", kGeometry, kMotionChannel, true);
      break;
    case RenderPass::kMist:
      add(name, "Z", kMattes, kMistChannel);
      break;
    case RenderPass::kAmbientOcclusion:
      for (const char* letter : {"R", "G", "B"}) add(name, letter, kMattes, kOcclusionChannel);
      break;
    case RenderPass::kCryptomatte:
      add_cryptomatte("CryptoObject", kObjectRanksChannel, render.object_names);
      add_cryptomatte("CryptoMaterial", kMaterialRanksChannel, render.material_names);
      break;
    default:
      add(name, "RGB", kLayers, 3 * (static_cast<int>(pass) - static_cast<int>(RenderPass::kDiffuse)));
  }
}

// As version 1.2 of Psyop's specification has it: two ranks in each numbered layer, and a manifest in the header.
void Passes::add_cryptomatte(const std::string& name, int plane, const std::vector<std::string>& manifest) {
  for (int layer = 0; layer < kCryptomatteRanks / 2; ++layer)
    add(fmt::format("{}{:02}", name, layer), "RGBA", OutputKind::kMattes, plane + 4 * layer, true);
  std::vector<std::string> entries;
  entries.reserve(manifest.size());
  for (const std::string& one : manifest)
    entries.push_back(fmt::format(R"({}:"{:08x}")", Value(one).dump(), cryptomatte_id(one)));
  const std::string key = fmt::format("cryptomatte/{:07x}/", cryptomatte_id(name) >> 4);
  metadata_.insert(metadata_.end(), {{key + "name", name},
                                     {key + "hash", "MurmurHash3_32"},
                                     {key + "conversion", "uint32_to_float32"},
                                     {key + "manifest", fmt::format("{{{}}}", fmt::join(entries, ","))}});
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

ExrEncoding Passes::exr_encoding(const ExrSettings& settings) const {
  ExrEncoding encoding{settings.compression};
  for (const Channel& channel : channels_) {
    if (settings.half && !channel.needs_floats) encoding.halves.insert(channel.name);
  }
  return encoding;
}

Image Passes::join(const Image& band, const FrameParts& parts) const {
  const Rect rect = band.rect();
  Image joined(rect, static_cast<int>(channels_.size()));
  joined.paste(band);
  std::map<OutputKind, Image> bands;
  for (int index = kPictureChannels; index < joined.channels(); ++index) {
    const Channel& channel = channels_[index];
    Image& part = bands[channel.output];
    if (part.channels() == 0) part = parts.at(channel.output).read(rect);
    if (channel.plane >= part.channels()) throw Error("the farm sent a frame without its {} channel", channel.name);
    std::copy_n(part.cell(channel.plane, rect.x, rect.y), part.stride() * rect.height,
                joined.cell(index, rect.x, rect.y));
  }
  return joined;
}

}  // namespace kiln
