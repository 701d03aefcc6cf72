#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <set>

#include "import/volume/vdb_file.h"
#include "job/staging/objects.h"

namespace kiln {

// A .vdb file, or a sequence of them, as some "volume" objects read it.
class VolumeFiles {
 public:
  // All that decides which voxels are stored. Objects for which it is the same share them.
  struct Request {
    // `material` is the checked one that the job gives the object, if any.
    static Request of(const JobObject& object, const std::optional<Value>& material);
    auto operator<=>(const Request&) const = default;

    std::string pattern;
    int frame_offset = 0;
    GridSet::Interpolation interpolation{};
    // The names that the job's material reads. Without one, the density and the heat are looked for.
    std::optional<std::set<std::string>> attributes;
    std::optional<std::string> density;
    bool wants_heat = false;
  };

  // Throws InputError.
  VolumeFiles(Request request, const Staging& staging);

  // One that suits the grids, for an object to which the job gives none.
  Value material_for(const JobObject& object) const;
  // Around several of its frames, so that a camera can be chosen that does not depend on which are rendered.
  const Bounds& bounds() const { return bounds_; }
  bool is_sequence() const { return files_.size() > 1; }
  int last_frame() const { return files_.rbegin()->first; }

  struct Frame {
    MeshPart box;
    GridSet grids;
  };
  // Stores the grids of one frame. Several threads may call it at once.
  std::shared_ptr<const Frame> at(int frame) const;

 private:
  using NamedVoxels = std::map<std::string, Voxels>;

  std::vector<std::filesystem::path> samples() const;
  void choose_grids(std::span<const VdbGrid> grids);
  NamedVoxels survey(const VdbFile& file);
  NamedVoxels read(const VdbFile& file) const;
  std::shared_ptr<const Frame> store(const std::filesystem::path& path, NamedVoxels grids) const;

  const Staging& staging_;
  Request request_;
  // By the frame of the job.
  std::map<int, std::filesystem::path> files_;
  std::set<std::string> chosen_, unread_;
  std::optional<std::string> density_, heat_;
  // One for each of the samples that has the grid.
  std::vector<VoxelMeasure> smokes_, fires_;
  Bounds bounds_;
  std::shared_ptr<const Frame> still_;
};

// The last frame for which some volume has a file.
int last_frame_of_volumes(const ImportedObjects& imported);

// Puts each volume's box for this frame in place of the one that stood in for it, and adds its grids to `grids`.
// Returns what the parts then point to.
std::shared_ptr<const void> place_volumes(const ImportedObjects& imported, int frame, std::vector<PlacedPart>& parts,
                                          std::vector<GridSet>& grids);

}  // namespace kiln
