#include "import/blend/exported_volume.h"

#include <glm/ext/matrix_transform.hpp>

#include "core/read_file.h"
#include "import/volume/vdb_file.h"
#include "import/volume/volume.h"
#include "scene/stored.h"

namespace kiln {
namespace {

struct DenseGrid {
  std::string name;
  int channels = 1;
  std::vector<int> size;
  ArrayPlace values;

  static void fields(auto& self, auto& io) {
    io.required("name", self.name);
    io.required("channels", self.channels);
    io.required("size", self.size);
    io.required("values", self.values);
    if ((self.channels != 1 && self.channels != 3) || self.size.size() != 3) throw InputError("it is out of range");
  }
};

struct StoredVolume {
  // For messages.
  std::string where;
  GridSet::Interpolation interpolation{};
  // How far each voxel's value lies beyond its index, along every axis, in voxels.
  double shift = 0;
  // The grids that its material reads, of an OpenVDB file: one that is named, or else one among the bytes.
  std::vector<std::string> grids;
  std::optional<std::string> file;
  // It tells a file from what it was in the frame before.
  std::optional<std::string> modified;
  std::optional<ArrayPlace> content;
  // Or the grids of a domain, which fill the box between two corners.
  std::vector<DenseGrid> dense;
  glm::vec3 low{0}, high{0};

  static void fields(auto& self, auto& io) {
    io.required("where", self.where);
    io.required("interpolation", self.interpolation);
    io.required("shift", self.shift);
    io.optional("grids", self.grids);
    io.optional("file", self.file);
    io.optional("modified", self.modified);
    io.optional("content", self.content);
    io.optional("dense", self.dense);
    io.optional("low", self.low);
    io.optional("high", self.high);
  }
};

Voxels shifted(Voxels voxels, double shift) {
  voxels.transform[3] = voxels.transform * glm::dvec4(glm::dvec3(shift), 1);
  return voxels;
}

void add_grids(const VdbFile& file, const StoredVolume& stored, VolumeBuilder& builder) {
  for (const VdbGrid& grid : file.grids()) {
    if (std::ranges::count(stored.grids, grid.name) > 0)
      builder.add(grid.name, [&] { return shifted(file.read(grid.name), stored.shift); });
  }
}

Voxels voxels_of(const DenseGrid& grid, const Bounds& box, std::string_view bytes) {
  const glm::ivec3 size(grid.size[0], grid.size[1], grid.size[2]);
  const glm::dvec3 voxel = box.size() / glm::dvec3(size);
  const glm::dmat4x3 transform(glm::scale(glm::translate(glm::dmat4(1), box.low), voxel));
  return voxels_of_dense({.channels = grid.channels, .transform = transform}, size, grid.values.array_in<float>(bytes));
}

}  // namespace

ExportedMesh read_exported_volume(const Value& description, std::string_view bytes, BlobSink& blobs, ImportLog& log) {
  const auto stored = from_stored<StoredVolume>(description);
  return reading(stored.where, [&] {
    VolumeBuilder builder(stored.interpolation, blobs, [&](std::string_view warning) {
      log.warn("scene", fmt::format("{}: {}", stored.where, warning));
    });
    std::optional<Bounds> domain;
    if (stored.file) {
      log.note(*stored.file);
      reading(shown(*stored.file), [&] { add_grids(VdbFile(*stored.file), stored, builder); });
    } else if (stored.content) {
      add_grids(VdbFile::in_memory(stored.content->within(bytes)), stored, builder);
    } else {
      domain = {stored.low, stored.high};
      for (const DenseGrid& grid : stored.dense)
        builder.add(grid.name, [&] { return shifted(voxels_of(grid, *domain, bytes), stored.shift); });
    }
    return ExportedMesh{.parts = {builder.box(domain)}, .grids = builder.grids()};
  });
}

}  // namespace kiln
