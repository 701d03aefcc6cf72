#include "picture/terrain/model_glb.h"

#include <glm/gtc/color_space.hpp>

#include "core/bitmap.h"
#include "core/read_file.h"
#include "picture/formats/png_writer.h"
#include "picture/terrain/glb_file.h"
#include "picture/terrain/write_in_order.h"
#include "scene/bounds.h"
#include "scene/scene_blob.h"

namespace kiln {
namespace {

// glTF uses OpenGL's numbers.
constexpr int kUnsignedInteger = 5125;
constexpr int kFloat = 5126;
constexpr int kVertices = 34962;
constexpr int kIndices = 34963;

constexpr const char* kInstancing = "EXT_mesh_gpu_instancing";
constexpr const char* kTextureTransform = "KHR_texture_transform";

template <class Item>
std::string copy_of(const std::vector<Item>& items) {
  return {reinterpret_cast<const char*>(items.data()), items.size() * sizeof(Item)};
}

Value accessor_of(int view, int component, size_t count, int components, const Value& rest = Value::object()) {
  return rest.with("bufferView", view)
      .with("componentType", component)
      .with("count", static_cast<int64_t>(count))
      .with("type", components == 1 ? "SCALAR" : fmt::format("VEC{}", components));
}

int wrap_code(const Value& wrap) {
  if (wrap == "clamp") return 33071;
  return wrap == "mirror" ? 33648 : 10497;
}

// From 0 to 1, and sRGB unless it is data.
glm::vec4 texel_at(const Bitmap& bitmap, glm::vec2 uv, bool is_color) {
  const glm::ivec2 at(uv * glm::vec2(bitmap.size().width, bitmap.size().height));
  const size_t index = static_cast<size_t>(at.y) * bitmap.size().width + at.x;
  if (bitmap.format() == TexelFormat::kRgba8)
    return glm::vec4(static_cast<const glm::u8vec4*>(bitmap.texels())[index]) / 255.0F;
  if (bitmap.format() == TexelFormat::kRgba16)
    return glm::vec4(static_cast<const glm::u16vec4*>(bitmap.texels())[index]) / 65535.0F;
  const glm::vec4 linear = glm::clamp(static_cast<const glm::vec4*>(bitmap.texels())[index], 0.0F, 1.0F);
  return is_color ? glm::convertLinearToSRGB(linear) : linear;
}

// glTF has the alpha in the picture of the colours. Either may be a constant, and a normal map has no alpha at all.
std::string png_of(const Value& colors, const Value& alpha, BlobSource& blobs, const std::filesystem::path& scratch) {
  const auto bitmap_of = [&](const Value& map) {
    return map.has("file") ? std::optional(Bitmap(blobs.get(Hash::from_hex(map["file"].text())))) : std::nullopt;
  };
  const std::optional<Bitmap> rgb = bitmap_of(colors);
  const std::optional<Bitmap> opacity = bitmap_of(alpha);
  constexpr std::array kChannels{"red", "green", "blue", "alpha"};
  const auto channel = static_cast<int>(
      std::ranges::find(kChannels, alpha["channel"], [](const char* name) { return Value(name); }) - kChannels.begin());
  const Size size = (rgb ? rgb : opacity)->size();
  std::vector<uint8_t> bytes;
  bytes.reserve(size.area() * 4);
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      const glm::vec2 uv = (glm::vec2(x, y) + 0.5F) / glm::vec2(size.width, size.height);
      glm::vec4 texel = rgb ? texel_at(*rgb, uv, !alpha.is_null()) : glm::vec4(1);
      texel.a = opacity ? texel_at(*opacity, uv, false)[channel] : 1;
      for (int each = 0; each < 4; ++each) bytes.push_back(static_cast<uint8_t>(std::lround(texel[each] * 255)));
    }
  }
  PngWriter png(scratch, size, {.channels = 4});
  png.write(bytes);
  png.commit();
  std::string file = read_file(scratch);
  std::filesystem::remove(scratch);
  return file;
}

glm::vec3 factor_of(const Value& map) {
  if (map.is_null()) return glm::vec3(1);
  return glm::clamp((map.is_object() ? map["factor"] : map).vec3(), 0.0F, 1.0F);
}

}  // namespace

int ModelGlb::add(const std::string& list, const Value& item) {
  lists_[list].push_back(item);
  return static_cast<int>(lists_[list].size()) - 1;
}

