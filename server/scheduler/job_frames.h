#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "server/scheduler/task_graph.h"

namespace kiln {

// The frame that an output is a part of. Meters and terrains have none.
std::optional<int> frame_of(const OutputId& output);

// Which stages make each of a job's frames, so that some frames can be given up while the others go on.
class JobFrames {
 public:
  // What has just been given up. Nothing is in two of these.
  struct Loss {
    std::vector<int> frames;
    std::vector<int> stages;
  };

  explicit JobFrames(const Plan& plan);

  int count() const { return static_cast<int>(outputs_.size()); }
  int count_complete(const TaskGraph& graph) const;
  // Gives up a stage, all that depends on it, and whatever else only those needed.
  Loss drop_stage(const Plan& plan, int stage);
  Loss drop_frames(const Plan& plan, std::span<const int> frames);

 private:
  struct StageUse {
    std::vector<int> readers;
    std::vector<int> frames;
    // Its readers and outputs that have not been given up.
    int uses = 0;
    bool dropped = false;
  };

  void trace_uses(const Plan& plan);
  void drop_frame(int frame, Loss& loss);
  void drop(int stage, Loss& loss);
  void spread(const Plan& plan, Loss& loss);

  // By frame, its output stages. They are cleared when it is given up.
  std::map<int, std::vector<int>> outputs_;
  // These two are empty until something is given up.
  std::map<int, std::vector<int>> drafts_;
  std::vector<StageUse> stages_;
};

}  // namespace kiln
