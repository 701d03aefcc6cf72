#pragma once

#include <vector>

#include "import/fbx/document.h"

namespace kiln::fbx {

// One number over time. Unlike glTF's curves, each key has its own interpolation, and tangents have lengths.
class AnimationCurve {
 public:
  // Throws InputError.
  AnimationCurve(const Document& document, const Object& curve);

  // The rest needs at least one key.
  bool empty() const { return keys_.empty(); }
  double at(double seconds) const;
  double start() const { return keys_.front().time; }
  double end() const { return keys_.back().time; }
  bool moves_after_end() const { return after_.mode != Extrapolation::kHold; }
  bool is_constant() const { return is_constant_; }

 private:
  // A tangent's length is its share of the time to the neighbouring key.
  static constexpr float kUsualLength = 1.0F / 3;

  struct Tangent {
    float slope = 0;
    float length = kUsualLength;
  };

  struct Key {
    double time = 0;
    float value = 0;
    uint32_t flags = 0;
    Tangent in;
    Tangent out;
  };

  struct Extrapolation {
    // The letters are the file's.
    enum Mode : char { kHold = 'C', kSlope = 'K', kRepeat = 'R', kMirror = 'M', kAccumulate = 'A' };

    Extrapolation(const Document& document, const Record& record);

    Mode mode = kHold;
    // Negative for no end.
    int64_t cycles = -1;
  };

  void set_tangents(size_t key, const float* data);
  void set_automatic_slopes(size_t key);
  double secant(size_t key) const;
  double interpolate(double seconds) const;

  std::vector<Key> keys_;
  Extrapolation before_;
  Extrapolation after_;
  bool is_constant_ = false;
};

}  // namespace kiln::fbx
