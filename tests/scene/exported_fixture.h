#pragma once

#include <string>
#include <vector>

#include "core/value.h"
#include "tests/support/scratch_folder.h"

namespace kiln {

// Writes a frame as the exporter does. It starts with one instance of a square of two faces, in the plane z = 0.
struct ExportedFiles {
  struct Layer {
    std::string name;
    std::string domain;
    int width = 1;
    std::vector<float> values;
  };

  std::vector<glm::vec3> positions{{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 0}};
  // Every face is a triangle.
  std::vector<uint32_t> corner_vertices{0, 1, 2, 0, 2, 3};
  std::vector<uint32_t> face_slots{0, 0};
  std::vector<Layer> layers;
  // What the slots ask for, besides the layers.
  std::vector<Value> derived;
  std::vector<glm::vec3> places{{0, 0, 0}};
  // These replace the keys of the prototype, and of the job.
  Value prototype = Value::object();
  Value job = Value::object();

  // Writes NAME.json, NAME.kscene and NAME.bin.
  void write(const ScratchFolder& folder, const std::string& name = "frame") const;
};

}  // namespace kiln
