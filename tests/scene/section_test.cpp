#include "job/staging/section.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "job/declarations.h"

namespace kiln {
namespace {

CheckedRenderJob read_job(const Value& written) {
  return CheckedRenderJob::read(check_object(render_job_declaration(), written), written);
}

TEST(Section, HoldsWhatWasWrittenOrItsDefaultOrNothing) {
  const CheckedRenderJob job =
      read_job(Value::parse(R"({"camera": {"name": 2, "orthographic": false}, "floor": "shadow",
    "lights": [{"type": "disc", "position": 3}], "objects": [{"model": "a.glb", "up": "z"}, "plane"]})"));
  EXPECT_EQ(job.camera->name, "2");
  EXPECT_EQ(job.camera->orthographic, false);
  EXPECT_EQ(job.camera->zoom, 1);
  EXPECT_EQ(job.camera->fov, std::nullopt);
  EXPECT_TRUE(job.floor->is_laid && job.floor->only_shadow);
  EXPECT_EQ(job.lights.at(0).type, LightType::kDisc);
  EXPECT_EQ(job.lights.at(0).position, glm::dvec3(3));
  EXPECT_EQ(job.objects.at(0).shape, ObjectShape::kModel);
  EXPECT_EQ(job.objects.at(0).up, UpAxis::kZ);
  EXPECT_EQ(job.objects.at(1).plane_size, glm::vec2(100));
  EXPECT_FALSE(job.environment || job.light_scale.chosen || job.has_chosen_size);
}

// In a declaration, which is a constant, this is a compile error.
TEST(Section, RefusesAKeyThatMayBeAbsentWithoutAnOptionalMember) {
  EXPECT_THROW(keys_of<JobSky>(key<&JobSky::haze>({.name = "haze"})), Error);
}

RC_GTEST_PROP(Section, KeepsAPositionInDoublePrecision, ()) {
  const double x = static_cast<double>(*rc::gen::inRange<int64_t>(-1e15, 1e15)) / 1000;
  const Value camera = Value::object({{"position", Value::list({x, 0, 1})}});
  RC_ASSERT(read_job(Value::object({{"camera", camera}})).camera->position->x == x);
}

}  // namespace
}  // namespace kiln
