#pragma once

// A compiled shader graph: a list of steps, each of which reads some registers and writes others for a whole batch.

#include <memory>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "shaders/graph/shading_point.h"

namespace kiln::KILN_ISA {

class Closures;

// A socket names the registers that will hold a value. A vector's or colour's need not be neighbours, so taking one
// apart or putting one together costs nothing.
struct NumberSocket {
  int32_t index = 0;
};
struct VectorSocket {
  NumberSocket x, y, z;

  static VectorSocket of(NumberSocket each) { return {each, each, each}; }
};

// One run of a program.
struct Evaluation {
  const ShadingPoint& point;
  Float* registers;
  Closures* closures;

  KILN_INLINE Float operator[](NumberSocket socket) const { return registers[socket.index]; }
  KILN_INLINE Vec3 operator[](const VectorSocket& socket) const {
    return {(*this)[socket.x], (*this)[socket.y], (*this)[socket.z]};
  }
};

class Step {
 public:
  virtual ~Step() = default;
  virtual void run(const Evaluation& evaluation) const = 0;
};

// Programs that were compiled from one graph share their steps.
struct Program {
  using Results = std::array<Vec3, 2>;

  struct Constant {
    int32_t index;
    float value;
  };

  // Steps that scatter light add to `closures`.
  Results run(const ShadingPoint& point, Closures* closures = nullptr) const;
  // For a program that was made for these sockets.
  void run(const ShadingPoint& point, std::span<const VectorSocket> sockets, Vec3* values,
           Closures* closures = nullptr) const;

  int32_t registers = 1;
  std::vector<Constant> constants;
  std::vector<std::shared_ptr<const Step>> steps;
  std::array<VectorSocket, 2> results;
  // Whether what it gives depends on the ray, and not on the place alone.
  bool reads_ray = false;
  bool reads_position = false;
  std::vector<int32_t> attributes;  // the ids of those that it reads
};

// How a formula's result lies in consecutive registers.
template <class Result>
struct Registers;

template <>
struct Registers<Float> {
  static constexpr int kCount = 1;
  static NumberSocket socket(int32_t first) { return {first}; }
  KILN_INLINE static void store(Float value, Float* first) { *first = value; }
};

template <>
struct Registers<Vec3> {
  static constexpr int kCount = 3;
  static VectorSocket socket(int32_t first) { return {{first}, {first + 1}, {first + 2}}; }
  KILN_INLINE static void store(const Vec3& value, Float* first) {
    first[0] = value.x;
    first[1] = value.y;
    first[2] = value.z;
  }
};

template <class... Parts>
struct Registers<std::tuple<Parts...>> {
  static constexpr int kCount = (Registers<Parts>::kCount + ...);
  static auto socket(int32_t first) {
    return std::tuple{Registers<Parts>::socket(std::exchange(first, first + Registers<Parts>::kCount))...};
  }
  KILN_INLINE static void store(const std::tuple<Parts...>& values, Float* first) {
    std::apply(
        [&](const Parts&... parts) {
          (Registers<Parts>::store(parts, std::exchange(first, first + Registers<Parts>::kCount)), ...);
        },
        values);
  }
};

}  // namespace kiln::KILN_ISA
