#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace kiln {

// Makes small FBX files. It starts, in metres, as the node "Sail", which shows the triangle (0, 0, 0), (1, 0, 0),
// (0, 1, 0). Values and bodies are written as in the text form.
class FbxWriter {
 public:
  using Properties = std::vector<std::pair<std::string, std::string>>;

  static constexpr int kSail = 1;
  static constexpr int kTriangle = 2;

  static constexpr int kConstant = 0x2;
  static constexpr int kLinear = 0x4;
  static constexpr int kCubic = 0x8;

  // All its keys have the same flags and data.
  struct Keys {
    std::vector<double> seconds;
    std::vector<double> values;
    int flags = kLinear;
    std::vector<float> data{0, 0, 0, 0};
    std::string body;
  };

  FbxWriter();

  FbxWriter& creator(std::string_view program);
  FbxWriter& settings(const Properties& properties);
  FbxWriter& defaults(std::string_view type, const Properties& properties);
  // Takes the place of an object with the same id.
  FbxWriter& object(int id, std::string_view type, std::string_view name, std::string_view subtype,
                    const Properties& properties = {}, std::string_view body = "");
  FbxWriter& connect(int from, int to, std::string_view property = "");

  FbxWriter& sail(const Properties& properties);
  // Adds to the triangle's record.
  FbxWriter& triangle(std::string_view body, const Properties& properties = {});
  // A node without a mesh.
  FbxWriter& node(int id, std::string_view name, int parent, const Properties& properties = {});
  // Both add a layer, which later curves go in.
  FbxWriter& take(std::string_view name, const Properties& properties = {});
  FbxWriter& layer(const Properties& properties);
  // `component` is "X", "Y" or "Z", or empty for a single number.
  FbxWriter& animate(int id, std::string_view property, std::string_view component, const Keys& keys);
  // Each returns the new object's id.
  int add(std::string_view type, std::string_view subtype, int parent, std::string_view body = "",
          const Properties& properties = {});
  int add_bone(int skin, int node, const std::vector<double>& points, const std::vector<double>& weights);

  std::string text() const;
  // Arrays of more than four numbers are compressed.
  std::string binary(uint32_t version = 7400, bool big_endian = false) const;

  static std::string array(std::string_view name, const std::vector<double>& numbers);
  static std::string ticks(double seconds);

 private:
  std::string creator_ = "FBX SDK";
  std::string settings_;
  std::string definitions_;
  std::map<int, std::string> objects_;
  std::string connections_;
  int next_id_ = 1000;
  int take_ = 0;
  int layer_ = 0;
};

}  // namespace kiln
