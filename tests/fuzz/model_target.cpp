// An input is the three letters of a format, and then a file in it.

#include "core/error.h"
#include "image_io/decoders.h"
#include "import/elevation/ascii_grid.h"
#include "tests/fuzz/target.h"
#include "tests/scene_support/fbx_writer.h"
#include "tests/scene_support/gltf_writer.h"
#include "tests/support/scratch_folder.h"

namespace kiln {
namespace {

using std::string_literals::operator""s;

constexpr std::string_view kPicture = "P6 2 1 255 aaaxxx";

GltfWriter animated_model() {
  GltfWriter model;
  model.accessor<uint8_t>("SCALAR", {0, 1, 2}).accessor("SCALAR", {0, 1}).accessor("VEC2", {0, 0, 1, 0, 0, 1});
  model.accessor<uint8_t>("VEC4", std::vector<uint8_t>(12)).accessor("VEC4", std::vector<float>(12, 0.25));
  model.accessor("VEC4", std::vector<float>(24, 0.5))
      .accessor("MAT4", {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1});
  model.primitive("attributes", R"({"POSITION": 0, "NORMAL": 0, "TEXCOORD_0": 3, "JOINTS_0": 4, "WEIGHTS_0": 5})");
  model.primitive("indices", "1").primitive("targets", R"([{"POSITION": 0, "NORMAL": 0, "TANGENT": 0}])");
  model.view(kPicture).material(R"({"normalTexture": {"index": 0}})").set("textures", R"([{"source": 0}])");
  model.set("images", R"([{"bufferView": 8}])").set("skins", R"([{"joints": [1], "inverseBindMatrices": 7}])");
  model.set("nodes", R"([{"mesh": 0, "skin": 0, "children": [1]}, {"rotation": [0, 0, 0, 1], "scale": [1, 1, 1e1]}])");
  return model.set("animations", R"([{
      "samplers": [{"input": 2, "output": 2}, {"input": 2, "output": 6, "interpolation": "CUBICSPLINE"}],
      "channels": [{"sampler": 0, "target": {"node": 0, "path": "weights"}},
                   {"sampler": 1, "target": {"node": 1, "path": "rotation"}}]}])");
}

GltfWriter furnished_model() {
  GltfWriter model;
  model.accessor<uint16_t>("VEC3", std::vector<uint16_t>(9, 1), R"({"normalized": true})");
  model.set(
      "accessors[0].sparse",
      R"({"count": 1, "indices": {"bufferView": 1, "componentType": 5123}, "values": {"bufferView": 0, "byteOffset": 12}})");
  model.set("bufferViews[0].byteStride", "12").primitive("attributes.COLOR_0", "1").primitive("mode", "5");
  model.set("nodes", R"([{"mesh": 0, "extensions": {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 0}}}},
      {"camera": 0, "matrix": [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 5, 1]},
      {"translation": [0, 1e1, 0], "extensions": {"KHR_lights_punctual": {"light": 0}}}])");
  model.set("scenes", R"([{"nodes": [0, 1, 2]}])")
      .set("cameras", R"([{"type": "perspective", "perspective": {"yfov": 1}}])");
  model.set("extensions.KHR_lights_punctual.lights",
            R"([{"type": "spot", "intensity": 1e1, "spot": {"outerConeAngle": 1}}])");
  model.set("textures", R"([{"source": 0, "sampler": 0}])").set("samplers", R"([{"wrapS": 33071}])");
  model.set("images", R"([{"uri": "dot%2eppm"}])");
  return model.material(
      R"({"alphaMode": "MASK", "emissiveFactor": [1, 0, 0], "pbrMetallicRoughness": {"baseColorTexture":
      {"index": 0, "texCoord": 1, "extensions": {"KHR_texture_transform": {"scale": [2, 2], "rotation": 1}}}},
      "extensions": {"KHR_materials_ior": {"ior": 1.4}, "KHR_materials_volume": {"attenuationDistance": 1},
      "KHR_materials_iridescence": {}, "KHR_materials_sheen": {}, "KHR_materials_anisotropy": {"anisotropyStrength": 1},
      "KHR_materials_pbrSpecularGlossiness": {"specularGlossinessTexture": {"index": 0}}}})");
}

