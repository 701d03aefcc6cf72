#pragma once

#include <memory>

#include "core/stage.h"

namespace kiln {

// The kernel that measures a picture for the denoiser, which must see every tile at one exposure. Each cell sums a
// square of the input, whose side is the parameter "side".
Image meter_brightness(const KernelCall& call);

// Open Image Denoise, if the build found it. Several threads may use it at once.
class Denoiser {
 public:
  Denoiser();
  ~Denoiser();

  static bool is_available();

  // The inputs are the picture and its guides, over the tile and a halo, and the whole of meter_brightness()'s grid.
  // Returns RGBA.
  Image denoise(const KernelCall& call);
  // The same for the layers of a LayerSet, with the denoised picture as a further input. Each set still adds up to it.
  Image denoise_layers(const KernelCall& call);

 private:
  struct Device;
  class Filter;

  std::unique_ptr<Device> device_;
};

}  // namespace kiln
