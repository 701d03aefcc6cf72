#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/blob.h"
#include "core/value.h"
#include "import/files.h"
#include "import/import_log.h"
#include "import/node_pictures.h"

namespace kiln {

enum class TextureRole : uint8_t;
struct PictureUse;

// The pictures that materials name. A material holds a ticket for each until the job's replacements are made, so
// that only those still in use are decoded, all at once.
class Pictures {
 public:
  using Ticket = std::string;
  // Takes a Bitmap blob and returns another.
  using Conversion = std::function<std::string(std::string bitmap)>;

  explicit Pictures(ImportLog& log, MipmapCache* cache = nullptr) : log_(log), node_pictures_(cache) {}

  // Its name may have a UDIM token.
  Ticket add_file(const std::filesystem::path& file);
  // A file that a model names, and that may be missing. If one nearby stands in for it, store() warns of that.
  Ticket add_companion(const std::filesystem::path& model, std::string_view written);
  // A file inside a model. `origin` names it in messages.
  Ticket add_embedded(std::string origin, std::string file_bytes);
  // `name` stands for the conversion, so that materials that share a picture share the work.
  Ticket add_converted(const Ticket& original, const std::string& name, Conversion convert);
  // Its colours are taken as sRGB whatever its file says, as glTF requires.
  Ticket without_color_metadata(const Ticket& original);

  // Throws one InputError that lists all of these that are missing.
  void expect_present(const std::set<Ticket>& tickets) const;
  // Decodes the pictures of checked materials in parallel, unless an earlier call has; none may be missing. Returns the
  // materials with the names of blobs in place of tickets, and adds those names to `assets`. Throws InputError.
  std::vector<Value> store(std::span<const Value> materials, BlobSink& blobs, std::set<Hash>& assets);
  // The tiles of all the mipmaps that have been stored. They are not among the assets.
  std::vector<Hash> tiles() const { return node_pictures_.tiles(); }

 private:
  struct Source {
    std::string origin;
    std::filesystem::path file;
    Blob embedded;
    std::string missing;  // the path as written, if there is no such file
    Conversion convert;
    bool has_color_metadata = true;
    std::map<UvSquare, Ticket> tiles;  // if its name has a UDIM token
  };
  using Names = std::map<TextureRole, Hash>;
  using NodeRequest = std::pair<Ticket, NodePictures::Request>;

  Ticket add(Source source);
  Ticket add_changed(const Ticket& original, const std::string& name, const std::function<void(Source&)>& change);
  const Source& source_of(const Ticket& ticket) const { return sources_.at(std::stoul(ticket)); }
  Value with_tiles(const Value& texture) const;
  // Fills in the name of the bitmap for each role.
  void store_bitmaps(const Source& source, Names& names, BlobSink& blobs) const;
  Value stored_node(const Value& node, const PictureUse& use, std::set<Hash>& assets) const;

  ImportLog& log_;
  NodePictures node_pictures_;
  std::map<Ticket, Names> stored_bitmaps_;
  std::map<NodeRequest, NodePictures::Stored> stored_for_nodes_;
  std::vector<Source> sources_;
  std::map<std::filesystem::path, Ticket> file_tickets_;
  std::map<std::pair<Ticket, std::string>, Ticket> changed_tickets_;
  // For each file that stands in for a missing one: the models that named that, each with its warning.
  std::map<std::filesystem::path, std::set<std::pair<std::filesystem::path, std::string>>> stand_ins_;
};

// Each takes a Bitmap blob from a model, and returns one in the form that Kiln's materials read.

// Every channel becomes one less the scaled alpha.
std::string glossiness_to_roughness(std::string bitmap, float factor);

// An opacity map is either a picture with alpha or a grey one. The result has it in alpha.
std::string opacity_to_alpha(std::string bitmap);

// Older formats call both heights and normals a bump map. A grey picture becomes a normal map, and any other is one.
std::string bump_to_normals(std::string bitmap);

}  // namespace kiln
