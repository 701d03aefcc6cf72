#include <OpenColorIO/OpenColorIO.h>

#include <algorithm>
#include <cmath>
#include <glm/matrix.hpp>
#include <optional>

#include "core/error.h"
#include "core/primaries.h"
#include "core/suggest.h"
#include "shaders/tonemap/support/curve.h"

namespace kiln::KILN_ISA {
namespace {

namespace ocio = OCIO_NAMESPACE;

constexpr auto kParameters = tone_map_parameters(
    Parameter{.name = "config", .type = Type::kFile, .required = true, .help = "An OpenColorIO configuration."},
    Parameter{
        .name = "display", .type = Type::kText, .help = "One of its displays. The default is the configuration's."},
    Parameter{.name = "view",
              .type = Type::kText,
              .help = "One of that display's views. The default is the configuration's."},
    Parameter{.name = "source",
              .type = Type::kText,
              .help = "Its name for linear Rec. 709, which Kiln renders in. By default Kiln finds a linear space that "
                      "it knows, and converts to that."});

// A linear space of the configuration.
struct Source {
  std::string name;
  Primaries primaries = kRec709;
};

// In many configurations scene_linear is ACEScg, so only a space whose name tells its primaries can be trusted.
std::optional<Source> known_source(const ocio::Config& config, const Value& chosen) {
  if (!chosen.is_null()) return Source{chosen.text()};
  for (const NamedPrimaries& space : linear_space_names()) {
    if (config.getColorSpace(space.name)) return Source{space.name, space.primaries};
  }
  return std::nullopt;
}

// A view that does not mix them takes its source to have the display's own primaries.
bool mixes_channels(const ocio::CPUProcessor& view) {
  const glm::vec3 color(0.3F, 0.12F, 0.04F);
  glm::vec3 shown = color;
  view.applyRGB(&shown.x);
  for (int channel = 0; channel < 3; ++channel) {
    glm::vec3 grey(color[channel]);
    view.applyRGB(&grey.x);
    if (std::abs(grey[channel] - shown[channel]) > 0.004F) return true;
  }
  return false;
}

template <class NameAt>
std::string choose(const Value& parameters, std::string_view key, const char* fallback, int count,
                   const NameAt& name_at) {
  if (!parameters.has(key)) return fallback;
  std::vector<std::string_view> names;
  names.reserve(count);
  for (int index = 0; index < count; ++index) names.emplace_back(name_at(index));
  const std::string wanted = parameters[key].text();
  if (std::ranges::count(names, wanted) > 0) return wanted;
  throw InputError("tonemap.{}: {} has no {} named {}{}", key, in_quotes(parameters["config"].text()), key,
                   in_quotes(wanted), suggest(wanted, names));
}

struct View {
  ocio::ConstCPUProcessorRcPtr processor;
  Primaries source;
};

View load_view(const Value& parameters) try {
  const ocio::ConstConfigRcPtr config = ocio::Config::CreateFromFile(parameters["config"].text().c_str());
  const std::string display = choose(parameters, "display", config->getDefaultDisplay(), config->getNumDisplaysAll(),
                                     [&](int index) { return config->getDisplayAll(index); });
  const std::string view =
      choose(parameters, "view", config->getDefaultView(display.c_str()), config->getNumViews(display.c_str()),
             [&](int index) { return config->getView(display.c_str(), index); });
  const std::optional<Source> known = known_source(*config, parameters["source"]);
  const Source source = known.value_or(Source{ocio::ROLE_SCENE_LINEAR});
  const ocio::ConstCPUProcessorRcPtr processor =
      config->getProcessor(source.name.c_str(), display.c_str(), view.c_str(), ocio::TRANSFORM_DIR_FORWARD)
          ->getDefaultCPUProcessor();
  if (!known && mixes_channels(*processor)) {
    throw InputError(
        "tonemap.config: Kiln cannot tell the primaries of {}, the linear space of {}; if that or another of its "
        "spaces is linear Rec. 709, name it as tonemap.source",
        in_quotes(config->getCanonicalName(ocio::ROLE_SCENE_LINEAR)), in_quotes(parameters["config"].text()));
  }
  return {processor, source.primaries};
} catch (const ocio::Exception& error) {
  throw InputError("tonemap.config: OpenColorIO says {}", in_quotes(error.what()));
}

class OpenColorIo : public ToneMap {
 public:
  explicit OpenColorIo(const View& view) : processor_(view.processor) {
    const glm::mat3 rows(glm::transpose(glm::inverse(to_rec709(view.source))));
    to_source_ = {rows[0], rows[1], rows[2]};
  }

  void apply(ColorRun& run) const override {
    map_colors(run, [&](const Color& color) { return transform(to_source_, color); });
    ocio::PlanarImageDesc pixels(run.planes[0].data(), run.planes[1].data(), run.planes[2].data(), nullptr, run.count,
                                 1);
    processor_->apply(pixels);
  }
  bool is_srgb() const override { return false; }

 private:
  ocio::ConstCPUProcessorRcPtr processor_;
  ColorMatrix to_source_{};
};

std::unique_ptr<ToneMap> create(const Value& parameters) {
  return std::make_unique<OpenColorIo>(load_view(parameters));
}

}  // namespace

extern constexpr ToneMapType ocio_tone_map{
    {"ocio", "A display and view of a studio's own OpenColorIO configuration.", kParameters}, create};

}  // namespace kiln::KILN_ISA
