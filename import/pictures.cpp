#include "import/pictures.h"

#include <fmt/format.h>
#include <tbb/parallel_for_each.h>

#include <algorithm>
#include <glm/vec4.hpp>

#include "core/bitmap.h"
#include "core/error.h"
#include "core/suggest.h"
#include "image_io/read_image.h"
#include "import/files.h"
#include "import/picture_uses.h"

namespace kiln {
namespace {

// A shader node says how its picture is to be read. For a texture, that follows from its role.
bool is_node(const Value& texture) { return texture.has("color_space"); }

NodePictures::Request request_of(const Value& node) {
  return {{node["color_space"].text(), node["alpha_mode"].text()}, node["type"] == "image_texture"};
}

Value map_tickets(Value texture, const std::function<Value(const Pictures::Ticket&)>& map) {
  if (texture.has("file")) texture = texture.with("file", map(texture["file"].text()));
  std::vector<Value> tiles = texture["tiles"].items();
  for (Value& tile : tiles) tile = map_tickets(tile, map);
  return tiles.empty() ? texture : texture.with("tiles", Value::list(tiles));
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
  std::vector<Value> tiles = texture["tiles"].items();
  for (const Value& tile : tiles) {
    const Source& source = source_of(tile["file"].text());
    if (!source.tiles.empty()) throw InputError("{}: a tile must be one picture", source.origin);
  }
  if (!texture.has("file")) return texture;
  const Source& source = source_of(texture["file"].text());
  if (source.tiles.empty()) return texture;
  if (texture["type"] == "environment_texture") throw InputError("{}: a panorama must be one picture", source.origin);
  for (const auto& [square, tile] : source.tiles) {
    tiles.push_back(Value::object({{"square", Value::list({square.first, square.second})}, {"file", tile}}));
  }
  // A node has its own colour for the squares that have no tile.
  return (is_node(texture) ? texture.with("file", {}) : texture).with("tiles", Value::list(tiles));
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

// It also fills in the parameters that follow from what the node is used for.
Value Pictures::stored_node(const Value& node, const PictureUse& use, std::set<Hash>& assets) const {
  bool is_opaque = true;
  Value stored = map_tickets(node, [&](const Ticket& ticket) {
    const NodePictures::Stored& picture = stored_for_nodes_.at({ticket, request_of(node)});
    is_opaque &= picture.is_opaque;
    return assets.insert(picture.name).first->hex();
  });
  if (node["type"] != "image_texture") return stored;
  // Its alpha is then a constant, which spares rays the test of a cutout.
  if (is_opaque && node["extension"] != "clip") stored = stored.with("alpha_mode", "none");
  if (!node.has("unpremultiply")) stored = stored.with("unpremultiply", use.uses_alpha);
  if (node.has("mipmap")) return stored;
  constexpr std::array kNames{"always", "bounces", "never"};
  const bool cuts_out = use.uses_alpha && stored["alpha_mode"] != "none";
  return stored.with("mipmap", kNames.at(static_cast<size_t>(cuts_out ? Averaging::kNever : use.averaging)));
}

std::vector<Value> Pictures::store(std::span<const Value> materials, BlobSink& blobs, std::set<Hash>& assets) {
  std::map<Ticket, Names> bitmaps;
  std::map<NodeRequest, NodePictures::Stored> for_nodes;
  std::vector<Value> stored;
  for (const Value& material : materials) {
    stored.push_back(map_pictures(material, [&](const Value& texture, const PictureUse& use) {
      return map_tickets(with_tiles(texture), [&](const Ticket& ticket) {
        if (!is_node(texture)) {
          if (!stored_bitmaps_[ticket].contains(use.role)) bitmaps[ticket][use.role] = {};
        } else if (const NodeRequest request{ticket, request_of(texture)}; !stored_for_nodes_.contains(request)) {
          for_nodes[request] = {};
        }
        return ticket;
      });
    }));
  }
  tbb::parallel_for_each(bitmaps, [&](auto& entry) { store_bitmaps(source_of(entry.first), entry.second, blobs); });
  tbb::parallel_for_each(for_nodes, [&](auto& entry) {
    const std::filesystem::path& file = source_of(entry.first.first).file;
    entry.second = node_pictures_.store(file, entry.first.second, blobs,
                                        [&](std::string_view warning) { log_.warn(file, warning); });
  });
  for (auto& [ticket, names] : bitmaps) stored_bitmaps_[ticket].merge(names);
  stored_for_nodes_.merge(for_nodes);

  for (Value& material : stored) {
    material = map_pictures(material, [&](const Value& texture, const PictureUse& use) {
      if (is_node(texture)) return stored_node(texture, use, assets);
      return map_tickets(
          texture, [&](const Ticket& ticket) { return assets.insert(stored_bitmaps_[ticket][use.role]).first->hex(); });
    });
  }
  return stored;
}

}  // namespace kiln
