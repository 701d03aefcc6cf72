#include "import/obj/mtl.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <glm/gtx/component_wise.hpp>
#include <glm/mat3x3.hpp>

#include "core/error.h"
#include "core/suggest.h"
#include "import/files.h"
#include "import/model/line_reader.h"
#include "scene/finite.h"

namespace kiln {
namespace {

struct MapSlot {
  std::string_view keyword;
  Value ClassicMaterial::* map;
};

constexpr auto kMapSlots = std::to_array<MapSlot>({
    {"map_kd", &ClassicMaterial::diffuse_map},
    {"map_ks", &ClassicMaterial::specular_map},
    {"map_ke", &ClassicMaterial::emission_map},
    {"map_d", &ClassicMaterial::opacity_map},
    {"map_pr", &ClassicMaterial::roughness_map},
    {"map_pm", &ClassicMaterial::metallic_map},
    {"map_bump", &ClassicMaterial::bump_map},
    {"bump", &ClassicMaterial::bump_map},
    {"norm", &ClassicMaterial::bump_map},
});

// Blender keeps its own parameters in the nearest statements that the format has.
constexpr auto kBlenderMapSlots = std::to_array<MapSlot>({
    {"map_ns", &ClassicMaterial::roughness_map},
    {"map_refl", &ClassicMaterial::metallic_map},
    {"refl", &ClassicMaterial::metallic_map},
});

// From CIE XYZ to linear Rec. 709, by columns.
constexpr glm::mat3 kFromXyz{3.2409699F,  -0.9692436F, 0.0556301F, -1.5373832F, 1.8759675F,
                             -0.2039770F, -0.4986108F, 0.0415551F, 1.0569715F};
constexpr float kMaxColor = 1e9;

bool is_option(std::string_view word) {
  constexpr auto kOptions =
      std::to_array<std::string_view>({"-s", "-o", "-t", "-mm", "-bm", "-clamp", "-blendu", "-blendv", "-boost", "-cc",
                                       "-imfchan", "-texres", "-type", "-colorspace"});
  return std::ranges::count(kOptions, word) > 0;
}

struct MapOptions {
  glm::vec2 scale{1};
  glm::vec2 offset{0};
  const char* wrap = "repeat";
};

class MtlReader {
 public:
  MtlReader(const std::filesystem::path& file, const ModelSource& source)
      : file_(file),
        source_(source),
        content_(source.log.read_text(file)),
        lines_(file, content_),
        from_blender_(content_.starts_with("# Blender")) {}

  void read(MaterialLibrary& library) {
    ClassicMaterial* material = nullptr;
    while (lines_.next_line()) {
      const std::string keyword = lower_case(lines_.word());
      if (keyword == "newmtl") {
        if (material != nullptr) finish(*material);
        const std::string name(lines_.name());
        material = &(library[name] = {.name = name});
      } else if (material == nullptr) {
        lines_.fail(fmt::format(R"(expected "newmtl", but found {})", in_quotes(keyword)));
      } else if (const MapSlot* slot = slot_for(keyword)) {
        material->*slot->map = read_map(*material);
      } else if (keyword.starts_with("map_")) {
        // It is never drawn, so it need not exist. If it does, no output may overwrite it.
        if (const auto file = find_file(file_.parent_path(), lines_.name())) source_.log.note(*file);
      } else if (has_value() && (!from_blender_ || !read_blender_constant(keyword, *material))) {
        read_constant(keyword, *material);
        read_optics(keyword, *material);
      }
    }
    if (material != nullptr) finish(*material);
  }

 private:
  float number() { return static_cast<float>(lines_.number()); }
  float fraction() { return std::clamp(number(), 0.0F, 1.0F); }

  // For a value that they lack, exporters write nothing or "nan".
  bool has_value() { return lines_.has_word() && std::isfinite(parse_number(lines_.peek_word()).value_or(0)); }

  void finish(ClassicMaterial& material) {
    // A map is multiplied only by a colour that is given. In Blender it takes the colour's place.
    if (!material.diffuse_map.is_null() && (from_blender_ || !illumination_.has_diffuse))
      material.diffuse = glm::vec3(1);
    if (!from_blender_) {
      apply_illumination(illumination_, material);
    } else if (illumination_.filter) {
      // There it is the weight of the transmission.
      material.parameters =
          material.parameters.with("transmission", std::min(glm::compMax(*illumination_.filter), 1.0F))
              .with("ior", std::clamp(illumination_.ior.value_or(1.5F), 1.0F, kInfiniteIor));
    }
    illumination_ = {};
    has_dissolve_ = false;
  }

  const MapSlot* slot_for(std::string_view keyword) const {
    if (const auto* slot = std::ranges::find(kMapSlots, keyword, &MapSlot::keyword); slot != kMapSlots.end())
      return slot;
    const auto* slot = std::ranges::find(kBlenderMapSlots, keyword, &MapSlot::keyword);
    return from_blender_ && slot != kBlenderMapSlots.end() ? slot : nullptr;
  }