FbxWriter rigged_fbx() {
  const auto array = FbxWriter::array;
  FbxWriter model;
  model.node(3, "Bone", 0, {{"PreRotation", "0,0,90"}, {"InheritType", "2"}, {"RotationOrder", "3"}})
      .node(4, "Tip", 3, {{"InheritType", "0"}});
  const int skin = model.add("Deformer", "Skin", FbxWriter::kTriangle,
                             "SkinningType: \"Blend\"\n" + array("Indexes", {1}) + array("BlendWeights", {0.5}));
  model.add_bone(skin, 3, {1, 2}, {0.5, 1});
  model.add_bone(skin, 4, {1}, {0.5});
  const int channel = model.add("Deformer", "BlendShapeChannel",
                                model.add("Deformer", "BlendShape", FbxWriter::kTriangle), array("FullWeights", {100}));
  model.add("Geometry", "Shape", channel, array("Indexes", {2}) + array("Vertices", {0, 0, 1}));
  model.creator("Blender").take("Bone|Wave").animate(channel, "DeformPercent", "", {{0, 1}, {0, 100}});
  model.take("Sail|Wave").animate(FbxWriter::kSail, "Visibility", "", {{0, 1}, {1, 0}, FbxWriter::kConstant});
  return model.layer({{"Weight", "50"}, {"BlendMode", "2"}})
      .animate(
          3, "Lcl Rotation", "X",
          {{0, 0.1, 0.2}, {0, 90, 10}, 0x1004108, {1, 2, 0.5, 0}, "Post-Extrapolation: {\nType: M\nRepetition: 2\n}"});
}

FbxWriter furnished_fbx() {
  const auto element = [](std::string_view kind, std::string_view mapping, const std::string& arrays) {
    return fmt::format("LayerElement{}: 0 {{\nMappingInformationType: \"{}\"\n{}}}\n", kind, mapping, arrays);
  };
  const auto array = FbxWriter::array;
  FbxWriter model;
  model.triangle(element("UV", "ByPolygonVertex", array("UV", {0, 0, 1, 1}) + array("UVIndex", {0, 1, -1})) +
                 element("Normal", "AllSame", array("Normals", {0, 0, 1})) +
                 element("Color", "ByPolygon", array("Colors", {1, 0, 0, 1})) +
                 element("Material", "AllSame", array("Materials", {0})));
  const int material = model.defaults("Material", {{"ShininessExponent", "20"}})
                           .add("Material", "", FbxWriter::kSail, "", {{"EmissiveFactor", "2"}, {"Opacity", "0.5"}});
  const int texture = model.add("Texture", "", 0, "RelativeFilename: \"dot.ppm\"", {{"Scaling", "2,2,1"}});
  model.connect(texture, material, "EmissiveColor").connect(texture, material, "Bump");
  model.add("NodeAttribute", "Camera", FbxWriter::kSail, "", {{"ApertureMode", "3"}, {"FocalLength", "35"}});
  return model;
}

