#include "import/model/import_model.h"

#include <fmt/format.h>
#include <tbb/parallel_for_each.h>

#include <algorithm>
#include <array>
#include <atomic>

#include "core/error.h"
#include "import/choose.h"
#include "import/files.h"
#include "import/model/repair.h"

namespace kiln {
namespace {

struct Format {
  std::string_view extension;
  Model (*import)(const ModelSource&);
};

constexpr auto kFormats = std::to_array<Format>({
    {".gltf", import_gltf},
    {".glb", import_gltf},
    {".obj", import_obj},
    {".ply", import_ply},
    {".stl", import_stl},
    {".fbx", import_fbx},
    {".hair", import_hair},
});

const Format* format_of(const std::filesystem::path& file) {
  const auto* const found = std::ranges::find(kFormats, lower_case(file.extension().string()), &Format::extension);
  return found == kFormats.end() ? nullptr : found;
}

Model read_model(const ModelSource& source) {
  const Format* format = format_of(source.file);
  if (format == nullptr) throw InputError("{}: a model's name must end in {}", shown(source.file), model_extensions());
  if (format->import != import_gltf) {
    if (source.variant) choose_in_model(source.file, "variant", *source.variant, {});
    if (source.scene) choose_in_model(source.file, "scene", *source.scene, {});
  }
  try {
    return format->import(source);
  } catch (const std::bad_alloc&) {
    throw InputError("{}: {}", shown(source.file), kDamagedOrTooLarge);
  }
}

}  // namespace

bool is_model_file(const std::filesystem::path& file) { return format_of(file) != nullptr; }

std::string model_extensions() {
  std::string text;
  for (const Format& format : kFormats) {
    if (!text.empty()) text += &format == &kFormats.back() ? " or " : ", ";
    text += format.extension;
  }
  return text;
}

Model import_model(const ModelSource& source) {
  Model model = read_model(source);
  model.file = source.file;
  std::atomic<size_t> dropped = 0;
  tbb::parallel_for_each(model.parts, [&](MeshPart& part) { dropped += repair(part); });
  if (dropped > 0) {
    const bool is_round = model.parts[0].mesh.kind != MeshKind::kTriangles;
    source.log.warn(source.file, fmt::format("{} {} not finite, and are not drawn", dropped.load(),
                                             is_round ? "strands or points are" : "triangles have corners that are"));
  }
  const bool is_blank =
      std::ranges::all_of(model.parts, [](const MeshPart& part) { return part.mesh.primitives() == 0; }) &&
      std::ranges::none_of(model.nodes, [](const Node& node) { return node.light || node.camera; });
  if (is_blank) throw InputError("{}: the model has no triangles to render", shown(source.file));
  return model;
}

}  // namespace kiln
