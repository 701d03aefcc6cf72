#include <gtest/gtest.h>

#include <glm/ext/matrix_transform.hpp>

#include "core/check.h"
#include "render/integrator/path_tracer.h"
#include "scene/scene_blob.h"
#include "tests/support/memory_blobs.h"

namespace kiln::KILN_ISA {
namespace {

// A wavy sheet, 2 m across, that is large enough for a tree of its own. Its attribute is its colour.
Mesh wavy_sheet(float waves) {
  constexpr uint32_t kSide = 40;
  Mesh mesh{.attributes = {{"tint"}}};
  for (uint32_t vertex = 0; vertex < kSide * kSide; ++vertex) {
    const glm::vec2 at = glm::vec2(vertex % kSide, vertex / kSide) / (kSide - 1.0F) * 2.0F - 1.0F;
    mesh.positions.emplace_back(at, 0.1F * std::sin(waves * at.x));
    mesh.attributes[0].values.emplace_back(glm::abs(at), 1 / waves, 1);
    if (vertex % kSide == 0 || vertex < kSide) continue;
    mesh.triangles.insert(mesh.triangles.end(),
                          {{vertex, vertex - 1, vertex - kSide}, {vertex - 1, vertex - kSide - 1, vertex - kSide}});
  }
  return mesh;
}

class Frames : public testing::Test {
 protected:
  // A small sheet moves in front of a still one, and shades it.
  Scene frame(float x, bool is_shared = true) {
    const auto placed = [](const glm::vec3& at, float scale) {
      return glm::mat4x3(glm::scale(glm::translate(glm::mat4(1), at), glm::vec3(scale)));
    };
    const Value tinted = Value::parse(
        R"({"type": "graph", "surface": {"type": "diffuse", "color": {"type": "attribute", "attribute_name": "tint"}}})");
    return {.meshes = {blobs_.put(encode_mesh(wavy_sheet(3))), blobs_.put(encode_mesh(wavy_sheet(5)))},
            .instances = {{0, 0, placed({0, 0, -3}, 1)}, {1, 0, placed({x, 0, -2.5F}, 0.3F)}},
            .materials = {check_variant(material_family, tinted)},
            .lights = {{.type = LightType::kSun, .direction = {0.6F, 0, -0.8F}}},
            .still_instances = is_shared ? 1U : 0U,
            .shares_trees = is_shared};
  }

  std::shared_ptr<const World> world_of(const Scene& scene, std::shared_ptr<FrameCache> cache) {
    return std::make_shared<World>(scene, std::span<const Image>(), blobs_, nullptr, std::move(cache));
  }

  static Image picture_of(std::shared_ptr<const World> world) {
    const RenderContext context{.world = std::move(world), .viewer = {{}, {32, 32}}};
    return trace_region(context, {0, 0, 32, 32}, 4, [] {});
  }

  MemoryBlobs blobs_;
  std::shared_ptr<FrameCache> cache_ = std::make_shared<FrameCache>();
};

TEST_F(Frames, ShareWhatIsStillAndKeepItNoLongerThanTheyLast) {
  auto first = world_of(frame(0), cache_);
  auto second = world_of(frame(0.3F), cache_);
  EXPECT_EQ(first->geometry().still, second->geometry().still);
  EXPECT_EQ(first->materials()[0], second->materials()[0]);
  const std::weak_ptr still = first->geometry().still;
  first.reset();
  second.reset();
  EXPECT_TRUE(still.expired());
}

TEST_F(Frames, HaveTheSameBitsWhateverCameBefore) {
  const auto before = world_of(frame(0), cache_);
  Scene moved = frame(0.3F);
  EXPECT_TRUE(picture_of(world_of(moved, cache_)) == picture_of(world_of(moved, nullptr)));
  // What was said to be still may change after all.
  moved.instances[0].transform[3].x = 0.2F;
  moved.instances[1].hidden_from = kShadowRay;
  EXPECT_TRUE(picture_of(world_of(moved, cache_)) == picture_of(world_of(moved, nullptr)));
}

TEST_F(Frames, LookAsTheyDoWithOneTree) {
  const Image shared = picture_of(world_of(frame(0.3F), cache_));
  const Image whole = picture_of(world_of(frame(0.3F, false), nullptr));
  float sum = 0;
  for (int pixel = 0; pixel < 32 * 32 * 3; ++pixel) {
    const float wanted = whole.at(pixel / 1024, pixel % 32, pixel / 32 % 32);
    ASSERT_NEAR(shared.at(pixel / 1024, pixel % 32, pixel / 32 % 32), wanted, 1e-3F);
    sum += wanted;
  }
  EXPECT_GT(sum, 100);
}

}  // namespace
}  // namespace kiln::KILN_ISA
