#pragma once

#include <gtest/gtest.h>

#include <array>
#include <string>
#include <vector>

#include "core/bitmap.h"
#include "job/job.h"
#include "scene/scene.h"
#include "tests/support/memory_blobs.h"
#include "tests/support/scratch_folder.h"

namespace kiln {

using Corners = std::array<glm::vec3, 3>;

// Loads jobs from a scratch folder, and reads back what they stored.
class JobFixture : public testing::Test {
 public:
  using Overrides = std::vector<std::string>;

  Job load_file(std::string_view name, const Overrides& overrides = {});
  Job load(std::string_view job, const Overrides& overrides = {});
  // The message of the InputError, without the scratch folder's path. Empty if the job loads.
  std::string refusal_of_file(std::string_view name, const Overrides& overrides = {});
  std::string refusal(std::string_view job, const Overrides& overrides = {});

  // Writes a model, and loads it without the studio's floor.
  Scene load_model(std::string_view name, std::string_view content, Overrides overrides = {});
  std::string refusal_of_model(std::string_view name, std::string_view content, const Overrides& overrides = {});

  Scene scene_of(const Job& job, size_t frame_index = 0);
  Mesh mesh_of(const Scene& scene, size_t instance = 0);
  // In the scene's space.
  std::vector<Corners> triangles_of(const Scene& scene);
  Bitmap bitmap_of(const Value& texture);

  ScratchFolder folder;
  MemoryBlobs blobs;
};

// A PNM picture of one row, from the red, green and blue of each pixel.
std::string tiny_picture(const std::vector<uint8_t>& channels = {255, 0, 0});

testing::AssertionResult near(const glm::vec3& actual, const glm::vec3& expected, float tolerance = 1e-5F);
testing::AssertionResult mentions(const std::string& message, std::string_view part);

}  // namespace kiln
