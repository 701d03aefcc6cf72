#include <glm/geometric.hpp>

#include "core/error.h"
#include "tests/scene/job_fixture.h"
#include "tests/scene_support/gltf_writer.h"

namespace kiln {
namespace {

class ModelMaterials : public JobFixture {
 public:
  ModelMaterials() {
    folder.write("red.ppm", tiny_picture());
    model.view(tiny_picture({0, 0, 9, 0, 0, 9}))
        .set("images", R"([{"uri": "red.ppm"}, {"bufferView": 1}, {"uri": "lost.png"}, {"uri": "gone.png"}])")
        .set("samplers", R"([{"magFilter": 9728, "wrapS": 33071, "wrapT": 33648}])")
        .set("textures", R"([{"source": 0, "sampler": 0}, {"source": 1}, {"source": 2}, {"source": 3}])");
  }

  Scene scene(const Overrides& overrides = {}) { return load_model("model.glb", model.glb(), overrides); }
  Value import(std::string_view material, const Overrides& overrides = {}) {
    model.material(material);
    return scene(overrides).materials.at(0);
  }

  GltfWriter model;
};

constexpr std::string_view kPaint = R"({"name": "Paint", "alphaMode": "MASK", "alphaCutoff": 0.25,
    "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}, "normalTexture": {"index": 1, "scale": 2}})";

TEST_F(ModelMaterials, TheDefaultsAreGltfsAndNotAJobs) {
  const Value material = scene().materials.at(0);
  EXPECT_EQ(material["metallic"], 1);
  EXPECT_EQ(material["roughness"], 1);
  EXPECT_EQ(material["alpha_mode"], "opaque");
  EXPECT_EQ(material["double_sided"], false);
}

TEST_F(ModelMaterials, TexturesKeepTheirFactorsChannelsSamplersAndTransforms) {
  const Value material = import(R"({"alphaMode": "BLEND", "pbrMetallicRoughness": {
      "baseColorFactor": [0.5, 1, 1, 0.25], "roughnessFactor": 0.5, "metallicRoughnessTexture": {"index": 1},
      "baseColorTexture": {"index": 0, "extensions": {"KHR_texture_transform": {"scale": [2, 3], "rotation": 1.5707963268}}}}})");
  const Value color = material["color"];
  EXPECT_EQ(color["factor"].vec3(), glm::vec3(0.5, 1, 1));
  EXPECT_EQ(Value::list({color["wrap_u"], color["wrap_v"], color["filter"]}).dump(), R"(["clamp","mirror","nearest"])");
  EXPECT_EQ(color["scale"].vec2(), glm::vec2(2, 3));
  EXPECT_FLOAT_EQ(color["rotation"].number(), 90);
  EXPECT_EQ(material["alpha"]["channel"], "alpha");
  EXPECT_EQ(material["alpha"]["factor"].vec3().x, 0.25);
  EXPECT_EQ(material["metallic"]["channel"], "blue");
  EXPECT_EQ(material["roughness"]["channel"], "green");
  EXPECT_EQ(bitmap_of(color).size().width, 1);
  EXPECT_EQ(bitmap_of(material["roughness"]).size().width, 2);
}

TEST_F(ModelMaterials, AnyFurtherSetOfUvsBecomesTheSecond) {
  model.accessor("VEC2", {7, 8, 0, 0, 0, 0}).primitive("attributes.TEXCOORD_3", "1");
  EXPECT_EQ(
      import(R"({"emissiveFactor": [1, 1, 1], "emissiveTexture": {"index": 0, "texCoord": 3}})")["emission"]["uv_set"],
      1);
  EXPECT_EQ(mesh_of(scene()).second_uvs.at(0), glm::vec2(7, 8));
}

TEST_F(ModelMaterials, ATextureWithoutEffectDoesNotTakeTheSecondSetOfUvs) {
  model.accessor("VEC2", {1, 2, 0, 0, 0, 0}).primitive("attributes.TEXCOORD_1", "1");
  model.accessor("VEC2", {7, 8, 0, 0, 0, 0}).primitive("attributes.TEXCOORD_2", "2");
  for (const char* material :
       {R"({"emissiveTexture": {"index": 0, "texCoord": 1}, "normalTexture": {"index": 0, "texCoord": 2}})",
        R"({"pbrMetallicRoughness": {"baseColorTexture": {"index": 0, "texCoord": 1}}, "extensions":
            {"KHR_materials_pbrSpecularGlossiness": {"diffuseTexture": {"index": 0, "texCoord": 2}}}})"}) {
    model.material(material);
    EXPECT_EQ(mesh_of(scene()).second_uvs.at(0), glm::vec2(7, 8)) << material;
  }
}

