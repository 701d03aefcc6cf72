#include "import/volume/vdb_file.h"

#include <algorithm>
#include <fstream>
#include <sstream>

#include "core/read_file.h"
#include "core/suggest.h"
#include "core/text.h"
#include "image_io/isolated.h"
#include "image_io/shared_library.h"

namespace kiln {
namespace {

constexpr size_t kGibibyte = size_t{1} << 30;
// About what the largest grid blob is made from.
constexpr size_t kMostGridBytes = 3 * kGibibyte;

const SharedLibrary& library() {
  static const SharedLibrary module("libkiln_openvdb.so");
  return module;
}

// These two carry plain values from one process to the other.
template <class Element>
void put(std::string& bytes, std::span<const Element> elements) {
  const size_t count = elements.size();
  bytes.append(reinterpret_cast<const char*>(&count), sizeof count);
  bytes.append(reinterpret_cast<const char*>(elements.data()), elements.size_bytes());
}

template <class Element>
std::vector<Element> take(std::string_view& bytes) {
  size_t count = 0;
  bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(&count), sizeof count));
  std::vector<Element> elements(count);
  bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(elements.data()), count * sizeof(Element)));
  return elements;
}

}  // namespace

bool is_vdb_file(const std::filesystem::path& file) { return lower_case(file.extension().string()) == ".vdb"; }

VdbFile::VdbFile(std::filesystem::path file) : VdbFile(std::move(file), {}) {}

VdbFile::VdbFile(std::filesystem::path file, std::string_view content) : file_(std::move(file)), content_(content) {
  std::error_code ignored;
  if (!file_.empty() && !(std::filesystem::is_regular_file(file_, ignored) && std::ifstream(file_)))
    throw InputError("it is not a file that can be read");
  auto* const list = library().find<decltype(kiln_list_grids)>("kiln_list_grids");
  const std::string listed = isolated([&](std::istream& stream) {
    std::string signature(4, '\0');
    if (stream.read(signature.data(), 4).seekg(0); signature != " BDV")
      throw InputError("it is not an OpenVDB file{}", signature == "vers" ? ", but a pointer of Git LFS" : "");
    std::vector<VdbGrid> grids;
    list(stream, grids);
    std::string bytes;
    for (const auto& [name, channels] : grids) put<char>(bytes, static_cast<char>(channels) + name);
    return bytes;
  });
  for (std::string_view rest = listed; !rest.empty();) {
    const std::vector<char> entry = take<char>(rest);
    grids_.push_back({{entry.begin() + 1, entry.end()}, entry[0]});
  }
}

std::vector<VdbGrid> VdbFile::grids() const {
  std::vector<VdbGrid> usable;
  for (const VdbGrid& grid : grids_) {
    if (grid.channels > 0 && std::ranges::count(usable, grid.name, &VdbGrid::name) == 0) usable.push_back(grid);
  }
  return usable;
}

Voxels VdbFile::read(const std::string& name) const {
  const auto is_wanted = [&](const VdbGrid& grid) { return grid.name == name && grid.channels > 0; };
  const size_t index = std::ranges::find_if(grids_, is_wanted) - grids_.begin();
  auto* const read_grid = library().find<decltype(kiln_read_grid)>("kiln_read_grid");
  const std::string result = isolated([&](std::istream& stream) {
    Voxels voxels;
    try {
      read_grid(stream, index, kMostGridBytes, voxels);
    } catch (const std::length_error&) {
      throw InputError("it is too large: a grid may take {} GB of memory; use a coarser one", kMostGridBytes >> 30);
    } catch (const std::domain_error&) {
      throw InputError("its voxels fill a frustum; resample it to a plain grid");
    }
    std::string bytes;
    put<VoxelLayout>(bytes, std::array<VoxelLayout, 1>{voxels});
    put<Voxels::Tile>(bytes, voxels.tiles);
    put<glm::ivec3>(bytes, voxels.leaves);
    put<float>(bytes, voxels.values);
    return bytes;
  });
  std::string_view rest = result;
  return {take<VoxelLayout>(rest).at(0), take<Voxels::Tile>(rest), take<glm::ivec3>(rest), take<float>(rest)};
}

std::string VdbFile::isolated(const std::function<std::string(std::istream&)>& work) const {
  const size_t size = file_.empty() ? content_.size() : std::filesystem::file_size(file_);
  // No voxels are packed into less than a 128th of their size, and they are held three times over.
  const IsolatedLimits limits{.memory_bytes = kGibibyte / 2 + 4 * std::min(size * 128, kMostGridBytes),
                              .processor_seconds = 10 + (size >> 22)};
  std::optional<std::string> result = run_isolated(limits, [&] {
    try {
      std::ifstream file(file_, std::ios::binary);
      std::istringstream memory{std::string(content_)};
      return work(file_.empty() ? static_cast<std::istream&>(memory) : file);
    } catch (const InputError&) {
      throw;
    } catch (const std::ios::failure&) {
      throw InputError("it is damaged or cut short");
    } catch (const std::bad_alloc&) {
      throw;
    } catch (const std::exception& error) {
      throw InputError("it is damaged, or of a kind that OpenVDB cannot read: {}", in_quotes(error.what()));
    }
  });
  if (!result) throw InputError("{}", kDamagedOrTooLarge);
  return std::move(*result);
}

}  // namespace kiln
