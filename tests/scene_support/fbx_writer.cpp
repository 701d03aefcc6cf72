#include "tests/scene_support/fbx_writer.h"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "import/fbx/record.h"

namespace kiln {
namespace {

using std::string_literals::operator""s;

constexpr double kTicksPerSecond = 46'186'158'000;

std::string properties_record(const FbxWriter::Properties& properties) {
  std::string text = "Properties70: {\n";
  for (const auto& [name, value] : properties) text += fmt::format("P: \"{}\", \"\", \"\", \"A\", {}\n", name, value);
  return text + "}\n";
}

class BinaryEncoder {
 public:
  BinaryEncoder(uint32_t version, bool big_endian) : version_(version), big_endian_(big_endian) {}

  std::string encode(const fbx::Record& root) const {
    const std::string header = "Kaydara FBX Binary  \0\x1a"s + (big_endian_ ? '\1' : '\0') + bytes(version_);
    return header + list(root, header.size());
  }

 private:
  template <class Number>
  std::string bytes(Number number) const {
    std::string result(reinterpret_cast<const char*>(&number), sizeof number);
    if (big_endian_) std::ranges::reverse(result);
    return result;
  }

  std::string size(uint64_t number) const { return version_ >= 7500 ? bytes(number) : bytes<uint32_t>(number); }

  template <class Number>
  std::string array(char type, const fbx::Record& record) const {
    fbx::Budget budget(0);
    const std::vector<Number> numbers = record.numbers<Number>(budget);
    std::string data;
    for (const Number number : numbers) data += bytes(number);
    const bool packs = numbers.size() > 4;
    if (packs) {
      uLongf length = compressBound(data.size());
      std::string packed(length, '\0');
      compress(reinterpret_cast<Bytef*>(packed.data()), &length, reinterpret_cast<Bytef*>(data.data()), data.size());
      data = packed.substr(0, length);
    }
    return type + bytes<uint32_t>(numbers.size()) + bytes<uint32_t>(packs ? 1 : 0) + bytes<uint32_t>(data.size()) +
           data;
  }

  std::string field(const fbx::Record& record, const fbx::Field& value) const {
    if (const auto* integer = std::get_if<int64_t>(&value)) return 'L' + bytes(*integer);
    if (const auto* real = std::get_if<double>(&value)) return 'D' + bytes(*real);
    if (const auto* written = std::get_if<std::string_view>(&value)) {
      std::string text(*written);
      const size_t colons = text.find("::");
      if (colons != std::string::npos) text = text.substr(colons + 2) + "\0\1"s + text.substr(0, colons);
      return 'S' + bytes<uint32_t>(text.size()) + text;
    }
    // The text form has this one's bits as integers.
    if (record.name == "KeyAttrDataFloat") return array<int32_t>('f', record);
    if (record.name == "KeyTime") return array<int64_t>('l', record);
    return record.name.find("Index") == std::string_view::npos ? array<double>('d', record)
                                                               : array<int32_t>('i', record);
  }

  std::string list(const fbx::Record& parent, size_t offset) const {
    std::string result;
    const size_t head_size = 3 * size(0).size() + 1;
    for (const fbx::Record& record : parent.children) {
      std::string fields;
      for (const fbx::Field& value : record.fields) fields += field(record, value);
      const size_t fields_end = offset + result.size() + head_size + record.name.size() + fields.size();
      const std::string children = record.children.empty() ? "" : list(record, fields_end);
      result += fmt::format("{}{}{}{}{}{}{}", size(fields_end + children.size()), size(record.fields.size()),
                            size(fields.size()), static_cast<char>(record.name.size()), record.name, fields, children);
    }
    return result.append(head_size, '\0');
  }

