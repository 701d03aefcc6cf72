#include "scene/formats/mtl.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/error.h"
#include "core/suggest.h"
#include "scene/formats/line_reader.h"
#include "scene/input/files.h"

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
        const std::string name(lines_.name());
        material = &(library[name] = {.name = name});
        has_dissolve_ = has_diffuse_ = false;
      } else if (material == nullptr) {
        lines_.fail(fmt::format(R"(expected "newmtl", but found {})", in_quotes(keyword)));
      } else if (const MapSlot* slot = slot_for(keyword)) {
        material->*slot->map = read_map(*material);
      } else if (keyword.starts_with("map_") && keyword != "map_aat") {
        if (const Value map = read_map(*material); !map.is_null()) material->unused_maps.insert(map["file"].text());
      } else if (!from_blender_ || !read_blender_constant(keyword, *material)) {
        read_constant(keyword, *material);
      }
      // A map is multiplied only by a colour that is given. In Blender it takes the colour's place.
      if (!material->diffuse_map.is_null() && (from_blender_ || !has_diffuse_)) material->diffuse = glm::vec3(1);
    }
  }

 private:
  float number() { return static_cast<float>(lines_.number()); }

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
      material.diffuse = read_color();
      has_diffuse_ = true;
    }
    if (keyword == "ks") material.specular = read_color();
    if (keyword == "ke") material.emission = read_color();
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

  glm::vec3 read_color() {
    const float red = number();
    return lines_.has_word() ? glm::vec3{red, number(), number()} : glm::vec3(red);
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
    if (path.empty()) return {};
    return uv_mapped(source_.pictures.add_companion(file_, path), options.scale, options.offset)
        .with("wrap_u", options.wrap)
        .with("wrap_v", options.wrap);
  }

  const std::filesystem::path& file_;
  const ModelSource& source_;
  std::string content_;
  LineReader lines_;
  bool from_blender_;
  bool has_diffuse_ = false;
  bool has_dissolve_ = false;
  float ambient_ = 0;
};

}  // namespace

void read_mtl(const std::filesystem::path& file, const ModelSource& source, MaterialLibrary& library) {
  MtlReader(file, source).read(library);
}

}  // namespace kiln
