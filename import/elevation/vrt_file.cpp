#include "import/elevation/vrt_file.h"

#include <cpl_minixml.h>

#include <fstream>
#include <set>

#include "core/suggest.h"
#include "import/files.h"

namespace kiln {
namespace {

namespace fs = std::filesystem;

using Xml = std::unique_ptr<CPLXMLNode, void (*)(CPLXMLNode*)>;

Xml parse(const fs::path& path) {
  Xml xml(KILN_GDAL(CPLParseXMLString)(as_utf8(read_file(path)).c_str()), KILN_GDAL(CPLDestroyXMLNode));
  if (!xml) throw InputError("cannot read it: {}", gdal_failure());
  return xml;
}

std::string value_of(const CPLXMLNode* node, const char* path) { return KILN_GDAL(CPLGetXMLValue)(node, path, ""); }

// C++ sees two functions of this name.
CPLXMLNode* find_node(CPLXMLNode* node, const char* path) {
  return reinterpret_cast<CPLXMLNode* (*)(CPLXMLNode*, const char*)>(gdal_function("CPLGetXMLNode"))(node, path);
}

// GDAL goes by the content, whatever the name.
bool is_vrt(const fs::path& path) {
  std::string start(1024, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return start.find("<VRTDataset") != std::string::npos;
}

// GDAL could not follow a name that fails here, but would say so late and unclearly.
class SourceFinder {
 public:
  void search(const CPLXMLNode* first, const fs::path& folder, int depth) {
    constexpr int kDeepest = 64;
    if (depth > kDeepest) throw InputError("its sources are nested too deeply, or name each other");
    for (const CPLXMLNode* node = first; node != nullptr; node = node->psNext) {
      if (node->eType != CXT_Element && node->eType != CXT_Attribute) continue;
      const std::string name = lower_case(node->pszValue);
      if (name == "pixelfunctionlanguage" && lower_case(value_of(node, "")) != "c")
        throw InputError("it holds a program, which Kiln does not run; turn it into a GeoTIFF with gdal_translate");
      if (name == "sourcefilename" || name == "sourcedataset") {
        const std::string written = value_of(node, "");
        add(value_of(node, "relativeToVRT") == "1" ? folder / written : fs::path(written), written, depth);
      }
      search(node->psChild, folder, depth + 1);
    }
  }

  std::vector<fs::path> sources;

 private:
  void add(const fs::path& source, const std::string& written, int depth) {
    std::error_code failure;
    if (!fs::is_regular_file(source, failure))
      throw InputError("its source {} is not a file on this machine", in_quotes(written));
    const fs::path real = fs::canonical(source);
    if (done_.contains(real)) return;
    if (is_vrt(source)) search(parse(source).get(), source.parent_path(), depth + 1);
    done_.insert(real);
    sources.push_back(source);
  }

  std::set<fs::path> done_;
};

void mark_uncovered_ground(CPLXMLNode* root) {
  CPLXMLNode* band = find_node(root, "VRTRasterBand");
  if (band == nullptr || !value_of(root, "subClass").empty() || !value_of(band, "subClass").empty()) return;
  const std::string type = value_of(band, "dataType");
  if (type.empty() || type.ends_with('8') || type == "Byte" || !value_of(band, "NoDataValue").empty()) return;
  KILN_GDAL(CPLSetXMLValue)(band, "NoDataValue", type.starts_with('U') ? "65535" : "-32768");
}

}  // namespace

VrtFile open_vrt(const fs::path& path, bool mark_gaps) {
  const Xml xml = parse(path);
  // GDAL looks for sources beside the file that a link leads to.
  const fs::path folder = fs::canonical(path).parent_path();
  SourceFinder finder;
  finder.search(xml.get(), folder, 0);
  CPLXMLNode* root = find_node(xml.get(), "=VRTDataset");
  if (root == nullptr) throw InputError("cannot read it: it has no VRTDataset");
  if (mark_gaps) mark_uncovered_ground(root);
  // A dataset that is opened from text is never written back.
  const std::unique_ptr<char, void (*)(void*)> text(KILN_GDAL(CPLSerializeXMLTree)(root), KILN_GDAL(VSIFree));
  return {open_gdal_dataset(text.get(), "VRT", folder), std::move(finder.sources)};
}

}  // namespace kiln