TEST_F(ModelMaterials, ExtensionsBecomeParameters) {
  const Value pane = import(
      R"({"extensions": {"KHR_materials_transmission": {"transmissionFactor": 1}, "KHR_materials_ior": {"ior": 1.25},
      "KHR_materials_clearcoat": {"clearcoatFactor": 0.5}, "KHR_materials_emissive_strength": {"emissiveStrength": 8},
      "KHR_materials_sheen": {"sheenColorFactor": [1, 0, 0]}, "KHR_materials_iridescence": {"iridescenceThicknessMaximum": 900}}})");
  EXPECT_EQ(Value::list({pane["transmission"], pane["thin"], pane["ior"], pane["clearcoat"], pane["emission_strength"],
                         pane["sheen"], pane["sheen_roughness"], pane["iridescence_thickness_range"]})
                .dump(),
            "[1.0,true,1.25,0.5,8.0,[1.0,0.0,0.0],0.0,[100.0,900.0]]");
  const Value solid =
      import(R"({"extensions": {"KHR_materials_volume": {"thicknessFactor": 1, "attenuationColor": [0, 0, 1]}}})");
  EXPECT_EQ(solid["thin"], false);
  EXPECT_EQ(solid["attenuation_color"].vec3(), glm::vec3(1)) << "without a distance, nothing is absorbed";
  const Value leaf = import(R"({"extensions": {"KHR_materials_dispersion": {"dispersion": 0.5},
      "KHR_materials_diffuse_transmission": {"diffuseTransmissionFactor": 0.25, "diffuseTransmissionColorFactor": [0, 1, 0]}}})");
  EXPECT_EQ(Value::list({leaf["dispersion"], leaf["diffuse_transmission"], leaf["diffuse_transmission_color"]}).dump(),
            "[0.5,0.25,[0.0,1.0,0.0]]");
  EXPECT_EQ(import(R"({"extensions": {"KHR_materials_unlit": {}}})")["type"], "unlit");
}

TEST_F(ModelMaterials, GlossinessIsTheOppositeOfRoughness) {
  const Value material = import(
      R"({"extensions": {"KHR_materials_pbrSpecularGlossiness": {"glossinessFactor": 0.8, "specularGlossinessTexture": {"index": 0}}}})");
  EXPECT_EQ(material["metallic"], 0);
  EXPECT_EQ(static_cast<const uint8_t*>(bitmap_of(material["roughness"]).texels())[0], 51);
}

TEST_F(ModelMaterials, AJobChoosesAVariant) {
  model.material(R"({"alphaCutoff": 1})").set("materials[1]", R"({"alphaCutoff": 2})");
  model.set("extensions.KHR_materials_variants.variants", R"([{"name": "Day"}, {"name": "Night"}])");
  model.primitive("extensions.KHR_materials_variants.mappings", R"([{"material": 1, "variants": [1]}])");
  EXPECT_EQ(scene({"variant=Day"}).materials[0]["alpha_cutoff"], 1);
  EXPECT_EQ(scene({"variant=Night"}).materials[0]["alpha_cutoff"], 2);
}

TEST_F(ModelMaterials, EveryMissingTextureIsListedAtOnce) {
  model.material(R"({"normalTexture": {"index": 2}, "pbrMetallicRoughness": {"baseColorTexture": {"index": 3}}})");
  EXPECT_TRUE(mentions(refusal_of_model("model.glb", model.glb()),
                       R"(model.glb: files that it needs are missing: "gone.png", "lost.png")"));
}

TEST_F(ModelMaterials, AnOcclusionTextureNeedNotExist) {
  EXPECT_EQ(import(R"({"occlusionTexture": {"index": 3}})"), import("{}"));
}

TEST_F(ModelMaterials, ADamagedTextureIsNamed) {
  folder.write("red.ppm", "not a picture");
  EXPECT_TRUE(refusal_of_model("model.glb", model.material(kPaint).glb()).starts_with("red.ppm: "));
}

TEST_F(ModelMaterials, OnlyPicturesInUseAreImported) {
  folder.write(
      "model.glb",
      model
          .material(
              R"({"occlusionTexture": {"index": 0}, "pbrMetallicRoughness": {"metallicRoughnessTexture": {"index": 1}}})")
          .glb());
  EXPECT_EQ(load_file("model.glb", {"environment.color=1"}).settings["assets"].items().size(), 2);
  EXPECT_EQ(load_file("model.glb", {"environment.color=1", "materials.*=phong"}).settings["assets"].items().size(), 1);
}

