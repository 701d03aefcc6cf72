#pragma once

#include <gtest/gtest.h>

#include <glm/vec3.hpp>
#include <map>
#include <string>

#include "core/image.h"
#include "core/stage.h"
#include "core/value.h"
#include "tests/render/colors.h"
#include "tests/support/scratch_folder.h"

namespace kiln {

// Renders job files in this process, without a farm.
class RenderJob : public testing::Test {
 protected:
  // `job` is laid over small, exact defaults: a 16 x 16 box-filtered frame, and a black environment. A sample that is
  // not finite is an error.
  std::map<std::string, Image> render_outputs(const Value& job, int tile = 0);
  Image render(const std::string& job, int tile = 0) { return render_outputs(Value::parse(job), tile).at("1"); }

  // The colour of the top of a floor at the origin, seen from straight above unless `job` has a camera.
  glm::vec3 floor_color(const std::string& material, const std::string& job);

  ScratchFolder folder_;
  bool as_shipped_ = false;
  // Keys to lay over the settings, as a coordinator does.
  Value revision_;
  std::function<void(Plan&)> change_plan_;
};

// Runs each test twice. The second time has the program's own defaults, and a frame large enough for guiding,
// splitting and learnt roulette.
class SmallAndAsShipped : public RenderJob, public testing::WithParamInterface<bool> {
 protected:
  SmallAndAsShipped() { as_shipped_ = GetParam(); }

 public:
  static std::string name(const testing::TestParamInfo<bool>& info) { return info.param ? "AsShipped" : "Small"; }
};

}  // namespace kiln
