#pragma once

#include <span>

#include "import/elevation/elevation_file.h"

namespace kiln {

// A grid that may have several channels, of which heights are the grey, a chosen one, or a number spread over three.
class ChannelFile : public ElevationFile {
 public:
  void choose_channels(const Value& node) final;
  void read_rows(int first, int count, float* values) final;

 protected:
  struct Layout {
    int channels = 1;
    // The first three channels are red, green and blue.
    bool is_rgb = false;
    // The value of full intensity in a channel.
    double full = 1;
    std::optional<int> alpha;
    // The colours have been multiplied by the alpha already.
    bool premultiplied = false;
  };

  // Reads the rows of each channel in turn.
  virtual void read_channels(int first, int count, std::span<const int> channels, float* planes) = 0;

  Layout layout_;

 private:
  int channel_named(const Value& channel) const;
  bool is_terrain_rgb();
  float value_of(glm::vec3 color) const;
  // The rows of `chosen_`, and then of the alpha if it applies.
  std::vector<float> read_planes(int first, int count);

  std::vector<int> chosen_;
  bool applies_alpha_ = false;
  bool is_encoded_ = false;
  bool has_range_ = false;
  bool is_mask_ = false;
  // The stored value that is transparent in a mask.
  std::optional<float> clear_;
};

}  // namespace kiln
