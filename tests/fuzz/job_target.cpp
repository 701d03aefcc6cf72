// An input is a job file, and then any number of `--set` arguments, each after a zero byte.

#include <algorithm>
#include <ranges>

#include "import/files.h"
#include "tests/fuzz/target.h"
#include "tests/scene_support/gltf_writer.h"
#include "tests/support/scratch_folder.h"

namespace kiln {
namespace {

using std::string_literals::operator""s;

struct JobFolder : ScratchFolder {
  JobFolder() {
    write("model.glb", GltfWriter().material(R"({"name": "paint"})").set("nodes[0].name", "body").glb());
    write("Maps/dot.ppm", "P6 2 1 255 abcdef");
    write("hill.json", R"({"kind": "terrain", "size": 9, "nodes": {"hill": {"type": "fbm"}}, "height": "hill"})");
  }
};

std::vector<std::string> seeds() {
  std::vector<std::string> inputs;
  for (const auto& entry : std::filesystem::recursive_directory_iterator("examples")) {
    const std::string text = entry.path().extension() == ".json" ? read_file(entry.path()) : "";
    // The others name files of their own.
    if (!text.empty() && text.find(".json\"") == std::string::npos && text.find("\"scene\"") == std::string::npos)
      inputs.push_back(text);
  }
  std::ranges::sort(inputs);
  inputs.emplace_back(R"({"objects": [{"shape": "box", "size": [1, 2, 3], "scale": 1e1, "material": "a"}], // a box
      "materials": {"a": {"type": "pbr", "color": "#102030", "roughness": {"type": "checker"}}}, "frames": "1-3x2",
      "lights": [{"type": "spot", "position": [0, 1, 0], "look_at": [0, 0, 0]}], "size": [16, 9],
      "camera": {"up": [0, 1, 0], "keyframes": [{"frame": 1, "position": [0, 0, 1]}, {"frame": 2, "fov": 10}]}})");
  inputs.push_back(
      R"({"scene": "model.glb", "turntable": 2, "floor": "shadow", "crop": {"size": 4}, "passes": ["depth"],
      "materials": {"paint": {"type": "phong", "color": "maps\\dot.ppm"}}, "camera": {"orthographic": true}})" +
      "\0size=64x32\0post[0]=bloom\0tonemap.exposure=1\0materials.\"*\"=pbr"s);
  inputs.emplace_back(R"({"objects": [{"terrain": "hill.json"}, {"model": "model.glb", "up": "z", "rotation": 9}]})");
  inputs.emplace_back(R"({"kind": "post", "image": "Maps/dot.ppm", "post": ["blur", "vignette"], "tonemap": "agx"})");
  return inputs;
}

bool run(std::string_view input) {
  static const JobFolder folder;
  const std::string_view text = input.substr(0, input.find('\0'));
  std::vector<std::string> overrides;
  for (const auto part : input | std::views::split('\0') | std::views::drop(1)) {
    overrides.emplace_back(part.begin(), part.end());
  }
  // Baking a sky or the studio parses nothing, and would take nearly all the time.
  if (text.find("\"nodes\"") == std::string::npos && text.find(R"("kind": "post")") == std::string::npos) {
    overrides.insert(overrides.end(), {"environment.color=1", "environment.sky=null"});
  }
  return check_job(folder.write("job.json", text), std::move(overrides));
}

}  // namespace

constexpr FuzzTarget kJobTarget{"job", seeds, run};

}  // namespace kiln
