#include "import/pictures.h"

#include <fmt/format.h>
#include <tbb/parallel_for_each.h>

#include <algorithm>
#include <glm/vec4.hpp>

#include "core/bitmap.h"
#include "core/check.h"
#include "core/error.h"
#include "core/suggest.h"
#include "image_io/read_image.h"
#include "import/files.h"
#include "shaders/families.h"

namespace kiln {
namespace {

// A parameter whose name ends in "_map" holds normals, directions or heights, even if it has three channels.
TextureRole role_of(const Parameter& parameter) {
  if (parameter.name.ends_with("_map")) return TextureRole::kSigned;
  return parameter.type == Type::kColorMap ? TextureRole::kColor : TextureRole::kAmount;
}

// Replaces each of a material's textures with change(texture, role).
template <class Change>
Value map_textures(Value material, const Change& change) {
  const std::vector<const Declaration*> types = material_family();
  const Declaration& type = **std::ranges::find(types, material["type"].text(), &Declaration::name);
  for (const Parameter& parameter : type.parameters) {
    if (parameter.count != Count::kOne) continue;
    if (parameter.family != texture_family || !material[parameter.name].is_object()) continue;
    material = material.with(std::string(parameter.name), change(material[parameter.name], role_of(parameter)));
  }
  return material;
}

// Only the declarations know which values name pictures, and checking follows them.
Value map_tickets(const Value& texture, const std::function<Value(const Pictures::Ticket&)>& map) {
  return check_variant(texture_family, texture,
                       {.import_file = [&](const Parameter&, const std::string& ticket) { return map(ticket); }});
}

// What a UDIM texture shows where it has no tile: opaque black, or a flat normal.
std::string blank_tile(TextureRole role) {
  std::string bitmap = Bitmap::allocate({1, 1}, TexelFormat::kRgbaFloat);
  *static_cast<glm::vec4*>(Bitmap::texels_of(bitmap)) =
      role == TextureRole::kSigned ? glm::vec4(0.5F, 0.5F, 1, 1) : glm::vec4(0, 0, 0, 1);
  return bitmap;
}

}  // namespace

Pictures::Ticket Pictures::add_file(const std::filesystem::path& file) {
  if (const auto known = file_tickets_.find(file); known != file_tickets_.end()) return known->second;
  Source source{.origin = shown(file), .file = file};
  if (std::error_code ignored; !exists(file, ignored)) {
    for (const auto& [square, tile] : find_udim_tiles(file)) source.tiles[square] = add_file(tile);
  }
  if (source.tiles.empty()) log_.note(file);
  return file_tickets_[file] = add(std::move(source));
}

Pictures::Ticket Pictures::add_companion(const std::filesystem::path& model, std::string_view written) {
  const std::optional<std::filesystem::path> file = find_companion(model, written);
  if (!file) return add({.origin = shown(model), .missing = in_quotes(written)});
  Ticket ticket = add_file(*file);
  if (!find_file(model.parent_path(), written)) {
    stand_ins_[*file].emplace(model, fmt::format("{} is missing, so {} is used", in_quotes(written), shown(*file)));
  }
  return ticket;
}

Pictures::Ticket Pictures::add_embedded(std::string origin, std::string file_bytes) {
  return add({.origin = std::move(origin), .embedded = std::make_shared<const std::string>(std::move(file_bytes))});
}

Pictures::Ticket Pictures::add_converted(const Ticket& original, const std::string& name, Conversion convert) {
  return add_changed(original, name, [convert = std::move(convert)](Source& source) { source.convert = convert; });
}

Pictures::Ticket Pictures::without_color_metadata(const Ticket& original) {
  return add_changed(original, "without colour metadata", [](Source& source) { source.has_color_metadata = false; });
}

Pictures::Ticket Pictures::add_changed(const Ticket& original, const std::string& name,
                                       const std::function<void(Source&)>& change) {
  const auto [entry, is_new] = changed_tickets_.try_emplace({original, name});
  if (!is_new) return entry->second;
  Source source = source_of(original);
  change(source);
  for (auto& [square, tile] : source.tiles) tile = add_changed(tile, name, change);
  return entry->second = add(std::move(source));
}

Pictures::Ticket Pictures::add(Source source) {
  sources_.push_back(std::move(source));
  return std::to_string(sources_.size() - 1);
}

void Pictures::expect_present(const std::set<Ticket>& tickets) const {
  std::map<std::string, std::set<std::string>> missing_by_model;
  for (const Ticket& ticket : tickets) {
    const Source& source = source_of(ticket);
    if (!source.missing.empty()) missing_by_model[source.origin].insert(source.missing);
  }
  std::vector<std::string> complaints;
  complaints.reserve(missing_by_model.size());
  for (const auto& [model, files] : missing_by_model) {
    complaints.push_back(fmt::format("{}: {} missing: {}", model,
                                     files.size() == 1 ? "a file that it needs is" : "files that it needs are",
                                     fmt::join(files, ", ")));
  }
  if (!complaints.empty()) throw InputError("{}", fmt::join(complaints, "; "));
}

Value Pictures::with_tiles(const Value& texture) const {
  if (!texture.has("file")) return texture;
  std::vector<Value> tiles = texture["tiles"].items();
  for (const Value& tile : tiles) {
    const Source& source = source_of(tile["file"].text());
    if (!source.tiles.empty()) throw InputError("{}: a tile must be one picture", source.origin);
  }
  for (const auto& [square, tile] : source_of(texture["file"].text()).tiles) {
    tiles.push_back(Value::object({{"square", Value::list({square.first, square.second})}, {"file", tile}}));
  }
  return tiles.empty() ? texture : texture.with("tiles", Value::list(tiles));
}

void Pictures::store_bitmaps(const Source& source, Names& names, BlobSink& blobs) const {
  if (const auto found = stand_ins_.find(source.file); found != stand_ins_.end()) {
    for (const auto& [model, warning] : found->second) log_.warn(model, warning);
  }
  if (!source.tiles.empty()) {
    for (auto& [role, name] : names) name = blobs.put(blank_tile(role));
    return;
  }
  const Warn warn = [&](std::string_view warning) {
    log_.warn(source.embedded ? std::filesystem::path(source.origin) : source.file, warning);
  };
  const Blob file_bytes = source.embedded ? source.embedded : std::make_shared<std::string>(read_file(source.file));
  reading(source.origin, [&] {
    DecodedImage picture = decode_file(*file_bytes, warn);
    if (!source.has_color_metadata) picture.color = {};
    const auto put = [&](DecodedImage own, TextureRole role) {
      std::string bitmap = make_texture(std::move(own), role, warn);
      return blobs.put(source.convert ? source.convert(std::move(bitmap)) : std::move(bitmap));
    };
    const auto others = std::ranges::subrange(std::next(names.begin()), names.end());
    const bool shared = others.empty() || suits_every_role(picture);
    for (auto& [role, name] : others) {
      if (!shared) name = put(picture, role);
    }
    const Hash first = names.begin()->second = put(std::move(picture), names.begin()->first);
    for (auto& [role, name] : others) {
      if (shared) name = first;
    }
  });
}

std::vector<Value> Pictures::store(std::span<const Value> materials, BlobSink& blobs, std::set<Hash>& assets) const {
  std::map<Ticket, Names> names;
  std::vector<Value> stored;
  for (const Value& material : materials) {
    stored.push_back(map_textures(material, [&](const Value& texture, TextureRole role) {
      return map_tickets(with_tiles(texture), [&](const Ticket& ticket) {
        names[ticket][role] = {};
        return ticket;
      });
    }));
  }
  tbb::parallel_for_each(names, [&](auto& entry) { store_bitmaps(source_of(entry.first), entry.second, blobs); });
  for (Value& material : stored) {
    material = map_textures(material, [&](const Value& texture, TextureRole role) {
      return map_tickets(texture,
                         [&](const Ticket& ticket) { return assets.insert(names[ticket][role]).first->hex(); });
    });
  }
  return stored;
}

}  // namespace kiln