int ModelGlb::add_view(size_t bytes, std::function<void(AtomicFile&)> write, int target) {
  const size_t padding = -bytes % 4;
  writers_.push_back(std::move(write));
  writers_.emplace_back([=](AtomicFile& file) { file.append(std::string(padding, '\0')); });
  const auto offset = static_cast<int64_t>(std::exchange(bytes_, bytes_ + bytes + padding));
  return add("bufferViews",
             Value::object({{"buffer", 0}, {"byteOffset", offset}, {"byteLength", static_cast<int64_t>(bytes)}})
                 .with("target", target > 0 ? target : Value()));
}

template <class Vector>
int ModelGlb::add_attribute(const std::vector<Vector>& values, const Value& accessor) {
  constexpr bool kAreIndices = std::is_same_v<Vector, glm::uvec3>;
  const int view = add_view(
      values.size() * sizeof(Vector), [bytes = copy_of(values)](AtomicFile& file) { file.append(bytes); },
      kAreIndices ? kIndices : kVertices);
  return add("accessors", kAreIndices ? accessor_of(view, kUnsignedInteger, 3 * values.size(), 1)
                                      : accessor_of(view, kFloat, values.size(), Vector::length(), accessor));
}

template <class Vector>
int ModelGlb::add_instance_attribute(std::span<const ScatterPoint> points, Vector (*value_of)(const ScatterPoint&)) {
  const int view = add_view(points.size() * sizeof(Vector), [=](AtomicFile& file) {
    constexpr size_t kPiece = 1 << 16;
    write_in_order(file, static_cast<int>((points.size() + kPiece - 1) / kPiece), [&](int piece, std::string& bytes) {
      const auto own = points.subspan(piece * kPiece).first(std::min(kPiece, points.size() - piece * kPiece));
      std::vector<Vector> values(own.size());
      std::ranges::transform(own, values.begin(), value_of);
      bytes = copy_of(values);
    });
  });
  return add("accessors", accessor_of(view, kFloat, points.size(), Vector::length()));
}

Value ModelGlb::texture(const Value& colors, const Value& alpha) {
  const Value& map = colors.has("file") ? colors : alpha;
  if (!map.has("file") || !map["file"].is_text()) return {};
  const auto [image, is_new] = images_.try_emplace(colors["file"].dump() + alpha.dump());
  if (is_new) {
    // The file's own name is free until it is written.
    const std::string png = png_of(colors, alpha, blobs_, path_);
    const int view = add_view(png.size(), [png](AtomicFile& file) { file.append(png); });
    image->second = add("images", Value::object({{"bufferView", view}, {"mimeType", "image/png"}}));
  }
  const int sampler =
      add("samplers", Value::object({{"wrapS", wrap_code(map["wrap_u"])}, {"wrapT", wrap_code(map["wrap_v"])}}));
  const int index = add("textures", Value::object({{"source", image->second}, {"sampler", sampler}}));
  Value info = Value::object({{"index", index}, {"texCoord", map["uv_set"]}});
  const double rotation = glm::radians(map["rotation"].precise_number());
  if (map["scale"].vec2() == glm::vec2(1) && map["offset"].vec2() == glm::vec2(0) && rotation == 0) return info;
  extensions_.insert(kTextureTransform);
  const Value transform = Value::object({{"scale", map["scale"]}, {"offset", map["offset"]}, {"rotation", rotation}});
  return info.with("extensions", Value::object({{kTextureTransform, transform}}));
}

int ModelGlb::add_material(const Value& material) {
  const bool is_opaque = material["alpha_mode"] == "opaque" || material["alpha"] == 1;
  const Value alpha = is_opaque ? Value(1) : material["alpha"];
  const glm::vec3 color = factor_of(material["color"]);
  const auto constant = [&](std::string_view key, double fallback) {
    return material[key].is_number() ? material[key] : fallback;
  };
  const Value surface =
      Value::object({{"baseColorFactor", Value::list({color.r, color.g, color.b, factor_of(alpha).x})},
                     {"metallicFactor", constant("metallic", 0)},
                     {"roughnessFactor", constant("roughness", 0.8)}})
          .with("baseColorTexture", texture(material["color"], alpha));
  Value written = Value::object({{"pbrMetallicRoughness", surface}, {"doubleSided", material["double_sided"]}})
                      .with("normalTexture", texture(material["normal_map"], {}));
  if (!is_opaque) written = written.with("alphaMode", material["alpha_mode"] == "mask" ? "MASK" : "BLEND");
  if (written["alphaMode"] == "MASK") written = written.with("alphaCutoff", material["alpha_cutoff"]);
  return add("materials", written);
}

