#include "tests/scene/job_fixture.h"

#include <glm/geometric.hpp>

#include "core/error.h"
#include "scene/scene_blob.h"
#include "scene/scene_pieces.h"

namespace kiln {

Job JobFixture::load_file(std::string_view name, const Overrides& overrides) {
  return load_job({folder / name, overrides}, blobs);
}

Job JobFixture::load(std::string_view job, const Overrides& overrides) {
  folder.write("job.json", job);
  return load_file("job.json", overrides);
}

std::string JobFixture::refusal_of_file(std::string_view name, const Overrides& overrides) {
  try {
    load_file(name, overrides);
    return {};
  } catch (const InputError& error) {
    std::string message = error.what();
    const std::string prefix = folder.path().string() + "/";
    for (size_t at = message.find(prefix); at != std::string::npos; at = message.find(prefix))
      message.erase(at, prefix.size());
    return message;
  }
}

std::string JobFixture::refusal(std::string_view job, const Overrides& overrides) {
  return refusal_of_model("job.json", job, overrides);
}

Scene JobFixture::load_model(std::string_view name, std::string_view content, Overrides overrides) {
  folder.write(name, content);
  overrides.emplace_back("environment.color=1");
  return scene_of(load_file(name, overrides));
}

std::string JobFixture::refusal_of_model(std::string_view name, std::string_view content, const Overrides& overrides) {
  folder.write(name, content);
  return refusal_of_file(name, overrides);
}

Scene JobFixture::scene_of(const Job& job, size_t frame_index) {
  return load_scene(Hash::from_hex(job.settings["frames"].items().at(frame_index)["scene"].text()), blobs);
}

Mesh JobFixture::mesh_of(const Scene& scene, size_t instance) {
  return decode_mesh(*blobs.get(scene.meshes[scene.instances.at(instance).mesh]));
}

std::vector<Corners> JobFixture::triangles_of(const Scene& scene) {
  std::vector<Corners> triangles;
  for (size_t i = 0; i < scene.instances.size(); ++i) {
    const Mesh mesh = mesh_of(scene, i);
    const auto place = [&](uint32_t vertex) {
      return scene.instances[i].transform * glm::vec4(mesh.positions[vertex], 1);
    };
    for (const glm::uvec3& corners : mesh.triangles)
      triangles.push_back({place(corners.x), place(corners.y), place(corners.z)});
  }
  return triangles;
}

Bitmap JobFixture::bitmap_of(const Value& texture) { return Bitmap(blobs.get(Hash::from_hex(texture["file"].text()))); }

std::string tiny_picture(const std::vector<uint8_t>& channels) {
  return fmt::format("P6\n{} 1\n255\n", channels.size() / 3) + std::string(channels.begin(), channels.end());
}

testing::AssertionResult near(const glm::vec3& actual, const glm::vec3& expected, float tolerance) {
  if (glm::distance(actual, expected) <= tolerance) return testing::AssertionSuccess();
  return testing::AssertionFailure() << Value(actual).dump() << " is not " << Value(expected).dump();
}

testing::AssertionResult mentions(const std::string& message, std::string_view part) {
  if (message.find(part) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "'" << message << "' does not mention '" << part << "'";
}

}  // namespace kiln
