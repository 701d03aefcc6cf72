#pragma once

// Moves records between arrays of structures and lanes. KILN_RECORD gives a structure its wide form, Lanes<Record>,
// whose fields have the same names:
//
//   const Int material = gather_records(parts, index).material;
//
// Four numbers from each lane's record, transposed, cost less than one gathered number. So records move in groups of 16
// bytes, and the compiler drops the groups that are not used. Fields that are read together should share a group.

#include <cstddef>
#include <glm/vec4.hpp>
#include <utility>

#include "core/wide_vector.h"

namespace kiln::KILN_ISA {

struct Quad {
  Vec3 xyz;
  Float w;
};

namespace records {

// Its own inverse: transposes each 4 x 4 block.
KILN_INLINE Quad transpose(const Quad& rows) {
  const Float::Tag floats;
  const hn::Repartition<uint64_t, Float::Tag> pairs;
  const auto ab_low = hn::BitCast(pairs, hn::InterleaveLower(floats, rows.xyz.x.raw, rows.xyz.y.raw));
  const auto ab_high = hn::BitCast(pairs, hn::InterleaveUpper(floats, rows.xyz.x.raw, rows.xyz.y.raw));
  const auto cd_low = hn::BitCast(pairs, hn::InterleaveLower(floats, rows.xyz.z.raw, rows.w.raw));
  const auto cd_high = hn::BitCast(pairs, hn::InterleaveUpper(floats, rows.xyz.z.raw, rows.w.raw));
  return {{hn::BitCast(floats, hn::InterleaveLower(pairs, ab_low, cd_low)),
           hn::BitCast(floats, hn::InterleaveUpper(pairs, ab_low, cd_low)),
           hn::BitCast(floats, hn::InterleaveLower(pairs, ab_high, cd_high))},
          hn::BitCast(floats, hn::InterleaveUpper(pairs, ab_high, cd_high))};
}

// A row holds the quads of every fourth lane, starting at `lane`.
template <class Tag, class Address>
KILN_INLINE hn::Vec<Tag> load_row(Tag tag, const Address& address, int lane) {
  constexpr int kWidth = hn::MaxLanes(Tag());
  if constexpr (kWidth == 4) {
    return hn::LoadU(tag, address(lane));
  } else {
    const hn::Half<Tag> half;
    return hn::Combine(tag, load_row(half, address, lane + kWidth / 2), load_row(half, address, lane));
  }
}

template <class Tag, class Address>
KILN_INLINE void store_row(Tag tag, hn::Vec<Tag> row, const Address& address, int lane) {
  constexpr int kWidth = hn::MaxLanes(Tag());
  if constexpr (kWidth == 4) {
    hn::StoreU(row, tag, address(lane));
  } else {
    const hn::Half<Tag> half;
    store_row(half, hn::LowerHalf(half, row), address, lane);
    store_row(half, hn::UpperHalf(half, row), address, lane + kWidth / 2);
  }
}

template <class Address>
KILN_INLINE Quad load(const Address& address) {
  const Float::Tag tag;
  return transpose(
      {{load_row(tag, address, 0), load_row(tag, address, 1), load_row(tag, address, 2)}, load_row(tag, address, 3)});
}

template <class Address>
KILN_INLINE void store(const Quad& quad, const Address& address) {
  const Quad rows = transpose(quad);
  store_row(Float::Tag(), rows.xyz.x.raw, address, 0);
  store_row(Float::Tag(), rows.xyz.y.raw, address, 1);
  store_row(Float::Tag(), rows.xyz.z.raw, address, 2);
  store_row(Float::Tag(), rows.w.raw, address, 3);
}

// Moves the chosen lanes to the front.
KILN_INLINE Quad pack(Mask chosen, const Quad& quad) {
  const auto packed = [&](Float x) { return Float(hn::Compress(x.raw, chosen.raw)); };
  return {{packed(quad.xyz.x), packed(quad.xyz.y), packed(quad.xyz.z)}, packed(quad.w)};
}

// How a stored type looks in lanes. `words` holds each of its 32-bit words, for every lane.
template <class Stored>
struct Layout {
  static_assert(sizeof(Stored) == 4 && (std::is_arithmetic_v<Stored> || std::is_enum_v<Stored>),
                "a structure needs KILN_RECORD");
  using Type = std::conditional_t<std::is_same_v<Stored, float>, Float, Int>;
  KILN_INLINE static Type read(const Float* words) { return as<Type>(words[0]); }
  KILN_INLINE static void write(Type value, Float* words) { words[0] = as<Float>(value); }
};

template <>
struct Layout<glm::vec3> {
  using Type = Vec3;
  KILN_INLINE static Type read(const Float* words) { return {words[0], words[1], words[2]}; }
  KILN_INLINE static void write(const Type& value, Float* words) {
    words[0] = value.x;
    words[1] = value.y;
    words[2] = value.z;
  }
};

template <>
struct Layout<glm::uvec3> {
  using Type = std::array<Int, 3>;
  KILN_INLINE static Type read(const Float* words) { return {as<Int>(words[0]), as<Int>(words[1]), as<Int>(words[2])}; }
  KILN_INLINE static void write(const Type& value, Float* words) {
    Layout<glm::vec3>::write({as<Float>(value[0]), as<Float>(value[1]), as<Float>(value[2])}, words);
  }
};

template <>
struct Layout<glm::vec4> {
  using Type = Quad;
  KILN_INLINE static Type read(const Float* words) { return {Layout<glm::vec3>::read(words), words[3]}; }
  KILN_INLINE static void write(const Type& value, Float* words) {
    Layout<glm::vec3>::write(value.xyz, words);
    words[3] = value.w;
  }
};

template <class Record>
constexpr auto groups_of() {
  static_assert(sizeof(Record) % 16 == 0, "a record is a whole number of groups");
  return std::make_index_sequence<sizeof(Record) / 16>();
}

// `record(lane)` is the address of a lane's record.
template <class Record, class Address, size_t... Group>
KILN_INLINE Layout<Record>::Type read(const Address& record, std::index_sequence<Group...> /*groups*/) {
  std::array<Float, sizeof(Record) / 4> words;
  (Layout<glm::vec4>::write(load([&](int lane) { return reinterpret_cast<const float*>(record(lane)) + 4 * Group; }),
                            &words[4 * Group]),
   ...);
  return Layout<Record>::read(words.data());
}

template <class Record, size_t... Group>
KILN_INLINE void write(const typename Layout<Record>::Type& values, Mask chosen, Record* run,
                       std::index_sequence<Group...> /*groups*/) {
  std::array<Float, sizeof(Record) / 4> words;
  Layout<Record>::write(values, words.data());
  const bool every = all(chosen);
  const auto write_group = [&](size_t first) __attribute__((always_inline)) {
    const Quad quad = Layout<glm::vec4>::read(&words[first]);
    store(every ? quad : pack(chosen, quad), [&](int lane) { return reinterpret_cast<float*>(run + lane) + first; });
  };
  (write_group(4 * Group), ...);
}

}  // namespace records

template <class Record>
using Lanes = records::Layout<Record>::Type;

// One record of a table for each lane. Every index must be valid, in unused lanes too.
template <class Record>
KILN_INLINE Lanes<Record> gather_records(const Record* table, Int index) {
  const auto indices = as<Uint>(index).lanes();
  return records::read<Record>([&](int lane) { return table + indices[lane]; }, records::groups_of<Record>());
}

// The kLanes records from `run` on.
template <class Record>
KILN_INLINE Lanes<Record> load_records(const Record* run) {
  return records::read<Record>([&](int lane) { return run + lane; }, records::groups_of<Record>());
}

// Packs the chosen lanes at `run`. It overwrites kLanes records there.
template <class Record>
KILN_INLINE void store_records(Record* run, const Lanes<Record>& values, Mask chosen = Mask::every(true)) {
  records::write(values, chosen, run, records::groups_of<Record>());
}

// Lists a record's fields, in any order. It does not compile if one is left out.
#define KILN_RECORD(Record, ...)                                                                                    \
  template <>                                                                                                       \
  struct records::Layout<Record> {                                                                                  \
    using Stored = Record;                                                                                          \
    static_assert(KILN_FOR_EACH(KILN_FIELD_SIZE, __VA_ARGS__) 0 == sizeof(Stored), "list every field");             \
    struct Type {                                                                                                   \
      KILN_FOR_EACH(KILN_FIELD_DECLARE, __VA_ARGS__)                                                                \
    };                                                                                                              \
    KILN_INLINE static Type read(const Float* words) { return {KILN_FOR_EACH(KILN_FIELD_READ, __VA_ARGS__)}; }      \
    KILN_INLINE static void write(const Type& value, Float* words) { KILN_FOR_EACH(KILN_FIELD_WRITE, __VA_ARGS__) } \
  }

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define KILN_FIELD_SIZE(field) sizeof(Stored::field) +
#define KILN_FIELD_DECLARE(field) Layout<decltype(Stored::field)>::Type field;
#define KILN_FIELD_READ(field) Layout<decltype(Stored::field)>::read(&words[offsetof(Stored, field) / 4]),
#define KILN_FIELD_WRITE(field) \
  Layout<decltype(Stored::field)>::write(value.field, &words[offsetof(Stored, field) / 4]);

// Applies a macro to each of up to 16 names.
#define KILN_FOR_EACH(apply, ...) KILN_RESCAN(KILN_RESCAN(KILN_RESCAN(KILN_RESCAN(KILN_APPLY(apply, __VA_ARGS__)))))
#define KILN_APPLY(apply, first, ...) apply(first) __VA_OPT__(KILN_APPLY_LATER KILN_PARENTHESES(apply, __VA_ARGS__))
#define KILN_APPLY_LATER() KILN_APPLY
#define KILN_PARENTHESES ()
#define KILN_RESCAN(...) KILN_SCAN(KILN_SCAN(KILN_SCAN(__VA_ARGS__)))
#define KILN_SCAN(...) __VA_ARGS__
// NOLINTEND(bugprone-macro-parentheses)

// Calls `visit(value)` for each chosen lane, in order.
template <class Visit>
KILN_INLINE void for_each_lane(Int values, Mask chosen, const Visit& visit) {
  const auto lanes = values.lanes();
  for (uint32_t bits = lane_bits(chosen); bits != 0; bits &= bits - 1) visit(lanes[__builtin_ctz(bits)]);
}

// Calls `visit(key, lanes)` once for each distinct key among the chosen lanes.
template <class Visit>
KILN_INLINE void for_each_distinct(Int keys, Mask chosen, const Visit& visit) {
  const auto values = keys.lanes();
  while (any(chosen)) {
    const int32_t key = values[__builtin_ctz(lane_bits(chosen))];
    const Mask lanes = chosen & (keys == key);
    visit(key, lanes);
    chosen = chosen ^ lanes;
  }
}

}  // namespace kiln::KILN_ISA
