#pragma once

// GDAL brings over a hundred libraries with it, and linking it would slow the start of every command. It is loaded on
// first use instead, with only the drivers that Kiln lists, and with every way to the network closed.

#include <gdal.h>
#include <ogr_srs_api.h>

#include <memory>
#include <string>

namespace kiln {

// Throws Error if GDAL is not installed.
void* gdal_function(const char* name);

// A function of GDAL's C interface: KILN_GDAL(GDALGetRasterCount)(dataset).
#define KILN_GDAL(function) (reinterpret_cast<decltype(&(function))>(::kiln::gdal_function(#function)))

struct GdalCloser {
  void operator()(GDALDatasetH dataset) const { KILN_GDAL(GDALClose)(dataset); }
};
using GdalDataset = std::unique_ptr<void, GdalCloser>;

struct GdalSystemReleaser {
  void operator()(OGRSpatialReferenceH system) const { KILN_GDAL(OSRRelease)(system); }
};
using GdalSystem = std::unique_ptr<void, GdalSystemReleaser>;

// Opens a file with one of these drivers, whose names are separated by spaces. Null if none can. The sources of a VRT
// that is given as text are relative to `folder`.
GdalDataset open_gdal_dataset(const std::string& name, std::string_view drivers, const std::string& folder = {});
// One band of floats, in memory. Throws std::bad_alloc.
GdalDataset create_gdal_grid(int width, int height);

// Why this thread's last call failed, in printable ASCII, since the message can quote a file.
std::string gdal_failure();

}  // namespace kiln