  uint32_t version_;
  bool big_endian_;
};

}  // namespace

FbxWriter::FbxWriter() { settings({{"UnitScaleFactor", "100"}}).sail({}).triangle("").connect(kTriangle, kSail); }

FbxWriter& FbxWriter::creator(std::string_view program) {
  creator_ = program;
  return *this;
}

FbxWriter& FbxWriter::settings(const Properties& properties) {
  settings_ = properties_record(properties);
  return *this;
}

FbxWriter& FbxWriter::defaults(std::string_view type, const Properties& properties) {
  definitions_ +=
      fmt::format("ObjectType: \"{}\" {{\nPropertyTemplate: \"\" {{\n{}}}\n}}\n", type, properties_record(properties));
  return *this;
}

FbxWriter& FbxWriter::object(int id, std::string_view type, std::string_view name, std::string_view subtype,
                             const Properties& properties, std::string_view body) {
  objects_[id] = fmt::format("{0}: {1}, \"{0}::{2}\", \"{3}\" {{\n{4}{5}\n}}\n", type, id, name, subtype,
                             properties_record(properties), body);
  return *this;
}

FbxWriter& FbxWriter::connect(int from, int to, std::string_view property) {
  connections_ += property.empty() ? fmt::format("C: \"OO\", {}, {}\n", from, to)
                                   : fmt::format("C: \"OP\", {}, {}, \"{}\"\n", from, to, property);
  return *this;
}

FbxWriter& FbxWriter::sail(const Properties& properties) { return object(kSail, "Model", "Sail", "Mesh", properties); }

FbxWriter& FbxWriter::triangle(std::string_view body, const Properties& properties) {
  return object(kTriangle, "Geometry", "", "Mesh", properties,
                fmt::format("{}\n{}{}", body, array("Vertices", {0, 0, 0, 1, 0, 0, 0, 1, 0}),
                            array("PolygonVertexIndex", {0, 1, -3})));
}

FbxWriter& FbxWriter::node(int id, std::string_view name, int parent, const Properties& properties) {
  return object(id, "Model", name, "Null", properties).connect(id, parent);
}

FbxWriter& FbxWriter::take(std::string_view name, const Properties& properties) {
  take_ = next_id_++;
  return object(take_, "AnimationStack", name, "", properties).layer({});
}

FbxWriter& FbxWriter::layer(const Properties& properties) {
  layer_ = add("AnimationLayer", "", take_, "", properties);
  return *this;
}

FbxWriter& FbxWriter::animate(int id, std::string_view property, std::string_view component, const Keys& keys) {
  if (layer_ == 0) take("Take");
  std::vector<double> times;
  std::vector<double> bits;
  std::ranges::transform(keys.seconds, std::back_inserter(times),
                         [](double at) { return std::round(at * kTicksPerSecond); });
  std::ranges::transform(keys.data, std::back_inserter(bits),
                         [](float number) { return std::bit_cast<int32_t>(number); });
  const int curve_node = add("AnimationCurveNode", "", layer_);
  const int curve = next_id_++;
  object(curve, "AnimationCurve", "", "", {},
         array("KeyTime", times) + array("KeyValueFloat", keys.values) + array("KeyAttrFlags", {1.0 * keys.flags}) +
             array("KeyAttrDataFloat", bits) + array("KeyAttrRefCount", {1.0 * times.size()}) + keys.body);
  return connect(curve_node, id, property)
      .connect(curve, curve_node, fmt::format("d|{}", component.empty() ? property : component));
}

int FbxWriter::add(std::string_view type, std::string_view subtype, int parent, std::string_view body,
                   const Properties& properties) {
  const int id = next_id_++;
  object(id, type, "", subtype, properties, body).connect(id, parent);
  return id;
}

int FbxWriter::add_bone(int skin, int node, const std::vector<double>& points, const std::vector<double>& weights) {
  const int cluster = add("Deformer", "Cluster", skin,
                          array("Indexes", points) + array("Weights", weights) +
                              array("Transform", {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1}));
  connect(node, cluster);
  return cluster;
}

std::string FbxWriter::text() const {
  std::string objects;
  for (const auto& [id, object] : objects_) objects += object;
  return fmt::format(
      "; FBX 7.4.0 project file\nFBXHeaderExtension: {{\nFBXVersion: 7400\nCreator: \"{}\"\n}}\nGlobalSettings: "
      "{{\n{}}}\n"
      "Definitions: {{\n{}}}\nObjects: {{\n{}}}\nConnections: {{\n{}}}\n",
      creator_, settings_, definitions_, objects, connections_);
}

std::string FbxWriter::binary(uint32_t version, bool big_endian) const {
  const std::string source = text();
  return BinaryEncoder(version, big_endian).encode(fbx::parse_text(source));
}

std::string FbxWriter::array(std::string_view name, const std::vector<double>& numbers) {
  return fmt::format("{}: *{} {{\na: {}\n}}\n", name, numbers.size(), fmt::join(numbers, ","));
}

std::string FbxWriter::ticks(double seconds) { return std::to_string(std::llround(seconds * kTicksPerSecond)); }

}  // namespace kiln