Value ModelGlb::primitive(const ModelPart& part) {
  const Mesh mesh = decode_mesh(*blobs_.get(part.mesh));
  const Bounds bounds = Bounds::of(mesh.positions);
  const Value box = Value::object({{"min", glm::vec3(bounds.low)}, {"max", glm::vec3(bounds.high)}});
  Value attributes = Value::object({{"POSITION", add_attribute(mesh.positions, box)}});
  const auto add_if_any = [&](const char* name, const auto& values) {
    if (!values.empty()) attributes = attributes.with(name, add_attribute(values));
  };
  add_if_any("NORMAL", mesh.normals);
  add_if_any("TEXCOORD_0", mesh.uvs);
  add_if_any("TEXCOORD_1", mesh.second_uvs);
  add_if_any("COLOR_0", mesh.colors);
  return Value::object({{"attributes", attributes},
                        {"indices", add_attribute(mesh.triangles)},
                        {"material", add_material(part.material)}});
}

void ModelGlb::add_model(const std::string& name, std::span<const ModelPart> parts) {
  std::vector<Value> primitives;
  for (const ModelPart& part : parts) primitives.push_back(primitive(part));
  const int mesh = add("meshes", Value::object({{"name", name}, {"primitives", Value::list(primitives)}}));
  add("nodes", Value::object({{"name", name}, {"mesh", mesh}}));
}

void ModelGlb::add_instances(const std::string& name, std::span<const ModelPart> parts,
                             std::span<const ScatterPoint> points) {
  if (points.empty()) return;
  add_model(name, parts);
  const auto translation = +[](const ScatterPoint& point) { return point.position; };
  const auto rotation = +[](const ScatterPoint& point) {
    const glm::quat turn = point.rotation();
    return glm::vec4(turn.x, turn.y, turn.z, turn.w);
  };
  const auto scale = +[](const ScatterPoint& point) { return glm::vec3(point.scale); };
  const Value attributes = Value::object({{"TRANSLATION", add_instance_attribute(points, translation)},
                                          {"ROTATION", add_instance_attribute(points, rotation)},
                                          {"SCALE", add_instance_attribute(points, scale)}});
  extensions_.insert(kInstancing);
  Value& node = lists_["nodes"].back();
  node = node.with("extensions", Value::object({{kInstancing, Value::object({{"attributes", attributes}})}}));
}

void ModelGlb::write(bool turned) {
  // The file's length is stored in 32 bits.
  constexpr size_t kMostBytes = 4'000'000'000;
  if (bytes_ > kMostBytes) throw InputError("{}: too many points for a .glb; use a .csv", path_.filename().string());
  std::vector<Value> children;
  for (int index = 0; index < std::ssize(lists_["nodes"]); ++index) children.emplace_back(index);
  const int root = add("nodes", Value::object({{"name", "scatter"}})
                                    .with("children", children.empty() ? Value() : Value::list(children))
                                    .with("rotation", turned ? Value::list({0, 1, 0, 0}) : Value()));
  add("scenes", Value::object({{"nodes", Value::list({root})}}));
  // A buffer cannot be empty.
  if (bytes_ == 0) add_view(4, [](AtomicFile& file) { file.append(bytes_of(0)); });
  add("buffers", Value::object({{"byteLength", static_cast<int64_t>(bytes_)}}));
  for (const std::string& extension : extensions_) add("extensionsUsed", extension);
  // A reader that ignored the instances would show one model, at the origin.
  if (extensions_.contains(kInstancing)) add("extensionsRequired", kInstancing);
  Value document = Value::parse(R"({"asset": {"version": "2.0", "generator": "Kiln"}, "scene": 0})");
  for (const auto& [name, items] : lists_) document = document.with(name, Value::list(items));

  AtomicFile file(path_);
  begin_glb(file, document, bytes_);
  for (const auto& writer : writers_) writer(file);
  file.commit();
}

}  // namespace kiln