std::vector<std::string> seeds() {
  const std::string triangle = GltfWriter().buffer();
  const std::string vertices = " 1.0\nelement vertex 3\nproperty float x\nproperty float y\nproperty float z\n";
  return {
      "glb" + animated_model().glb(),
      "glb" + furnished_model().glb(),
      // Text can change its length, and the chunks of a binary file cannot.
      "glb" + animated_model().gltf("animated.bin"),
      "glb" + furnished_model().gltf("furnished.bin"),
      "glb" + GltfWriter().gltf("data:;base64,AAAAAAAAAAAAAAAAAACAPwAAAAAAAAAAAAAAAAAAgD8AAAAA"),
      std::string(
          "obj# a\nv 0 0 0 1 1 1\nv 1e1 0 0\nv 1 1 0\nv 0 9 0\nvt 0 1\nvn 0 0 1\nusemtl a\nf 1/1/1 2/1/1 3/1/1\ns 1\n"
          "f 1 2 \\\n3 -1\nl 1 2\n"),
      "fbx" + rigged_fbx().text(),
      "fbx" + rigged_fbx().binary(7400),
      "fbx" + furnished_fbx().text(),
      "fbx" + furnished_fbx().binary(7500),
      "mtlnewmtl a\nKd 1 0 0\nNs 30\nd 0.5\nmap_Kd -s 2 2 -clamp on DOT.ppm\nbump dot.ppm -bm 2\nmap_d dot.ppm\n",
      "mtl# Blender\r\nnewmtl a\r\nNs 250\r\nKa 1 1 1\r\nKe 1 1 1\r\nillum 3\r\nmap_Ns \"dot.ppm\"\r\n",
      "plyply\nformat ascii" + vertices +
          "element tristrips 1\nproperty list int int vertex_indices\nend_header\n0 0 0\n1 0 0\n0 1 0\n5 0 1 2 -1 0\n",
      "plyply\nformat ascii" + vertices +
          "comment TextureFile dot.ppm\nelement face 1\nproperty list uchar int vertex_indices\n"
          "property list uchar float texcoord\nproperty int texnumber\nproperty uchar r\nproperty uchar g\n"
          "property uchar b\nend_header\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2 6 0 0 1 0 0 1 0 9 9 9\n",
      "plyply\nformat binary_little_endian" + vertices +
          "element face 1\nproperty list uchar uchar vertex_indices\nend_header\n" + triangle + "\3\0\1\2"s,
      "stlsolid\nfacet\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\nendloop\nendfacet\nendsolid\n",
      "stl" + std::string(80, ' ') + "\1\0\0\0"s + std::string(12, '\0') + triangle + "\0\0"s,
      "hdr#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 2 +X 8\n\2\2\0\10\210a\210b\4cdef\204g\210\200abc\200\1\1\1\7"s,
      "xyzx;y;z\n0;0;1,5\n5;0;nan\n0;10;3\n5;10;4\n",
      "ascncols 3\nnrows 2\nxllcenter 1,5\nyllcorner 2\ncellsize 30\nNODATA_value -9\n1 2.5 nan\n-9 null 1e1\n",
  };
}

struct ModelFolder : ScratchFolder {
  ModelFolder() {
    write("dot.ppm", kPicture);
    write("animated.bin", animated_model().buffer());
    write("furnished.bin", furnished_model().buffer());
    write("painted.obj", "mtllib model.mtl\nusemtl a\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 1\nf 1/1 2/1 3/1\n");
  }
};

bool run(std::string_view input) {
  static const ModelFolder folder;
  const std::string_view format = input.substr(0, 3);
  const std::string_view file = input.substr(format.size());
  const auto write = [&] { return folder.write(fmt::format("model.{}", format), file); };
  const std::vector<std::string> overrides{"environment.color=1", "frames=9"};
  if (format == "glb" || format == "obj" || format == "ply" || format == "stl" || format == "fbx") {
    return check_job(write(), overrides);
  }
  if (format == "mtl") return check_job(write().replace_filename("painted.obj"), overrides);
  try {
    if (format == "hdr") return !decode_radiance(file).bitmap.empty();
    if (format == "xyz") return !read_xyz_grid(write()).values.empty();
    return format == "asc" && !read_ascii_grid(write()).values.empty();
  } catch (const InputError& error) {
    require_plain(error.what());
    return false;
  }
}

}  // namespace

constexpr FuzzTarget kModelTarget{"model", seeds, run};

}  // namespace kiln
