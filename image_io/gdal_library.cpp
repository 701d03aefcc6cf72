#include "image_io/gdal_library.h"

#include <cpl_conv.h>
#include <cpl_http.h>
#include <dlfcn.h>

#include <array>
#include <mutex>
#include <vector>

#include "core/check.h"
#include "core/error.h"

namespace kiln {
namespace {

// Any file can have these open another, so none may speak to a server or take an address in memory.
constexpr std::array kDrivers{"GTiff", "SRTMHGT", "AAIGrid", "PNG",    "JPEG",   "WEBP",        "BMP",  "TGA",
                              "VRT",   "HFA",     "USGSDEM", "DTED",   "BT",     "Terragen",    "HF2",  "GSAG",
                              "GSBG",  "GS7BG",   "SAGA",    "IDRISI", "AIGrid", "JP2OpenJPEG", "ENVI", "EHdr"};

template <class Function>
Function* find_in(void* library, const char* name) {
  void* function = dlsym(library, name);
  if (function == nullptr) throw Error("{} has no function {}", KILN_GDAL_LIBRARY, name);
  return reinterpret_cast<Function*>(function);
}

#define KILN_GDAL_IN(library, function) find_in<decltype(function)>(library, #function)

// Drivers come and go between GDAL's releases. A file that needs one that is missing cannot be opened.
void register_driver(void* library, std::string_view name) {
  void* function = dlsym(library, fmt::format("GDALRegister_{}", name).c_str());
  if (function != nullptr) reinterpret_cast<void (*)()>(function)();
}

CPLHTTPResult* refuse_fetch(const char*, CSLConstList, GDALProgressFunc, void*, CPLHTTPFetchWriteFunc, void*, void*) {
  auto* result = static_cast<CPLHTTPResult*>(KILN_GDAL(CPLCalloc)(1, sizeof(CPLHTTPResult)));
  result->nStatus = 1;
  return result;
}

// Besides a VRT's sources, a mask or an overview beside any file can name a URL, so the guard is in GDAL itself.
void close_network(void* library) {
  VSIFilesystemPluginCallbacksStruct* nothing = KILN_GDAL_IN(library, VSIAllocFilesystemPluginCallbacksStruct)();
  nothing->open = [](void*, const char*, const char*) -> void* { return nullptr; };
  const auto replace = KILN_GDAL_IN(library, VSIInstallPluginHandler);
  // The handlers point into this list, so it is never freed.
  static char** const prefixes = KILN_GDAL_IN(library, VSIGetFileSystemsPrefixes)();
  for (char** prefix = prefixes; *prefix != nullptr; ++prefix) {
    const std::string_view name = *prefix;
    if (name != "/vsimem/" && name != "/vsizip/" && name != "/vsigzip/") replace(*prefix, nothing);
  }
  // The list leaves this one out.
  replace("/vsicurl?", nothing);
  KILN_GDAL_IN(library, VSIFreeFilesystemPluginCallbacksStruct)(nothing);
  KILN_GDAL_IN(library, CPLHTTPSetFetchCallback)(refuse_fetch, nullptr);
  KILN_GDAL_IN(library, OSRSetPROJEnableNetwork)(0);
  KILN_GDAL_IN(library, CPLSetConfigOption)("GDAL_VRT_ENABLE_PYTHON", "NO");
}

void* load_gdal() {
  void* library = dlopen(KILN_GDAL_LIBRARY, RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr) throw Error("this file format needs GDAL, but {} cannot be loaded", KILN_GDAL_LIBRARY);
  // The default handler prints.
  KILN_GDAL_IN(library, CPLSetErrorHandler)([](CPLErr, CPLErrorNum, const char*) {});
  // Files are read once, in order, so a cache would only take memory.
  constexpr int kCacheBytes = 16 << 20;
  KILN_GDAL_IN(library, GDALSetCacheMax)(kCacheBytes);
  const auto set_option = KILN_GDAL_IN(library, CPLSetConfigOption);
  set_option("GTIFF_DIRECT_IO", "YES");
  set_option("GTIFF_REPORT_COMPD_CS", "YES");
  // The driver otherwise guesses the type from the first rows.
  set_option("AAIGRID_DATATYPE", "Float32");
  // A JPEG that is cut short otherwise ends in grey.
  set_option("GDAL_ERROR_ON_LIBJPEG_WARNING", "TRUE");
  // GDAL would ask for room where a file's temporary name is, which is not where its bytes go.
  set_option("CHECK_DISK_FREE_SPACE", "FALSE");
  close_network(library);
  for (const char* driver : kDrivers) register_driver(library, driver);
  return library;
}

void* gdal_library() {
  static void* const library = load_gdal();
  return library;
}

// A driver that works through its handle, but that no file can call on.
GDALDriverH unlisted_driver(const char* name) {
  register_driver(gdal_library(), name);
  GDALDriverH driver = KILN_GDAL(GDALGetDriverByName)(name);
  if (driver == nullptr) throw Error("{} has no {} driver", KILN_GDAL_LIBRARY, name);
  KILN_GDAL(GDALDeregisterDriver)(driver);
  return driver;
}

GdalDataset open_with(const std::string& name, std::span<const std::string_view> drivers, const char* option,
                      const char* only_sibling) {
  const std::vector<std::string> words(drivers.begin(), drivers.end());
  std::vector<const char*> allowed(words.size() + 1);
  for (size_t index = 0; index < words.size(); ++index) allowed[index] = words[index].c_str();
  const std::array<const char*, 2> options{option, nullptr};
  const std::array<const char*, 2> siblings{only_sibling, nullptr};
  return GdalDataset(KILN_GDAL(GDALOpenEx)(name.c_str(), GDAL_OF_RASTER | GDAL_OF_VERBOSE_ERROR, allowed.data(),
                                           options.data(), only_sibling == nullptr ? nullptr : siblings.data()));
}

}  // namespace

void* gdal_function(const char* name) { return find_in<void>(gdal_library(), name); }

GdalDataset open_gdal_dataset(const std::string& name, std::string_view drivers, const std::string& folder) {
  static std::mutex listing;
  const std::scoped_lock lock(listing);
  const std::vector<std::string_view> names = choices_of({.choices = drivers});
  const std::string root = "ROOT_PATH=" + folder;
  GdalDataset dataset = open_with(name, names, folder.empty() ? nullptr : root.c_str(), nullptr);
  if (dataset || names.back() != "netCDF") return dataset;

  // The netCDF library has a network client of its own, so it is listed only while it opens a file that the job names.
  static void* const netcdf = unlisted_driver("netCDF");
  KILN_GDAL(GDALRegisterDriver)(netcdf);
  dataset = open_with(name, std::span(names).last(1), nullptr, KILN_GDAL(CPLGetFilename)(name.c_str()));
  KILN_GDAL(GDALDeregisterDriver)(netcdf);
  return dataset;
}

GdalDataset create_gdal_grid(int width, int height) {
  static void* const memory = unlisted_driver("MEM");
  GdalDataset grid(KILN_GDAL(GDALCreate)(memory, "", width, height, 1, GDT_Float32, nullptr));
  if (!grid) throw std::bad_alloc();
  return grid;
}

std::string gdal_failure() {
  std::string message = KILN_GDAL(CPLGetLastErrorMsg)();
  std::erase_if(message, [](char letter) { return letter < ' ' || letter > '~'; });
  return message;
}

}  // namespace kiln
