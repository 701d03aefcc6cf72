#pragma once

#include <ImfForward.h>

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/rect.h"

namespace kiln {

// One part of an OpenEXR file, read as rows of floats. Everything here throws InputError with the cause.
class ExrFile {
 public:
  // Each thread reads through a stream of its own.
  using Open = std::function<std::unique_ptr<Imf::IStream>()>;
  // Gets one row of each channel that was asked for, and its place among the rows of the data window.
  using Visit = std::function<void(int y, std::span<const std::vector<float>> rows)>;

  // Takes the names of a part's channels.
  using RankPart = std::function<int(const std::vector<std::string>& channels)>;

  // Reads only the headers. The part is the first, or the first of those that rank highest.
  explicit ExrFile(Open open, const RankPart& rank = {});

  const Imf::Header& header() const { return *header_; }
  Size size() const { return size_; }
  // In the order of their names. There is at least one.
  const std::vector<std::string>& channels() const { return channels_; }
  bool has(const std::string& channel) const;

  // Reads the last row, which a file that is cut short or overstates its size lacks. Call it once the size is known
  // to be within limits, and before taking memory for the pixels.
  void check_whole() const;
  // Visits the rows on all threads. A channel that the file lacks is 1 if it is an alpha, and otherwise 0.
  void read(int top, int bottom, std::span<const std::string> channels, const Visit& visit) const;
  // The same, for a file of luminance and chroma. The rows are red, green, blue and alpha.
  void read_as_rgba(int top, int bottom, const Visit& visit) const;

 private:
  void for_each_band(int top, int bottom, const std::function<void(Imf::IStream&, int top, int bottom)>& read) const;

  Open open_;
  int part_ = 0;
  std::shared_ptr<const Imf::Header> header_;
  Size size_;
  std::vector<std::string> channels_;
  int band_rows_ = 0;
};

}  // namespace kiln
