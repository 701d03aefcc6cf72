#pragma once

#include "core/raster.h"
#include "picture/formats/exr_writer.h"
#include "scene/settings.h"

namespace kiln {

// Where the pixels that a job computes lie in its frame.
struct FrameLayout {
  explicit FrameLayout(const RenderOptions& render);
  explicit FrameLayout(const ImportedPicture& image);

  bool shows_data_window() const { return shown == windows.data; }

  Windows windows;
  // What a format without windows holds: usually a render's crop, or the whole frame of a post job.
  Rect shown;
};

// The part of a picture that its layout shows, clear wherever it has no pixels. The picture must outlive this.
class ShownPicture : private BlobSource {
 public:
  ShownPicture(const FrameLayout& layout, const Raster& picture);
  ShownPicture(const ShownPicture&) = delete;
  ShownPicture& operator=(const ShownPicture&) = delete;

  const Raster& raster() const { return moved_.tiles.empty() ? picture_ : moved_; }

 private:
  Blob get(const Hash& name) override;

  const Raster& picture_;
  // In the picture's grid.
  Rect shown_;
  // Its tiles are cut from the picture when they are read, and are named by their index.
  Raster moved_;
};

}  // namespace kiln
