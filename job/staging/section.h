#pragma once

// A section of a job, such as its camera, is read into a plain struct. Each key is declared once, with its member:
//
//   constexpr auto kSkyKeys = keys_of<JobSky>(key<&JobSky::haze>({.name = "haze", .fallback = "1", .help = "..."}));
//   constexpr Section kSky("sky", "A clear sky", kSkyKeys);
//
// A member may be of any type that scene/stored.h reads.

#include <array>
#include <span>

#include "core/check.h"
#include "scene/stored.h"

namespace kiln {

template <auto kMember>
struct BoundKey {
  Parameter parameter;
};

template <auto kMember>
constexpr BoundKey<kMember> key(const Parameter& parameter) {
  return {parameter};
}

template <class Struct>
using ReadKey = void (*)(Struct& section, const Value& value);

template <class Struct, size_t kCount>
struct SectionKeys {
  std::array<Parameter, kCount> parameters;
  std::array<ReadKey<Struct>, kCount> readers;
};

// It does not compile if a key may be absent and its member has no way to say so.
template <class Struct, auto kMember>
constexpr ReadKey<Struct> reader_of(const Parameter& parameter) {
  using Member = std::remove_reference_t<decltype(std::declval<Struct&>().*kMember)>;
  const bool may_be_absent = !parameter.required && parameter.fallback.empty() && parameter.count == Count::kOne;
  if (may_be_absent && !kIsInstanceOf<Member, std::optional>) throw Error("this key's member must be optional");
  return [](Struct& section, const Value& value) { section.*kMember = from_stored<Member>(value); };
}

template <class Struct, auto... kMembers>
constexpr SectionKeys<Struct, sizeof...(kMembers)> keys_of(const BoundKey<kMembers>&... keys) {
  return {{keys.parameter...}, {reader_of<Struct, kMembers>(keys.parameter)...}};
}

template <class Struct>
struct Section {
  template <size_t kCount>
  constexpr Section(std::string_view name, std::string_view help, const SectionKeys<Struct, kCount>& keys)
      : declaration{name, help, keys.parameters}, readers(keys.readers) {}

  // Takes what check_object() made of the declaration.
  Struct read(const Value& checked) const {
    Struct section;
    for (size_t i = 0; i < readers.size(); ++i) {
      if (const Value value = checked[declaration.parameters[i].name]; !value.is_null()) readers[i](section, value);
    }
    return section;
  }

  Struct defaults() const { return read(check_object(declaration, Value::object())); }

  Declaration declaration;
  std::span<const ReadKey<Struct>> readers;
};

// For a key with several types of section, such as a light.
template <class Struct, size_t kCount>
std::vector<const Declaration*> family_of(const std::array<Section<Struct>, kCount>& types) {
  std::vector<const Declaration*> family(kCount);
  std::ranges::transform(types, family.begin(), [](const Section<Struct>& type) { return &type.declaration; });
  return family;
}

// Reads a checked section as the type that its key `tag` names. `types` are in the order of the member's enum.
template <class Struct, size_t kCount, class Enum>
Struct read_variant(const std::array<Section<Struct>, kCount>& types, const Value& checked, std::string_view tag,
                    Enum Struct::* type) {
  const auto name_of = [](const Section<Struct>& candidate) { return candidate.declaration.name; };
  const size_t index = std::ranges::find(types, checked[tag].text(), name_of) - types.begin();
  Struct section = types.at(index).read(checked);
  section.*type = static_cast<Enum>(index);
  return section;
}

}  // namespace kiln
