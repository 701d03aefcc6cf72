#include "client/local_mipmaps.h"

#include "core/farm_errors.h"
#include "storage/files.h"

namespace kiln {
namespace {

// It comes first in a note's file, and shows both whose note that is and that it is whole.
std::string seal(const Hash& key, std::string_view note) { return Hash::of(key.hex() + std::string(note)).hex(); }

}  // namespace

Hash LocalMipmaps::put(std::string content) {
  if (session_.stop.stop_requested()) throw Interrupted();
  const Hash name = Hash::of(content);
  session_.blobs.save(name, std::make_shared<const std::string>(std::move(content)));
  return name;
}

std::string LocalMipmaps::note(const Hash& key) {
  if (session_.stop.stop_requested()) throw Interrupted();
  const std::string content = read_if_present(path_of(key)).value_or("");
  std::string note = content.substr(std::min(content.size(), 2 * sizeof(Hash)));
  return content.starts_with(seal(key, note)) ? note : "";
}

void LocalMipmaps::keep_note(const Hash& key, std::string_view note) {
  create_private_folder(path_of(key).parent_path(), Durability::kCache);
  write_private_file(path_of(key), seal(key, note) + std::string(note), Durability::kCache);
}

// Keys that start alike share a file, so the folder never needs clearing out.
std::filesystem::path LocalMipmaps::path_of(const Hash& key) const {
  return session_.home.cache / "mipmaps" / key.hex().substr(0, 4);
}

}  // namespace kiln
