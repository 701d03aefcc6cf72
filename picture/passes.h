#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/output_id.h"
#include "core/raster.h"
#include "picture/formats/exr_writer.h"
#include "scene/settings.h"

namespace kiln {

// The outputs of a plan that make up one frame.
using FrameParts = std::map<OutputKind, Raster>;

// The channels of a job's EXR files: R, G, B and A, then a layer for each of its "passes".
class Passes {
 public:
  static constexpr int kPictureChannels = 4;

  struct Channel {
    std::string name;
    OutputKind output = OutputKind::kPicture;
    int plane = 0;
    // Half a float's bits would spoil it.
    bool needs_floats = false;
  };

  // The picture alone.
  Passes();
  // All of a render's, or only those that its files hold.
  enum class Which : uint8_t { kAll, kInFiles };
  explicit Passes(const RenderSettings& render, Which which = Which::kAll);

  bool empty() const { return channels_.size() == kPictureChannels; }
  std::set<OutputKind> outputs() const;
  bool reads(OutputKind output) const;
  bool is_complete(const FrameParts& parts) const;

  const std::vector<Channel>& channels() const { return channels_; }
  std::vector<std::string> channel_names() const;
  ExrEncoding exr_encoding(const ExrSettings& settings) const;
  // What an EXR file's header must say of them.
  const Metadata& metadata() const { return metadata_; }
  // A band of the picture, followed by the same cells of each pass.
  Image join(const Image& band, const FrameParts& parts) const;

 private:
  // The layer has a channel for each letter, from this plane on.
  void add(std::string_view layer, std::string_view letters, OutputKind output, int plane, bool needs_floats = false);
  void add_pass(RenderPass pass, const RenderSettings& render);
  void add_cryptomatte(const std::string& name, int plane, const std::vector<std::string>& manifest);

  std::vector<Channel> channels_;
  Metadata metadata_;
};

}  // namespace kiln
