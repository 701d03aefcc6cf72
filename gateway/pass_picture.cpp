#include "gateway/pass_picture.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <glm/common.hpp>
#include <glm/gtc/color_space.hpp>
#include <glm/trigonometric.hpp>
#include <utility>

#include "core/error.h"
#include "core/image.h"
#include "core/suggest.h"
#include "picture/bands.h"
#include "picture/formats/png_writer.h"
#include "picture/passes.h"

namespace kiln {
namespace {

std::string layer_of(const Passes::Channel& channel) {
  const size_t dot = channel.name.rfind('.');
  return dot == std::string::npos ? "" : channel.name.substr(0, dot);
}

bool is_cryptomatte(const std::string& layer) { return layer.starts_with("Crypto"); }

glm::vec3 object_color(float id) {
  // Steps of irrational size keep neighbouring ids far apart.
  constexpr glm::vec3 kSteps(0.618034F, 0.414214F, 0.732051F);
  return id == 0 ? glm::vec3(0) : 0.2F + 0.8F * glm::fract(id * kSteps);
}

class PassPicture : public Delivery {
 public:
  PassPicture(const RenderSettings& render, std::string pass, std::filesystem::path file)
      : pass_(std::move(pass)), file_(std::move(file)), channels_(Passes(render).channels()) {
    std::erase_if(channels_, [&](const Passes::Channel& channel) { return layer_of(channel) != pass_; });
    if (channels_.empty()) throw InputError("this job has no pass {}", in_quotes(pass_));
  }

  void receive(const OutputId& output, const Raster& raster) override {
    if (output.kind == channels_[0].output) write(raster);
    finished_.push_back(output);
  }
  std::vector<OutputId> take_finished() override { return std::exchange(finished_, {}); }
  std::vector<std::filesystem::path> finish() override { return {file_}; }

 private:
  template <class Take>
  void for_each_pixel(const Image& band, const Take& take) const {
    if (channels_.back().plane >= band.channels()) throw Error("the farm sent a frame without its {} pass", pass_);
    const Rect& rect = band.rect();
    for (int y = rect.y; y < rect.y + rect.height; ++y) {
      for (int x = rect.x; x < rect.x + rect.width; ++x) {
        const auto at = [&](size_t index) { return band.at(channels_[index % channels_.size()].plane, x, y); };
        take(glm::vec3(at(0), at(1), at(2)));
      }
    }
  }

  glm::vec3 shown(glm::vec3 value) const {
    if (pass_ == "normal") return 0.5F + 0.5F * value;
    if (pass_ == "object_id") return object_color(value.x);
    if (is_cryptomatte(pass_)) return object_color(static_cast<float>(std::bit_cast<uint32_t>(value.x) % 4093));
    if (pass_ == "position") return glm::fract(value);
    if (pass_ == "motion") return {0.5F + 0.5F * glm::tanh(glm::vec2(value) / 16.0F), 0.5F};
    if (pass_ == "uv") return {glm::vec2(value), 0};
    // The inverse shows the near things even when a floor reaches the horizon.
    if (pass_ == "depth") return glm::vec3(value.x > 0 ? nearest_ / value.x : 0);
    return glm::convertLinearToSRGB(value);
  }

  void write(const Raster& raster) {
    const auto note_depth = [&](glm::vec3 depth) { nearest_ = depth.x > 0 ? std::min(nearest_, depth.x) : nearest_; };
    if (pass_ == "depth") for_each_band(raster, [&](const Image& band) { for_each_pixel(band, note_depth); });
    PngWriter writer(file_, raster.size(), {.srgb = true});
    for_each_band(raster, [&](const Image& band) {
      std::vector<uint8_t> rows;
      for_each_pixel(band, [&](glm::vec3 value) {
        const glm::vec3 color = shown(value);
        for (const float part : {color.r, color.g, color.b})
          rows.push_back(static_cast<uint8_t>(std::lround(255 * std::fmin(std::fmax(part, 0.0F), 1.0F))));
      });
      writer.write(rows);
    });
    writer.commit();
  }

  std::string pass_;
  std::filesystem::path file_;
  std::vector<Passes::Channel> channels_;
  float nearest_ = INFINITY;
  std::vector<OutputId> finished_;
};

}  // namespace

std::vector<std::string> pass_names(const RenderSettings& render) {
  std::vector<std::string> names;
  const Passes passes(render);
  for (const Passes::Channel& channel : passes.channels()) {
    const std::string layer = layer_of(channel);
    // A matte's later layers hold only the edges.
    if (is_cryptomatte(layer) && !layer.ends_with("00")) continue;
    if (!layer.empty() && std::ranges::count(names, layer) == 0) names.push_back(layer);
  }
  return names;
}

std::unique_ptr<Delivery> open_pass_picture(const RenderSettings& render, const std::string& pass,
                                            const std::filesystem::path& file) {
  return std::make_unique<PassPicture>(render, pass, file);
}

}  // namespace kiln
