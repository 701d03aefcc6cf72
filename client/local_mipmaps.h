#pragma once

#include "client/session.h"
#include "import/node_pictures.h"

namespace kiln {

// Mipmaps in this machine's cache, with a folder of notes that say which file each was made from.
class LocalMipmaps : public MipmapCache {
 public:
  explicit LocalMipmaps(const JobSession& session) : session_(session) {}

  Hash put(std::string content) override;
  Blob find(const Hash& name) override { return session_.blobs.find_here(name); }
  bool contains(const Hash& name) override { return session_.blobs.is_here(name); }
  std::string note(const Hash& key) override;
  void keep_note(const Hash& key, std::string_view note) override;

 private:
  std::filesystem::path path_of(const Hash& key) const;

  const JobSession& session_;
};

}  // namespace kiln
