#include "import/volume/openvdb/module.h"

// The lint's Clang rejects the Boost header that OpenVDB 10 takes this one trait from.
#ifdef __clang__
#define BOOST_NUMERIC_CONVERSION_CONVERSION_TRAITS_FLC_12NOV2002_HPP
namespace boost::numeric {
template <class First, class Second>
struct conversion_traits {  // NOLINT(readability-identifier-naming)
  using supertype = First;  // NOLINT(readability-identifier-naming)
};
}  // namespace boost::numeric
#endif

#include <openvdb/io/Archive.h>
#include <openvdb/io/GridDescriptor.h>
#include <openvdb/openvdb.h>

#include <algorithm>
#include <istream>

namespace kiln {
namespace {

namespace io = openvdb::io;

using ScalarGrids = openvdb::NumericGridTypes::Append<openvdb::BoolGrid, openvdb::MaskGrid>;
using VectorGrids = openvdb::Vec3GridTypes;

// OpenVDB's own File does not notice that a file is cut short, and its Stream reads every grid.
class GridReader : io::Archive {
 public:
  struct Entry {
    io::GridDescriptor descriptor;
    openvdb::GridBase::Ptr grid;
  };

  explicit GridReader(std::istream& file) : file_(file) {
    openvdb::initialize();
    file.exceptions(std::ios::failbit | std::ios::badbit);
    readHeader(file);
    io::setStreamMetadataPtr(file, metadata_, /*transfer=*/false);
    setFormatVersion(file);
    setLibraryVersion(file);
    setDataCompression(file);
    openvdb::MetaMap().readMeta(file);
    for (int32_t left = readGridCount(file); left > 0; --left) {
      Entry& entry = entries_.emplace_back();
      entry.grid = entry.descriptor.read(file);
      if (inputHasGridOffsets()) {
        if (entry.descriptor.getEndPos() < file.tellg()) throw std::ios::failure("the grids overlap");
        entry.descriptor.seekToEnd(file);
      } else {
        readGrid(entry.grid, entry.descriptor, file);
      }
    }
    // Seeking past the end is no error.
    file.seekg(-1, std::ios::cur).get();
  }

  const std::vector<Entry>& entries() const { return entries_; }

  const openvdb::GridBase& read(const Entry& entry, size_t most_bytes) {
    load(entry, most_bytes);
    if (entry.descriptor.isInstance()) {
      const auto parent = std::ranges::find(entries_, entry.descriptor.instanceParentName(),
                                            [](const Entry& other) { return other.descriptor.uniqueName(); });
      if (parent == entries_.end()) throw std::ios::failure("a grid shares the voxels of none");
      load(*parent, most_bytes);
      entry.grid->setTree(parent->grid->baseTreePtr());
    }
    return *entry.grid;
  }

 private:
  void load(const Entry& entry, size_t most_bytes) {
    if (!inputHasGridOffsets()) return;
    entry.descriptor.seekToGrid(file_);
    readGridCompression(file_);
    openvdb::MetaMap notes;
    notes.readMeta(file_);
    const auto bytes = notes.getMetadata<openvdb::Int64Metadata>(openvdb::GridBase::META_FILE_MEM_BYTES);
    if (bytes && std::cmp_greater(bytes->value(), most_bytes)) throw std::length_error("");
    entry.descriptor.seekToGrid(file_);
    readGrid(entry.grid, entry.descriptor, file_);
  }

  std::istream& file_;
  io::StreamMetadata::Ptr metadata_ = std::make_shared<io::StreamMetadata>();
  std::vector<Entry> entries_;
};

// It is never freed, since OpenVDB frees a tree on several threads, and this process has one.
GridReader& open_for_good(std::istream& file) { return *new GridReader(file); }

template <class Value>
glm::vec3 vector_of(const Value& value) {
  if constexpr (openvdb::VecTraits<Value>::IsVec) {
    return {value.x(), value.y(), value.z()};
  } else {
    return glm::vec3(static_cast<float>(value));
  }
}

// What is inactive is no part of a volume, but it is the inside of a level set.
template <class Tree>
void copy_tree(const Tree& tree, size_t most_bytes, Voxels& voxels) {
  voxels.background = vector_of(tree.background());
  auto tile = tree.cbeginValueAll();
  for (tile.setMaxDepth(tile.getLeafDepth() - 1); tile; ++tile) {
    const glm::vec3 value = vector_of(*tile);
    if (value == voxels.background || !(tile.isValueOn() || voxels.is_level_set)) continue;
    const openvdb::CoordBBox box = tile.getBoundingBox();
    voxels.tiles.push_back({{box.min().x(), box.min().y(), box.min().z()}, box.dim().x(), value});
  }
  const size_t values = size_t{tree.leafCount()} * voxels.channels * Voxels::kLeafVoxels;
  if (values * sizeof(float) > most_bytes) throw std::length_error("");
  voxels.values.reserve(values);
  for (auto leaf = tree.cbeginLeaf(); leaf; ++leaf) {
    if (leaf->isEmpty() && !voxels.is_level_set) continue;
    voxels.leaves.emplace_back(leaf->origin().x(), leaf->origin().y(), leaf->origin().z());
    for (int channel = 0; channel < voxels.channels; ++channel) {
      for (openvdb::Index i = 0; i < Voxels::kLeafVoxels; ++i)
        voxels.values.push_back(vector_of(leaf->getValue(i))[channel]);
    }
  }
}

int channels_of(const openvdb::GridBase& grid) {
  const auto nothing = [](const auto& /*typed*/) {};
  if (grid.apply<VectorGrids>(nothing)) return 3;
  return grid.apply<ScalarGrids>(nothing) ? 1 : 0;
}

}  // namespace

void kiln_list_grids(std::istream& file, std::vector<VdbGrid>& grids) {
  for (const auto& [descriptor, grid] : open_for_good(file).entries())
    grids.push_back({descriptor.gridName(), channels_of(*grid)});
}

void kiln_read_grid(std::istream& file, size_t index, size_t most_bytes, Voxels& voxels) {
  GridReader& reader = open_for_good(file);
  const openvdb::GridBase& grid = reader.read(reader.entries().at(index), most_bytes);
  if (!grid.transform().isLinear()) throw std::domain_error("");
  const openvdb::Mat4d matrix = grid.transform().baseMap()->getAffineMap()->getMat4();
  for (int column = 0; column < 4; ++column)
    voxels.transform[column] = {matrix(column, 0), matrix(column, 1), matrix(column, 2)};
  voxels.channels = channels_of(grid);
  voxels.is_level_set = voxels.channels == 1 && grid.getGridClass() == openvdb::GRID_LEVEL_SET;
  grid.apply<ScalarGrids::Append<VectorGrids>>([&](const auto& typed) { copy_tree(typed.tree(), most_bytes, voxels); });
}

}  // namespace kiln