TEST_F(ModelMaterials, AReplacementKeepsWhatItDoesNotSet) {
  const Value original = import(kPaint);
  const Value toon = import(kPaint, {"materials.Paint=gradient", "materials.*=normal"});
  EXPECT_EQ(toon["type"], "gradient");
  for (const char* key :
       {"color", "alpha", "alpha_mode", "alpha_cutoff", "normal_map", "normal_scale", "double_sided"}) {
    EXPECT_EQ(toon[key], original[key]) << key;
  }
  const Value blue = import(kPaint, {R"(materials.*={"type": "phong", "color": [0, 0, 1]})"});
  EXPECT_EQ(blue["color"].vec3(), glm::vec3(0, 0, 1));
  EXPECT_EQ(blue["normal_map"], original["normal_map"]);
}

constexpr std::string_view kMapped = R"({"name": "Paint", "emissiveFactor": [1, 1, 1], "emissiveTexture": {"index": 0},
    "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}, "metallicRoughnessTexture": {"index": 1}},
    "extensions": {"KHR_materials_emissive_strength": {"emissiveStrength": 8},
                   "KHR_materials_clearcoat": {"clearcoatFactor": 1}}})";

TEST_F(ModelMaterials, WithoutATypeOnlyTheGivenValuesChange) {
  const Value original = import(kMapped);
  EXPECT_EQ(import(kMapped, {"materials.Paint.roughness=0.1"}), original.with("roughness", 0.1));
  EXPECT_EQ(import(kMapped, {"materials.*.roughness=0.1"}), original.with("roughness", 0.1));
  EXPECT_EQ(import(kMapped, {"materials.*.ior=2", "materials.*.roughness=0", "materials.Paint.roughness=1"}),
            original.with("ior", 2).with("roughness", 1));
  EXPECT_EQ(import(kMapped, {"materials.Paint.color.scale=2"}),
            original.with("color", original["color"].with("scale", glm::vec2(2))));
  EXPECT_EQ(import(kMapped, {"materials.Paint.emission=null"}), original.with("emission", glm::vec3(0)));
  EXPECT_EQ(bitmap_of(import(kMapped,
                             {fmt::format("materials.Paint.metallic={}", (folder / "red.ppm").string())})["metallic"])
                .size()
                .width,
            1);
  EXPECT_EQ(import(kMapped, {"materials.Paint.alpha=0.5"})["alpha_mode"], "blend");
}

TEST_F(ModelMaterials, AChangeWithoutATypeIsCheckedWhereItIsWritten) {
  folder.write("model.glb", model.material(kMapped).glb());
  EXPECT_TRUE(mentions(refusal_of_file("model.glb", {"materials.*.rougness=0"}), R"(did you mean "roughness"?)"));
  EXPECT_TRUE(mentions(refusal_of_file("model.glb", {"materials.paint.roughness=0"}), R"(did you mean "Paint"?)"));
  EXPECT_TRUE(mentions(refusal(R"({"scene": "model.glb", "materials": {"Paint": {"roughness": 2}}})"),
                       "job.json:1:48: materials.Paint.roughness: 2 is out of range"));
}

TEST_F(ModelMaterials, AChangeWithoutATypeServesShapesOtherFormatsAndReplacements) {
  const Value shape =
      scene_of(load(R"({"objects": [{"shape": "box", "material": "m"}], "materials": {"m": {"metallic": 1}}})"))
          .materials.at(0);
  EXPECT_EQ(Value::list({shape["type"], shape["metallic"]}).dump(), R"(["pbr",1.0])");
  folder.write("a.mtl", "newmtl m\nmap_Ke red.ppm\n");
  const std::string obj = "mtllib a.mtl\nusemtl m\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";
  EXPECT_EQ(load_model("a.obj", obj, {"materials.m.roughness=0.1"}).materials.at(0),
            load_model("a.obj", obj).materials.at(0).with("roughness", 0.1));
  const Value toon = import(kMapped, {"materials.*=phong", "materials.Paint.shininess=5"});
  EXPECT_EQ(Value::list({toon["type"], toon["shininess"]}).dump(), R"(["phong",5.0])");
  const std::string_view unlit = R"({"extensions": {"KHR_materials_unlit": {}}})";
  EXPECT_EQ(import(unlit, {"materials.*.roughness=0"}), import(unlit));
}

