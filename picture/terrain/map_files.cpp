#include <tbb/parallel_for.h>

#include "core/atomic_file.h"
#include "core/isa_list.h"
#include "picture/bands.h"
#include "picture/formats/exr_writer.h"
#include "picture/formats/png_writer.h"
#include "picture/terrain/product_files.h"
#include "picture/terrain/quantize.h"

namespace kiln {
namespace {

// Terrain3D reads a colour map's alpha as a change of roughness, and takes a missing one as the greatest.
constexpr uint8_t kUnchangedRoughness = 128;

// Calls convert(y, samples) for each row of a band, on all threads.
template <class Sample, class Convert>
std::vector<Sample> convert_rows(const Image& band, int channels, bool south_first, const Convert& convert) {
  const Rect& rect = band.rect();
  const size_t row_samples = static_cast<size_t>(rect.width) * channels;
  std::vector<Sample> samples(row_samples * rect.height);
  tbb::parallel_for(0, rect.height, [&](int row) {
    convert(south_first ? rect.bottom() - 1 - row : rect.y + row, &samples[row * row_samples]);
  });
  return samples;
}

template <class Sample>
std::vector<Sample> quantized(const Image& band, glm::dvec2 range, bool south_first) {
  return convert_rows<Sample>(band, 1, south_first, [&](int y, Sample* row) {
    quantize_numbers({band.cell(0, band.rect().x, y), band.cell(0, band.rect().right(), y)}, range, row);
  });
}

Image as_grey(const Image& band) {
  const Rect& rect = band.rect();
  Image grey(rect, 3);
  for (int channel = 0; channel < 3; ++channel) {
    std::copy_n(band.cell(0, rect.x, rect.y), band.stride() * rect.height, grey.cell(channel, rect.x, rect.y));
  }
  return grey;
}

PngFormat png_format(const Product& product) {
  if (product.content == ProductContent::kNumbers) return {.channels = 1, .bits = product.bits};
  if (product.content == ProductContent::kWeights) return {.channels = product.layer_channels};
  const bool is_color = product.content == ProductContent::kColors;
  return {.channels = is_color && product.engine == GameEngine::kGodot ? 4 : 3, .srgb = is_color};
}

}  // namespace

void write_png_map(const MapFile& file) {
  const Product& product = file.product;
  const PngFormat format = png_format(product);
  PngWriter writer(file.path, file.rect.size(), format, file.metadata);
  for_each_band(file.raster, file.rect, [&](const Image& band) {
    if (format.bits == 16) {
      writer.write(quantized<uint16_t>(band, file.range, false));
    } else if (product.is_quantized()) {
      writer.write(quantized<uint8_t>(band, file.range, false));
    } else {
      writer.write(convert_rows<uint8_t>(band, format.channels, false, [&](int y, uint8_t* row) {
        if (product.content == ProductContent::kWeights) {
          quantize_weights(band, y, product.first_layer, format.channels, row);
        } else {
          if (format.channels == 4) std::fill_n(row, band.rect().width * 4, kUnchangedRoughness);
          KILN_WIDE(active_isa(), quantize_colors)(band, y, format.srgb, format.channels, row);
        }
      }));
    }
  });
  writer.commit();
}

void write_raw_map(const MapFile& file) {
  const bool south_first = file.product.engine == GameEngine::kUnity;
  AtomicFile out(file.path);
  for_each_band(
      file.raster, file.rect,
      [&](const Image& band) {
        const std::vector<uint16_t> samples = quantized<uint16_t>(band, file.range, south_first);
        out.append({reinterpret_cast<const char*>(samples.data()), samples.size() * sizeof(uint16_t)});
      },
      south_first);
  out.commit();
}

// Numbers go in R alone, which every reader shows. Godot's importer wants all three colours.
void write_exr_map(const MapFile& file) {
  const bool single = file.product.content == ProductContent::kNumbers && file.product.engine != GameEngine::kGodot;
  using Names = std::vector<std::string>;
  ExrWriter writer(file.path, file.rect.size(), single ? Names{"R"} : Names{"R", "G", "B"}, file.metadata);
  for_each_band(file.raster, file.rect, [&](const Image& band) {
    if (file.product.content == ProductContent::kControl) {
      writer.write(as_grey(pack_control_map(band)));
    } else if (single || band.channels() == 3) {
      writer.write(band);
    } else {
      writer.write(as_grey(band));
    }
  });
  writer.commit();
}

}  // namespace kiln
