#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/raster.h"
#include "core/value.h"

namespace kiln {

// The outputs of a plan that make up one frame, by what follows the frame's number in their names. The picture's
// suffix is empty.
using FrameParts = std::map<std::string, Raster>;

// The channels of a job's EXR files: R, G, B and A, then a layer for each of its "passes".
class Passes {
 public:
  static constexpr int kPictureChannels = 4;

  explicit Passes(const Value& settings);

  bool empty() const { return channels_.size() == kPictureChannels; }
  std::set<std::string> suffixes() const;
  bool reads(std::string_view suffix) const;
  bool is_complete(const FrameParts& parts) const;

  std::vector<std::string> channel_names() const;
  // A band of the picture, followed by the same cells of each pass.
  Image join(const Image& band, const FrameParts& parts) const;

 private:
  struct Channel {
    std::string name;
    std::string suffix;
    int plane = 0;
  };
  std::vector<Channel> channels_;
};

}  // namespace kiln
