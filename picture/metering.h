#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "picture/develop.h"
#include "scene/settings.h"

namespace kiln {

struct MeteringSettings {
  static MeteringSettings of(const RenderSettings& render);

  ToneMapSettings tone_map;
  // The numbers of an animation's meters, and the rows of the frames that they stand for.
  std::vector<int64_t> meters;
  int frame_height = 0;
};

// Decides how bright each frame is shown, for automatic exposure and for tone maps that adapt.
//
// A still is measured itself. An animation comes with meters: some of its frames at low resolution. A frame gets a
// smooth mean of the meters around it, so it neither flickers nor depends on which other frames are rendered.
class Metering {
 public:
  explicit Metering(const MeteringSettings& settings);

  bool expects(int64_t meter) const { return meters_.contains(meter); }
  bool has(int64_t meter) const { return meters_.at(meter).has_value(); }
  void receive(int64_t meter, const Raster& raster);
  // Stops waiting for the meters that none of these frames needs, and returns them.
  std::vector<int64_t> narrow_to(const std::set<int64_t>& frames);
  // Whether all the meters around a frame are in.
  bool is_ready(int64_t frame) const;

  // The result holds until the next call.
  Development prepare(int64_t frame, const Raster& raster);

 private:
  // Before exposure.
  struct Reading {
    float average = 0;
    LightRange range;
  };
  using Meters = std::map<int64_t, std::optional<Reading>>;

  std::pair<Meters::const_iterator, Meters::const_iterator> around(int64_t frame) const;
  // Empty if no meter near the frame saw any light.
  std::optional<Reading> smoothed(int64_t frame) const;

  ToneMapSettings look_;
  std::unique_ptr<ToneMap> tone_map_;
  float frame_height_ = 0;
  Meters meters_;
};

}  // namespace kiln
