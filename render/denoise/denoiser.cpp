#include "render/denoise/denoiser.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "core/render_block.h"
#include "scene/kernel_parameters.h"

#ifdef KILN_HAS_DENOISER
#include <tbb/task_arena.h>

#include <OpenImageDenoise/oidn.hpp>
#include <mutex>
#endif

namespace kiln {

// The logarithm of each block's mean, since single pixels are too noisy for a logarithm.
Image meter_brightness(const KernelCall& call) {
  const Image& picture = call.inputs[0];
  const int side = from_stored<BrightnessParameters>(call.parameters).side;
  Image sums(call.tile, 2);
  for (int top = picture.rect().y; top < picture.rect().bottom(); top += kRenderBlock) {
    for (int left = picture.rect().x; left < picture.rect().right(); left += kRenderBlock) {
      const Rect block = picture.rect().intersection({left, top, kRenderBlock, kRenderBlock});
      float sum = 0;
      for (int y = block.y; y < block.bottom(); ++y) {
        for (int x = block.x; x < block.right(); ++x)
          sum += picture.at(0, x, y) + picture.at(1, x, y) + picture.at(2, x, y);
      }
      const float mean = sum / (3 * kRenderBlock * kRenderBlock);
      if (mean < 1e-8F || side < 1 || call.tile.intersection({left / side, top / side, 1, 1}).empty()) continue;
      sums.at(0, left / side, top / side) += std::log2(mean);
      sums.at(1, left / side, top / side) += 1;
    }
  }
  return sums;
}

#ifdef KILN_HAS_DENOISER

// Its results are cached under the engine's version, which therefore stands for this one.
static_assert(OIDN_VERSION == 20501);

namespace {

constexpr int kMemoryMegabytes = 700;

// The factor that brings the picture's typical brightness to middle grey.
float exposure_for(const Image& sums) {
  double logarithms = 0;
  double blocks = 0;
  for (int y = 0; y < sums.rect().height; ++y) {
    for (int x = 0; x < sums.rect().width; ++x) {
      logarithms += sums.at(0, x, y);
      blocks += sums.at(1, x, y);
    }
  }
  return blocks > 0 ? static_cast<float>(0.18 / std::exp2(logarithms / blocks)) : 1;
}

std::vector<glm::vec3> interleave(const Image& image, int first_channel, const Rect& region) {
  std::vector<glm::vec3> pixels;
  pixels.reserve(region.size().area());
  for (int y = region.y; y < region.bottom(); ++y) {
    for (int x = region.x; x < region.right(); ++x) {
      pixels.emplace_back(image.at(first_channel, x, y), image.at(first_channel + 1, x, y),
                          image.at(first_channel + 2, x, y));
    }
  }
  return pixels;
}

// Alpha as a grey picture, or nothing if every pixel is either clear or covered.
std::vector<glm::vec3> partial_alpha(const Image& image, const Rect& region) {
  std::vector<glm::vec3> pixels = interleave(image, 1, region);
  for (glm::vec3& pixel : pixels) pixel = glm::vec3(pixel.z);
  if (std::ranges::none_of(pixels, [](const glm::vec3& alpha) { return alpha.x > 0 && alpha.x < 1; })) pixels.clear();
  return pixels;
}

// Denoised alpha stays within that of the pixels around it, so what is clear stays exactly so. A covered pixel among
// many others is inside an outline, and stays covered.
float limit_alpha(float denoised, const Image& noisy, const Rect& region, int x, int y) {
  constexpr int kReach = 2;
  const Rect around = Rect{x, y, 1, 1}.grown(kReach, kReach).intersection(region);
  float least = 1;
  float most = 0;
  int covered = 0;
  for (int row = around.y; row < around.bottom(); ++row) {
    for (int column = around.x; column < around.right(); ++column) {
      least = std::min(least, noisy.at(3, column, row));
      most = std::max(most, noisy.at(3, column, row));
      covered += noisy.at(3, column, row) == 1 ? 1 : 0;
    }
  }
  if (noisy.at(3, x, y) == 1 && 3 * covered > around.size().area()) return 1;
  return std::min(std::max(denoised, least), most);
}

}  // namespace

struct Denoiser::Device {
  std::mutex mutex;
  oidn::DeviceRef device;

  void open() {
    if (device) return;
    device = oidn::newDevice(oidn::DeviceType::CPU);
    check();
    device.set("numThreads", tbb::this_task_arena::max_concurrency());
    device.set("setAffinity", false);
    device.commit();
  }

  void check() {
    const char* message = nullptr;
    if (device.getError(message) != oidn::Error::None) throw Error("the denoiser failed: {}", message);
  }
};

bool Denoiser::is_available() { return true; }

Image Denoiser::denoise(const KernelCall& call) {
  const Image& noisy = call.inputs[0];
  if (noisy.channels() != kGuidedChannels) throw Error("the denoiser needs a picture with guides");
  const Rect region = noisy.rect().intersection(Rect::of(call.grid));
  std::vector<glm::vec3> color = interleave(noisy, 0, region);
  std::vector<glm::vec3> albedo = interleave(noisy, kAlbedoGuide, region);
  std::vector<glm::vec3> normal = interleave(noisy, kNormalGuide, region);
  std::vector<glm::vec3> alpha = partial_alpha(noisy, region);
  const auto denoise_in_place = [&](std::vector<glm::vec3>& picture, float exposure) {
    const std::scoped_lock lock(device_->mutex);
    device_->open();
    oidn::FilterRef filter = device_->device.newFilter("RT");
    const auto attach = [&](const char* name, std::vector<glm::vec3>& pixels) {
      filter.setImage(name, pixels.data(), oidn::Format::Float3, region.width, region.height);
    };
    attach("color", picture);
    attach("albedo", albedo);
    attach("normal", normal);
    attach("output", picture);
    filter.set("hdr", true);
    filter.set("inputScale", exposure);
    filter.set("maxMemoryMB", kMemoryMegabytes);
    filter.commit();
    device_->check();
    const int alignment = filter.get<int>("tileAlignment");
    const int halo = call.tile.x - noisy.rect().x;
    if (halo < filter.get<int>("tileOverlap") || region.x % alignment != 0 || region.y % alignment != 0) {
      throw Error("the denoiser's tiles must overlap by {} and align to {}", filter.get<int>("tileOverlap"), alignment);
    }
    call.checkpoint();
    filter.execute();
    device_->check();
  };
  denoise_in_place(color, exposure_for(call.inputs[1]));
  if (!alpha.empty()) denoise_in_place(alpha, 1);

  Image clean(call.tile, 4);
  clean.paste(noisy);
  for (int y = call.tile.y; y < call.tile.bottom(); ++y) {
    for (int x = call.tile.x; x < call.tile.right(); ++x) {
      const size_t pixel = (y - region.y) * region.width + x - region.x;
      if (!alpha.empty()) clean.at(3, x, y) = limit_alpha(alpha[pixel].y, noisy, region, x, y);
      // What is clear stays clear.
      for (int channel = 0; channel < 3; ++channel)
        clean.at(channel, x, y) = clean.at(3, x, y) > 0 ? color[pixel][channel] : 0;
    }
  }
  return clean;
}

#else

struct Denoiser::Device {};

bool Denoiser::is_available() { return false; }

// NOLINTNEXTLINE(readability-convert-member-functions-to-static)
Image Denoiser::denoise(const KernelCall& /*call*/) { throw InputError("this Kiln was built without the denoiser"); }

#endif

Denoiser::Denoiser() : device_(std::make_unique<Device>()) {}
Denoiser::~Denoiser() = default;

}  // namespace kiln
