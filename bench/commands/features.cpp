#include "bench/commands/features.h"

#include <fmt/core.h>

#include "bench/import/hills.h"
#include "core/error.h"
#include "shaders/families.h"

namespace kiln {
namespace {

using Words = Cluster::Words;

Value of_type(std::string_view name) { return Value::object({{"type", std::string(name)}}); }

Value spheres(const Inputs& inputs, const Value& material) {
  return Value::parse(R"({
      "samples": 2, "adaptive": false, "environment": {"sky": {}},
      "objects": [{"shape": "plane", "material": "all"}, {"shape": "sphere", "position": [-1.1, 1, 0], "material": "all"},
                  {"shape": "sphere", "position": [1.1, 1, 0], "material": "all"}],
      "camera": {"position": [0, 4, 5], "look_at": [0, 0.7, 0]}})")
      .with("size", Value::parse(inputs.pick("[256, 144]", "[1920, 1080]")))
      .with("materials", Value::object({{"all", material}}));
}

Value post(const Inputs& inputs, const std::string& extension) {
  return Value::object({{"kind", "post"}, {"image", inputs.picture(extension)}});
}

Words render(const Inputs& inputs, const Value& job, const std::string& output = "out.png") {
  return {"render", inputs.job(job), "-o", output};
}

// The node "out", which may read "hills", goes to the one output.
Value terrain(const Value& size, const Value& node, const Value& output) {
  const Value hills = Value::parse(R"({"type": "fbm", "wavelength": 2000, "amplitude": 900})");
  return Value::object({{"kind", "terrain"},
                        {"size", size},
                        {"extent", 8000},
                        {"nodes", Value::object({{"hills", hills}, {"out", node}})},
                        {"outputs", Value::list({output})}});
}

Value to_file(const std::string& file) { return Value::object({{"node", "out"}, {"file", file}}); }
Words bake(const Inputs& inputs, const Value& job) { return {"bake", inputs.job(job), "-o", "out"}; }
int map_side(const Inputs& inputs) { return inputs.pick(513, 4097); }

Value sample_node(const Declaration& type) {
  const Value samples = Value::parse(R"({"input": "hills", "a": "hills", "b": 2, "color": "#4080c0",
      "points": [[-500, 0], [0, 100], [500, 900]], "colors": ["#204010", "#806040", "#ffffff"]})");
  Value node = of_type(type.name);
  for (const Parameter& parameter : type.parameters) {
    if (parameter.required) node = node.with(std::string(parameter.name), samples[parameter.name]);
  }
  // These need one of two keys.
  if (type.name == "stamp") return node.with("source", "hills").with("rotation", 30);
  if (type.name == "include") return node.with("look", "monuments");
  return node;
}

void add_models(std::vector<Feature>& features) {
  for (const std::string format : {"gltf", "obj", "ply", "stl", "fbx"}) {
    const auto check = [=](const Inputs& inputs) { return Words{"check", inputs.model(format)}; };
    features.push_back({.name = "import/" + format, .command = check, .on_farm = false});
  }
  const auto submit = [](const Inputs& inputs) { return Words{"render", inputs.model("gltf"), "--detach"}; };
  features.push_back({.name = "upload/gltf", .command = submit, .embedded = false});
  features.push_back({"first_tile/gltf", [](const Inputs& inputs) {
                        return Words{"render", inputs.model("gltf"), "--size", "16x16", "--samples", "1"};
                      }});
}