TEST_F(ModelMaterials, AReplacementOfTheModelsOwnTypeKeepsItsOtherMaps) {
  const Value original = import(kMapped);
  const Value replaced = import(kMapped, {R"(materials.Paint={"type": "pbr", "roughness": 0.1})"});
  EXPECT_EQ(replaced["roughness"], 0.1);
  for (const char* key : {"color", "metallic", "emission", "emission_strength"})
    EXPECT_EQ(replaced[key], original[key]);
  EXPECT_EQ(replaced["clearcoat"], 0);
  EXPECT_EQ(import("{}", {R"(materials.*={"type": "pbr", "transmission": 1})"})["metallic"], 0)
      << "metal becomes glass";
}

TEST_F(ModelMaterials, AModelThatIsWhollyTransparentIsWarnedOf) {
  const auto warns = [&](std::string_view name, const std::string& content, const Overrides& overrides = {}) {
    folder.write(name, content);
    const std::vector<std::string> warnings = load_file(name, overrides).warnings;
    return warnings.size() == 1 && mentions(warnings[0], "everything in it is transparent");
  };
  folder.write("a.mtl", "newmtl m\nd 0\n");
  const std::string obj = "mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl m\nf 1 2 3\n";
  EXPECT_TRUE(warns("a.obj", obj));
  EXPECT_FALSE(warns("a.obj", obj + "usemtl None\nf 1 3 2\n"));
  EXPECT_FALSE(warns("a.obj", obj, {"materials.*.alpha_mode=opaque"}));
  folder.write("a.mtl", "newmtl m\nmap_d grey.ppm\n");
  folder.write("grey.ppm", tiny_picture({0, 0, 0, 0, 0, 0}));
  EXPECT_TRUE(warns("a.obj", obj));
  folder.write("grey.ppm", tiny_picture({0, 0, 0, 9, 9, 9}));
  EXPECT_FALSE(warns("a.obj", obj));
  model.material(R"({"alphaMode": "MASK", "pbrMetallicRoughness": {"baseColorFactor": [1, 1, 1, 0.4]}})");
  EXPECT_TRUE(warns("a.glb", model.glb()));
  EXPECT_FALSE(warns("a.glb", model.set("materials[0].alphaMode", "BLEND").glb()));
  EXPECT_TRUE(
      warns("a.glb", model.accessor("VEC4", std::vector<float>(12)).primitive("attributes.COLOR_0", "1").glb()));
}

TEST_F(ModelMaterials, AReplacementsAlphaFadesAnOpaqueModel) {
  EXPECT_EQ(import("{}", {R"(materials.*={"type": "pbr", "alpha": 0.5})"})["alpha_mode"], "blend");
}

TEST_F(ModelMaterials, ANameThatMatchesNothingSuggestsTheNearest) {
  EXPECT_TRUE(mentions(refusal_of_model("model.glb", model.material(kPaint).glb(), {"materials.paint=pbr"}),
                       R"(did you mean "Paint"?)"));
  EXPECT_TRUE(mentions(refusal(R"({"objects": [{"shape": "box", "material": "hreo"}], "materials": {"hero": "pbr"}})"),
                       R"(objects[0].material: "materials" has no "hreo"; did you mean "hero"?)"));
}

TEST_F(ModelMaterials, TangentsFollowUAndSplitWhereATextureIsMirrored) {
  // Two triangles in the plane z = 0 share the edge x = 0, and u grows away from it on both sides.
  model.accessor("VEC3", {0, 0, 0, 1, 0, 0, 0, 1, 0, -1, 0, 0}).accessor("VEC3", {0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0, 1});
  model.accessor("VEC2", {0, 1, 1, 1, 0, 0, 1, 1}).accessor<uint8_t>("SCALAR", {0, 1, 2, 0, 2, 3});
  model.primitive("attributes", R"({"POSITION": 1, "NORMAL": 2, "TEXCOORD_0": 3})").primitive("indices", "4");
  EXPECT_TRUE(mesh_of(scene()).tangents.empty());
  model.material(kPaint);
  const Mesh mesh = mesh_of(scene());
  ASSERT_EQ(mesh.tangents.size(), 6);
  // Either way, cross(normal, tangent) x w is +Y, which is up the picture.
  for (int corner = 0; corner < 3; ++corner) {
    EXPECT_EQ(mesh.tangents[mesh.triangles[0][corner]], glm::vec4(1, 0, 0, 1));
    EXPECT_EQ(mesh.tangents[mesh.triangles[1][corner]], glm::vec4(-1, 0, 0, -1));
  }
}

}  // namespace
}  // namespace kiln
