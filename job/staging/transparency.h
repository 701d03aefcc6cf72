#pragma once

#include <mutex>
#include <set>
#include <span>

#include "core/blob.h"
#include "job/staging/materials.h"

namespace kiln {

// Finds models that alpha hides altogether, which is how some exporters write what is opaque. It stands between the
// materials' bitmaps and their store, to see their alpha as they pass.
class TransparencyCheck : public BlobSink {
 public:
  explicit TransparencyCheck(const Staging& staging) : staging_(staging) {}

  Hash put(std::string bitmap) override;

  // `stored` is what the table's store() returned.
  void warn(std::span<const SceneObject> objects, const MaterialTable& table, std::span<const Value> stored) const;

 private:
  bool hides(const Value& material, const Mesh& mesh) const;

  const Staging& staging_;
  std::mutex mutex_;
  // The names of the bitmaps whose alpha is zero everywhere.
  std::set<std::string> clear_;
};

}  // namespace kiln