void add_renders(std::vector<Feature>& features) {
  for (const Declaration* material : material_family()) {
    features.push_back({fmt::format("material/{}", material->name), [=](const Inputs& inputs) {
                          return render(inputs, spheres(inputs, of_type(material->name)));
                        }});
  }
  for (const Declaration* effect : effect_family()) {
    features.push_back({fmt::format("effect/{}", effect->name), [=](const Inputs& inputs) {
                          // An outline needs a scene.
                          const Value job =
                              effect->name == "outline" ? spheres(inputs, of_type("normal")) : post(inputs, "jpg");
                          return render(inputs, job.with("post", Value::list({of_type(effect->name)})));
                        }});
  }
  features.push_back({"denoise/spheres", [](const Inputs& inputs) {
                        return render(inputs, spheres(inputs, of_type("pbr")).with("denoise", true));
                      }});
  for (const std::string format : {"png", "jpg", "exr"}) {
    features.push_back({"read/" + format,
                        [=](const Inputs& inputs) { return Words{"check", inputs.job(post(inputs, format))}; }, true,
                        false});
  }
  for (const std::string format : {"png", "jpg", "exr", "mp4"}) {
    features.push_back({"write/" + format,
                        [=](const Inputs& inputs) { return render(inputs, post(inputs, "jpg"), "out." + format); }});
  }
}

void add_terrain(std::vector<Feature>& features) {
  for (const Declaration* type : terrain_node_family()) {
    if (type->name == "import") continue;
    features.push_back({fmt::format("node/{}", type->name), [=](const Inputs& inputs) {
                          const Value output = to_file(type->name == "scatter" ? "out.csv" : "out.png");
                          return bake(inputs, terrain(map_side(inputs), sample_node(*type), output));
                        }});
  }
  for (const std::string format : {"tif", "png", "exr", "r16"}) {
    features.push_back({"node/import_" + format, [=](const Inputs& inputs) {
                          const Value range = format == "tif" ? Value() : Value(glm::vec2(0, 1));
                          const Value node =
                              of_type("import").with("file", inputs.elevation(format)).with("range", range);
                          return bake(inputs, terrain(map_side(inputs), node, to_file("out.png")));
                        }});
  }
  const auto add_export = [&](const std::string& name, std::string_view output, int small, int large) {
    features.push_back({"export/" + name, [=, entry = Value::parse(output)](const Inputs& inputs) {
                          const Value mask = Value::parse(R"({"type": "smoothstep", "input": "hills", "to": 200})");
                          return bake(inputs, terrain(inputs.pick(small, large), mask, entry));
                        }});
  };
  for (const std::string format : {"png", "r16", "exr", "tif", "glb", "obj"}) {
    const bool is_mesh = format == "glb" || format == "obj";
    add_export(format, fmt::format(R"({{"node": "hills", "file": "out.{}"}})", format), 513, is_mesh ? 1025 : 4097);
  }
  add_export("splat", R"({"layers": ["out", "hills"], "file": "out.png"})", 513, 4097);
  add_export("unreal", R"({"node": "hills", "preset": "unreal", "layers": ["out", "hills"]})", 505, 4033);
  add_export("unity", R"({"node": "hills", "preset": "unity"})", 513, 4097);
  add_export("godot", R"({"node": "hills", "preset": "godot"})", 512, 4096);
}

}  // namespace

std::string Inputs::model(const std::string& extension) const {
  const std::filesystem::path file = maker_.folder() / ("hills." + extension);
  if (!exists(file)) write_hills(maker_.folder(), pick(64U, kMillionTriangleCells));
  return file;
}

std::string Inputs::picture(const std::string& extension) const {
  return made("picture." + extension, [&] {
    const std::string size = pick("512x288", "3840x2160");
    return Words{"render", job(spheres(*this, of_type("pbr"))),
                 "--size", size,
                 "-o",     "picture.png",
                 "-o",     "picture.jpg",
                 "-o",     "picture.exr"};
  });
}

std::string Inputs::elevation(const std::string& extension) const {
  return made("out/ground." + extension,
              [&] { return bake(*this, terrain(map_side(*this), of_type("ridged"), to_file("ground." + extension))); });
}

std::string Inputs::made(const std::string& file, const std::function<Words()>& command) const {
  if (!exists(maker_.folder() / file)) {
    const Outcome outcome = maker_.run("home", command());
    if (outcome.status != 0) throw Error("cannot make {}: {}", file, outcome.errors);
  }
  return maker_.folder() / file;
}

std::vector<Feature> list_features() {
  std::vector<Feature> features;
  add_models(features);
  add_renders(features);
  add_terrain(features);
  return features;
}

}  // namespace kiln
