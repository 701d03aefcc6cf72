#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/output_id.h"
#include "core/raster.h"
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
  };

  explicit Passes(const std::vector<RenderPass>& passes);

  bool empty() const { return channels_.size() == kPictureChannels; }
  std::set<OutputKind> outputs() const;
  bool reads(OutputKind output) const;
  bool is_complete(const FrameParts& parts) const;

  const std::vector<Channel>& channels() const { return channels_; }
  std::vector<std::string> channel_names() const;
  // A band of the picture, followed by the same cells of each pass.
  Image join(const Image& band, const FrameParts& parts) const;

 private:
  std::vector<Channel> channels_;
};

}  // namespace kiln