  // False if the statement means the same as in any other file.
  bool read_blender_constant(std::string_view keyword, ClassicMaterial& material) {
    if (keyword == "ns") {
      material.roughness = 1 - std::sqrt(std::max(number(), 0.0F) / 1000);
    } else if (keyword == "ka") {
      ambient_ = number();
    } else if (keyword == "illum") {
      // These two models have mirror reflection, and then the ambient colour holds how metallic it is.
      if (const float model = number(); model == 3 || model == 6)
        material.metallic = material.metallic.value_or(ambient_);
    } else {
      return false;
    }
    return true;
  }

  void read_constant(std::string_view keyword, ClassicMaterial& material) {
    if (keyword == "kd") {
      material.diffuse = read_color().value_or(material.diffuse);
      illumination_.has_diffuse = true;
    }
    if (keyword == "ks") material.specular = read_color().value_or(material.specular);
    if (keyword == "ke") material.emission = read_color().value_or(material.emission);
    if (keyword == "ns") material.shininess = number();
    if (keyword == "pr") material.roughness = number();
    if (keyword == "pm") material.metallic = number();
    if (keyword == "d") {
      if (lines_.peek_word() == "-halo") lines_.word();
      material.opacity = number();
      has_dissolve_ = true;
    }
    if (keyword == "tr" && !has_dissolve_) {
      // MeshLab writes 1 for opaque, and nobody exports what cannot be seen.
      const float transparency = number();
      material.opacity = transparency < 1 ? 1 - transparency : 1;
    }
  }

  // Most programs ignore these, so files hold anything in them. What is not a number is passed over.
  void read_optics(std::string_view keyword, ClassicMaterial& material) {
    const auto set = [&](const char* name, float value) {
      material.parameters = material.parameters.with(name, value);
    };
    const std::string_view word = lines_.peek_word();
    if (!parse_number(word) && lower_case(word) != "xyz" && lower_case(word) != "spectral") return;
    if (keyword == "tf" || keyword == "kt") illumination_.filter = read_color();
    if (keyword == "ni") illumination_.ior = number();
    if (keyword == "illum") illumination_.model = static_cast<int>(std::clamp(number(), -1.0F, 11.0F));
    if (keyword == "pc") set("clearcoat", fraction());
    if (keyword == "pcr") set("clearcoat_roughness", fraction());
    if (keyword == "ps") set("sheen", fraction());
  }

  std::optional<glm::vec3> read_color() {
    const std::string form = lower_case(lines_.peek_word());
    if (form == "spectral") {
      source_.log.warn(file_, "a colour is a spectral curve, which is not read, so it has its default");
      return std::nullopt;
    }
    if (form == "xyz") lines_.word();
    const float first = number();
    const glm::vec3 color = lines_.has_word() ? glm::vec3{first, number(), number()} : glm::vec3(first);
    if (!all_finite(color)) return std::nullopt;
    return glm::clamp(form == "xyz" ? kFromXyz * color : color, 0.0F, kMaxColor);
  }

  // One to three numbers, of which the first two count.
  glm::vec2 read_option(glm::vec3 values) {
    values[0] = number();
    for (int i = 1; i < 3 && parse_number(lines_.peek_word()); ++i) values[i] = number();
    return values;
  }

  void read_options(MapOptions& options, ClassicMaterial& material) {
    while (is_option(lines_.peek_word())) {
      const std::string_view option = lines_.word();
      if (option == "-s") {
        options.scale = read_option(glm::vec3(1));
      } else if (option == "-o") {
        options.offset = read_option(glm::vec3(0));
      } else if (option == "-t" || option == "-mm") {
        read_option({});
      } else if (option == "-bm") {
        material.bump_scale = number();
      } else if (const std::string_view value = lines_.word(); option == "-clamp") {
        options.wrap = value == "on" ? "clamp" : "repeat";
      }
    }
  }

  // The format puts options before the file's name, but Maya writes them after it.
  std::string_view read_path() {
    LineReader words = lines_;
    const std::string_view whole = lines_.name();
    while (words.has_word() && !is_option(words.peek_word())) words.word();
    if (!words.has_word() || words.peek_word().data() >= whole.end() || find_companion(file_, whole)) return whole;
    lines_ = words;
    const std::string_view path(whole.begin(), words.peek_word().begin());
    return path.substr(0, path.find_last_not_of(" \t") + 1);
  }

  Value read_map(ClassicMaterial& material) {
    MapOptions options;
    read_options(options, material);
    const std::string_view path = read_path();
    read_options(options, material);
    // A picture that was never saved leaves only its folder.
    if (path.empty() || path == "." || path.ends_with('/') || path.ends_with('\\')) return {};
    return uv_mapped(source_.pictures.add_companion(file_, path), options.scale, options.offset)
        .with("wrap_u", options.wrap)
        .with("wrap_v", options.wrap);
  }

  const std::filesystem::path& file_;
  const ModelSource& source_;
  std::string content_;
  LineReader lines_;
  bool from_blender_;
  Illumination illumination_;
  bool has_dissolve_ = false;
  float ambient_ = 0;
};

}  // namespace

void read_mtl(const std::filesystem::path& file, const ModelSource& source, MaterialLibrary& library) {
  MtlReader(file, source).read(library);
}

}  // namespace kiln
