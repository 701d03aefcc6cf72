#pragma once

#include <map>
#include <set>

#include "import/fbx/document.h"

namespace kiln::fbx {

// A file's textures, whose pictures may be in it or beside it.
class Textures {
 public:
  explicit Textures(const Document& document);

  // The names of the sets of uvs that they ask for.
  const std::set<std::string_view>& uv_sets() const { return uv_sets_; }

  // An "image" texture, or null if it leads to no picture. One that asks for `second_uv_set` gets a mesh's second uvs.
  // Throws InputError.
  Value read(const Object& texture, std::string_view second_uv_set);

 private:
  const Object* find_picture(const Object& texture) const;
  Pictures::Ticket ticket_of(const Object& texture);

  const Document& document_;
  std::set<std::string_view> uv_sets_;
  // By path, since only the first of several videos of one file holds its bytes.
  std::map<std::string_view, const Object*> embedded_;
  std::map<const Object*, Pictures::Ticket> tickets_;
};

// The nearest "pbr" material, for meshes whose second uvs have that name. Null gives a plain grey. Throws InputError.
ModelMaterial read_material(const Document& document, const Object* material, Textures& textures,
                            std::string_view second_uv_set);

}  // namespace kiln::fbx
