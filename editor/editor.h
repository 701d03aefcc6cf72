#pragma once

#include <filesystem>
#include <memory>

#include "server/rpc/http_server.h"
#include "storage/home.h"
#include "wire/versions.h"

namespace kiln {

struct EditorOptions {
  std::filesystem::path job;
  // A join file, or empty if there is no farm.
  std::filesystem::path farm;
  Home home;
  EngineVersion engine;
  int64_t cache_bytes = 0;
  int64_t memory_bytes = 0;
};

// Serves the terrain editor for one job, on a free port of loopback, until it is destroyed.
class Editor {
 public:
  // Throws InputError if the file is there and is not a terrain job.
  explicit Editor(const EditorOptions& options);
  ~Editor();

  // Signs in the first browser that opens it.
  std::string make_link();

 private:
  class Service;
  std::unique_ptr<Service> service_;
};

}  // namespace kiln
