#pragma once

#include "core/raster.h"

namespace kiln {

// A picture in memory, in bands that a Raster can read.
class HeldPicture : private BlobSource {
 public:
  // Its corner is at (0, 0).
  explicit HeldPicture(Image picture);
  HeldPicture(const HeldPicture&) = delete;
  HeldPicture& operator=(const HeldPicture&) = delete;

  const Raster& raster() const { return raster_; }

 private:
  Blob get(const Hash& name) override;

  Image picture_;
  // Its tiles are cut when they are read, and are named by their index.
  Raster raster_;
};

}  // namespace kiln
