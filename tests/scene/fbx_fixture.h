#pragma once

#include <fmt/format.h>

#include "tests/scene/job_fixture.h"
#include "tests/scene_support/fbx_writer.h"

namespace kiln {

class FbxFixture : public JobFixture {
 public:
  static constexpr int kSail = FbxWriter::kSail;
  static constexpr int kTriangle = FbxWriter::kTriangle;

  // At four frames a second, so that frame 5 is one second in.
  Scene scene_at(const FbxWriter& model, int frame = 1, Overrides overrides = {}) {
    overrides.insert(overrides.end(), {"fps=4", fmt::format("frames={}", frame)});
    return load_model("a.fbx", model.text(), overrides);
  }
  Corners corners_at(const FbxWriter& model, int frame = 1, const Overrides& overrides = {}) {
    return triangles_of(scene_at(model, frame, overrides)).at(0);
  }
  std::string warnings_of(const FbxWriter& model) {
    folder.write("a.fbx", model.text());
    return fmt::format("{}", fmt::join(load_file("a.fbx").warnings, "\n"));
  }
  std::string refusal_of(std::string_view file) { return refusal_of_model("a.fbx", file); }
};

}  // namespace kiln
