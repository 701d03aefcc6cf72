#include "render/denoise/denoiser.h"

#include <algorithm>
#include <cmath>
#include <glm/common.hpp>
#include <glm/geometric.hpp>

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
// A plate is shown to the denoiser as an ordinary floor in ordinary light.
constexpr float kFloorAlbedo = 0.8F;
constexpr float kPlateExposure = 0.25F;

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

// How much of a white plate shows, or nothing if every pixel is either clear or covered. The denoiser knows that
// picture better than an alpha: it is a floor with shadows on it.
std::vector<glm::vec3> plate_through(const Image& image, const Rect& region) {
  std::vector<glm::vec3> pixels = interleave(image, 1, region);
  for (glm::vec3& pixel : pixels) pixel = glm::vec3(std::max(1 - pixel.z, 0.0F));
  if (std::ranges::none_of(pixels, [](const glm::vec3& plate) { return plate.x > 0 && plate.x < 1; })) pixels.clear();
  return pixels;
}

// A denoised alpha or shadow stays within that of the pixels around it, so what is clear stays exactly so. A covered
// pixel among many others is inside an outline, and stays covered.
float within_neighbours(float denoised, const Image& noisy, int channel, const Rect& region, int x, int y) {
  constexpr int kReach = 2;
  const Rect around = Rect{x, y, 1, 1}.grown(kReach, kReach).intersection(region);
  float least = 1;
  float most = 0;
  int covered = 0;
  for (int row = around.y; row < around.bottom(); ++row) {
    for (int column = around.x; column < around.right(); ++column) {
      least = std::min(least, noisy.at(channel, column, row));
      most = std::max(most, noisy.at(channel, column, row));
      covered += noisy.at(channel, column, row) == 1 ? 1 : 0;
    }
  }
  if (noisy.at(channel, x, y) == 1 && 3 * covered > around.size().area()) return 1;
  return std::min(std::max(denoised, least), most);
}

