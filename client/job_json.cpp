#include "client/job_json.h"

namespace kiln {

Value to_json(const v1::JobStatus& status, const v1::JobReport& report) {
  std::vector<Value> stages;
  for (const v1::StageReport& stage : report.stages()) {
    stages.push_back(Value::object({{"label", stage.label()},
                                    {"kernel", stage.kernel()},
                                    {"tasks", stage.tasks()},
                                    {"ran", stage.ran()},
                                    {"cached", stage.cached()}}));
  }
  std::vector<Value> makers;
  for (const v1::MakerReport& maker : report.makers()) {
    makers.push_back(
        Value::object({{"worker", maker.worker()}, {"cpu_class", maker.cpu_class()}, {"tasks", maker.tasks()}}));
  }
  return to_json(status).with("stages", Value::list(stages)).with("made_by", Value::list(makers));
}

}  // namespace kiln
