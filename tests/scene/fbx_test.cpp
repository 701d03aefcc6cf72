#include <unistd.h>

#include <cstdlib>

#include "core/error.h"
#include "scene/input/isolated.h"
#include "tests/scene/job_fixture.h"

namespace kiln {
namespace {

using Fbx = JobFixture;

// In inches, with Z up.
constexpr std::string_view kSail = R"(; FBX 7.4.0 project file
FBXHeaderExtension: {
  FBXVersion: 7400
}
GlobalSettings: {
  Properties70: {
    P: "UpAxis", "int", "Integer", "", 2
    P: "FrontAxis", "int", "Integer", "", 1
    P: "FrontAxisSign", "int", "Integer", "", -1
    P: "UnitScaleFactor", "double", "Number", "", 2.54
  }
}
Objects: {
  Geometry: 1, "Geometry::", "Mesh" {
    Vertices: *9 {
      a: 0,0,0,100,0,0,0,0,100
    }
    PolygonVertexIndex: *3 {
      a: 0,1,-3
    }
    LayerElementMaterial: 0 {
      MappingInformationType: "AllSame"
      ReferenceInformationType: "IndexToDirect"
      Materials: *1 {
        a: 0
      }
    }
    Layer: 0 {
      LayerElement: {
        Type: "LayerElementMaterial"
        TypedIndex: 0
      }
    }
  }
  Model: 2, "Model::Sail", "Mesh" {
    Version: 232
    Properties70: {
      P: "Lcl Translation", "Lcl Translation", "", "A", 0,100,0
    }
  }
}
Connections: {
  C: "OO", 1, 2
  C: "OO", 2, 0
}
)";

std::string sail_with(std::string_view objects, std::string_view connections) {
  std::string text(kSail);
  text.insert(text.rfind('}'), connections);
  return text.insert(text.find("}\nConnections"), objects);
}

TEST_F(Fbx, IsTurnedUprightAndIntoMetres) {
  EXPECT_TRUE(near(triangles_of(load_model("a.fbx", kSail)).at(0)[2], {0, 2.54, -2.54}));
  EXPECT_TRUE(mentions(refusal_of_model("a.fbx", kSail.substr(0, 400)), "a.fbx: cannot be read as FBX"));
}

TEST_F(Fbx, BringsItsMaterialsAndPictures) {
  folder.write("glow.ppm", tiny_picture({1, 2, 3, 4, 5, 6}));
  const std::string file = sail_with(R"(Material: 3, "Material::Canvas", "" {
  Properties70: {
    P: "DiffuseColor", "Color", "", "A", 0.25,0.5,1
    P: "Opacity", "double", "Number", "", 0.5
  }
}
Texture: 4, "Texture::Glow", "" {
  RelativeFilename: "maps\GLOW.ppm"
}
)",
                                     "C: \"OO\", 3, 2\nC: \"OP\", 4, 3, \"EmissiveColor\"\n");
  const Value material = load_model("a.fbx", file).materials.at(0);
  EXPECT_EQ(material["color"].vec3(), glm::vec3(0.25, 0.5, 1));
  EXPECT_EQ(material["alpha"], 0.5);
  EXPECT_EQ(bitmap_of(material["emission"]).size().width, 2);
}

TEST_F(Fbx, ThatCrashesItsReaderIsRefused) {
  const std::string cycle =
      sail_with("Model: 3, \"Model::Mast\", \"Null\" {\nVersion: 232\n}\n", "C: \"OO\", 3, 2\nC: \"OO\", 2, 3\n");
  EXPECT_TRUE(mentions(refusal_of_model("a.fbx", cycle), "a.fbx: cannot be read as FBX"));
}

constexpr IsolatedLimits kLimits{.memory_bytes = 64 << 20, .processor_seconds = 1};

TEST(Isolated, WorkHandsBackItsResultOrItsRefusal) {
  EXPECT_EQ(run_isolated(kLimits, [] { return std::string(1 << 20, '\0'); }), std::string(1 << 20, '\0'));
  EXPECT_THROW(run_isolated(kLimits, []() -> std::string { throw InputError("no"); }), InputError);
}

TEST(Isolated, WorkThatAbortsOrPassesALimitGivesNothing) {
  EXPECT_FALSE(run_isolated(kLimits, []() -> std::string { std::abort(); }));
  EXPECT_FALSE(run_isolated(kLimits, [] { return std::string(4 * kLimits.memory_bytes, 'x'); }));
  EXPECT_FALSE(run_isolated(kLimits, []() -> std::string {
    while (true) getpid();
  }));
}

}  // namespace
}  // namespace kiln
