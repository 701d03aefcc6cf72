#pragma once

#include <filesystem>
#include <vector>

#include "core/blob.h"
#include "core/check.h"
#include "core/rect.h"
#include "job/terrain/terrain_job.h"

namespace kiln {

// The import nodes of a terrain job, each laid in its place on one map. Everything here throws InputError.
class ImportNodes {
 public:
  // Opens their files, which are relative to `folder`, and reads no heights yet.
  ImportNodes(const Value& nodes, const std::filesystem::path& folder, const CheckContext& context,
              const TerrainImportOptions& options);
  ~ImportNodes();

  // All of a checked job that the rest of this class reads: its map, and the nodes that name files of heights.
  static Value part_of(const Value& job);

  // Whether no file has a say in the map.
  bool empty() const;
  // The job with the files' "size" and "extent" where it has none, and their "georeference" if that is still true.
  Value with_map(Value job) const;
  // The job with a "size" for each stamp of a file that has none.
  Value with_stamp_sizes(const Value& job) const;
  // Returns the settings' "imports" for a map of this size.
  Value read(Size size, BlobSink& blobs);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace kiln
