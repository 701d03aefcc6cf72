#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/hash.h"

namespace kiln {

// A page's or the add-on's request for a job, from an upload or else from an earlier job. scene/stored.h reads it.
struct JobOrder {
  std::optional<Hash> upload;
  // The job file or model in it. For frames that the add-on exported, the name of their .blend, which is not sent.
  std::string file;
  bool is_exported = false;
  std::optional<int64_t> earlier_job;
  // As for the options of `kiln render` and `kiln bake`.
  std::vector<std::string> set;
  std::string preset;
  std::vector<std::string> outputs;
  std::string name;
  int priority = 0;

  static void fields(auto& self, auto& io) {
    io.optional("upload", self.upload);
    io.optional("file", self.file);
    io.optional("exported", self.is_exported);
    io.optional("earlier_job", self.earlier_job);
    io.optional("set", self.set);
    io.optional("preset", self.preset);
    io.optional("outputs", self.outputs);
    io.optional("name", self.name);
    io.optional("priority", self.priority);
  }
};

}  // namespace kiln
