#pragma once

#include <filesystem>
#include <map>
#include <memory>

#include "job/staging/objects.h"

namespace kiln {

// A "volume" object's .vdb file, or its sequence of them.
class VolumeFiles {
 public:
  // `material` is the checked one that the job gives it, if any. Throws InputError.
  VolumeFiles(const JobObject& object, const std::optional<Value>& material, const Staging& staging);

  // The job's, or else one that suits its grids.
  const Value& material() const { return material_; }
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
  std::vector<std::filesystem::path> samples() const;
  void choose_material(const JobVolume& look, const glm::dvec3& scale);
  void choose_grids();
  std::shared_ptr<const Frame> store(const std::filesystem::path& path) const;

  const Staging& staging_;
  std::filesystem::path pattern_;
  // By the frame of the job.
  std::map<int, std::filesystem::path> files_;
  GridSet::Interpolation interpolation_;
  Value material_;
  std::set<std::string> grids_;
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
