#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tests/farm_support/cluster.h"

namespace kiln {

// Generated models, pictures and elevation files of one scale. Each kind is written when it is first asked for.
class Inputs {
 public:
  Inputs(std::string program, bool large) : large_(large), maker_(std::move(program)) {}

  template <class Quantity>
  Quantity pick(Quantity small, Quantity large) const {
    return large_ ? large : small;
  }
  std::string model(const std::string& extension) const;
  std::string picture(const std::string& extension) const;
  std::string elevation(const std::string& extension) const;
  std::string job(const Value& settings) const { return maker_.folder().write("job.json", settings.dump()); }

 private:
  // Runs the command unless the file is there.
  std::string made(const std::string& file, const std::function<Cluster::Words()>& command) const;

  bool large_;
  Cluster maker_;
};

struct Feature {
  std::string name;
  // The words after `kiln`.
  std::function<Cluster::Words(const Inputs&)> command;
  bool embedded = true;
  bool on_farm = true;
};

// Shaders come from their registries, so a new one is timed with no further work.
std::vector<Feature> list_features();

}  // namespace kiln