// Scales a set of layers so that they add up to the picture. Where none has any light, the first takes it.
void fit_to_picture(const Image& picture, int first, int count, Image& layers) {
  const auto fit = [&](int channel, int x, int y) {
    const auto layer = [&](int nth) -> float& { return layers.at(3 * (first + nth) + channel, x, y); };
    float sum = 0;
    for (int nth = 0; nth < count; ++nth) sum += layer(nth);
    const float whole = picture.at(channel, x, y);
    for (int nth = 0; nth < count; ++nth) layer(nth) = sum > 0 ? layer(nth) / sum * whole : 0;
    if (sum <= 0) layer(0) = whole;
  };
  const Rect rect = layers.rect();
  for (int channel = 0; channel < 3 && count > 0; ++channel) {
    for (int y = rect.y; y < rect.bottom(); ++y) {
      for (int x = rect.x; x < rect.right(); ++x) fit(channel, x, y);
    }
  }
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

// Denoises any number of pictures over one task's tile and halo.
class Denoiser::Filter {
 public:
  Filter(Device& device, const KernelCall& call)
      : device_(device),
        call_(call),
        region_(call.inputs[0].rect().intersection(Rect::of(call.grid))),
        albedo_(interleave(call.inputs[1], 0, region_)),
        normal_(interleave(call.inputs[1], kNormalGuideChannel, region_)) {}

  const Rect& region() const { return region_; }

  // From here on the pictures are of a white floor, on which the objects are black.
  void guide_by_plate() {
    const Image& guides = call_.inputs[1];
    if (guides.channels() <= kPlateGuideChannel) return;
    albedo_ = interleave(guides, kPlateGuideChannel - 2, region_);
    for (size_t pixel = 0; pixel < albedo_.size(); ++pixel) {
      albedo_[pixel] = glm::vec3(std::min(albedo_[pixel].z, 1.0F) * kFloorAlbedo);
      normal_[pixel].y += std::max(1 - glm::length(normal_[pixel]), 0.0F);
    }
  }

  void run(std::vector<glm::vec3>& picture, float exposure) {
    const std::scoped_lock lock(device_.mutex);
    device_.open();
    oidn::FilterRef filter = device_.device.newFilter("RT");
    const auto attach = [&](const char* name, std::vector<glm::vec3>& pixels) {
      filter.setImage(name, pixels.data(), oidn::Format::Float3, region_.width, region_.height);
    };
    attach("color", picture);
    attach("albedo", albedo_);
    attach("normal", normal_);
    attach("output", picture);
    filter.set("hdr", true);
    filter.set("inputScale", exposure);
    filter.set("maxMemoryMB", kMemoryMegabytes);
    filter.commit();
    device_.check();
    const int alignment = filter.get<int>("tileAlignment");
    const int halo = call_.tile.x - call_.inputs[0].rect().x;
    if (halo < filter.get<int>("tileOverlap") || region_.x % alignment != 0 || region_.y % alignment != 0) {
      throw Error("the denoiser's tiles must overlap by {} and align to {}", filter.get<int>("tileOverlap"), alignment);
    }
    call_.checkpoint();
    filter.execute();
    device_.check();
  }

  // Calls `visit(x, y, pixel)` for each cell of the tile, with its place in a picture.
  template <class Visit>
  void for_each_cell(const Visit& visit) const {
    for (int y = call_.tile.y; y < call_.tile.bottom(); ++y) {
      for (int x = call_.tile.x; x < call_.tile.right(); ++x)
        visit(x, y, static_cast<size_t>(y - region_.y) * region_.width + x - region_.x);
    }
  }

 private:
  Device& device_;
  const KernelCall& call_;
  Rect region_;
  std::vector<glm::vec3> albedo_, normal_;
};

bool Denoiser::is_available() { return true; }

Image Denoiser::denoise(const KernelCall& call) {
  const Image& noisy = call.inputs[0];
  Filter filter(*device_, call);
  std::vector<glm::vec3> color = interleave(noisy, 0, filter.region());
  std::vector<glm::vec3> plate = plate_through(noisy, filter.region());
  filter.run(color, exposure_for(call.inputs[2]));
  filter.guide_by_plate();
  if (!plate.empty()) filter.run(plate, kPlateExposure);

  Image clean(call.tile, 4);
  clean.paste(noisy);
  filter.for_each_cell([&](int x, int y, size_t pixel) {
    if (!plate.empty()) clean.at(3, x, y) = within_neighbours(1 - plate[pixel].y, noisy, 3, filter.region(), x, y);
    // What is clear stays clear.
    for (int channel = 0; channel < 3; ++channel)
      clean.at(channel, x, y) = clean.at(3, x, y) > 0 ? color[pixel][channel] : 0;
  });
  return clean;
}

Image Denoiser::denoise_layers(const KernelCall& call) {
  const auto set = from_stored<LayerSet>(call.parameters);
  const Image& noisy = call.inputs[0];
  if (noisy.channels() != 3 * set.count()) throw Error("the layers are not those that were planned");
  Filter filter(*device_, call);
  Image clean(call.tile, noisy.channels());
  for (int layer = 0; layer < set.count(); ++layer) {
    const bool is_shadow = layer == set.shadow();
    std::vector<glm::vec3> color = interleave(noisy, 3 * layer, filter.region());
    if (is_shadow) filter.guide_by_plate();
    // Most scenes leave some layers empty.
    if (std::ranges::count(color, color.front()) < std::ssize(color))
      filter.run(color, is_shadow ? kPlateExposure : exposure_for(call.inputs[2]));
    filter.for_each_cell([&](int x, int y, size_t pixel) {
      const glm::vec3 value =
          is_shadow ? glm::vec3(within_neighbours(color[pixel].y, noisy, 3 * layer, filter.region(), x, y))
                    : glm::max(color[pixel], 0.0F);
      for (int channel = 0; channel < 3; ++channel) clean.at(3 * layer + channel, x, y) = value[channel];
    });
  }
  fit_to_picture(call.inputs[3], 0, set.first_group(), clean);
  fit_to_picture(call.inputs[3], set.first_group(), set.groups, clean);
  return clean;
}

#else

struct Denoiser::Device {};

bool Denoiser::is_available() { return false; }

// NOLINTNEXTLINE(readability-convert-member-functions-to-static)
Image Denoiser::denoise(const KernelCall& /*call*/) { throw InputError("this Kiln was built without the denoiser"); }
Image Denoiser::denoise_layers(const KernelCall& call) { return denoise(call); }

#endif

Denoiser::Denoiser() : device_(std::make_unique<Device>()) {}
Denoiser::~Denoiser() = default;

}  // namespace kiln
