#pragma once

#include "render/glass/faces.h"
#include "render/media/media.h"
#include "render/world.h"

namespace kiln::KILN_ISA {

// Follows shadow rays through glass and media, face by face, and works out how much light they bring. faces.h says
// which glass they pass. All that it is given must outlive it.
class GlassShadow {
 public:
  // `length` is the distance to the light.
  GlassShadow(const World& world, Media& media, const Ray& ray, Float length, Int medium, Mask lanes);

  // For rays that nothing but glass blocks. They stop at frosted glass and lenses, but for those that pass `any_glass`;
  // and at all of it where they pass `no_glass`. Returns the share of the light that arrives.
  Color follow_straight(Mask any_glass, Mask no_glass, Mask to_point);

  // For rays that head somewhere near the light. Returns those that meet frosted glass, at position().
  Mask find_frosted();
  // Those rays then bend towards a light. Returns the radiance that arrives, for each unit of its irradiance there.
  Color follow_bent(const LightSample& light, Mask lanes);

  // For rays that start inside a solid. They are aimed so that they head for the light once they have left it.
  struct Refraction {
    Mask lanes;  // that do leave it
    Vec3 direction;
    Float concentration;  // the light's irradiance inside, over that outside
  };
  Refraction aim_out_of_solid();
  Color follow_refracted(Mask lanes, Mask to_point);

  const Vec3& position() const { return ray_.origin; }
  Mask crossed() const { return crossed_; }
  Mask crossed_frosted_wall() const { return frosted_wall_; }
  // Where the light or the lit surface is inside a solid.
  Mask is_lone() const { return left_solid_ | (depth_ > 0); }

 private:
  enum class Leg : uint8_t { kStraight, kRefracted, kToFrosted, kBent };

  void follow(Leg leg);
  void meet_face(const SurfaceReader& reader, Surface& surface, Leg leg);
  Mask pass_frosted(const Surface& surface, const Lobes& lobes, Float cosine, Mask frosted, Mask exits, Leg leg);
  void pass_wall(const Lanes<WallShares>& shares, Mask lanes, Mask frosted);
  void pass_solid_face(const SolidFace& face, Float ior, Mask enters, Mask exits, Float inside);
  void refract_at_entry(Mask lanes);
  void move_to(const Vec3& position, Mask lanes);
  void absorb(const Color& extinction, Float distance, Mask lanes);
  Color arriving(Mask to_point);

  const World& world_;
  Media& media_;
  Ray ray_;  // towards the light, however the glass has refracted it
  Float length_;
  Float travelled_ = 0.0F;
  Int medium_;
  Mask started_inside_ = medium_ != Media::kAir;
  Color transmittance_{1.0F};
  Mask going_;
  Mask arrived_ = Mask::every(false), crossed_ = arrived_;
  Mask any_glass_ = arrived_, no_glass_ = arrived_;

  // The solid that a ray is crossing. If it meets no wall there, it tries again in its refracted direction.
  Int depth_ = 0;
  Mask refracted_ = arrived_, left_solid_ = arrived_;
  SolidFace entry_;
  Vec3 entry_start_{0.0F}, refracted_direction_{0.0F};
  Float entry_ior_ = 1.0F, entry_length_ = 0.0F;
  Float gain_ = 1.0F;        // from the focusing of lone faces
  Float magnified_ = 1.0F;   // how much larger the solids around a light make it look
  Float shortening_ = 0.0F;  // how much nearer thick walls make it look

  // All the frosted faces on the way scatter as one thin sheet would, at the first of them.
  Mask at_frosted_ = arrived_, frosted_wall_ = arrived_;
  Vec3 frosted_normal_{0.0F, 0.0F, 1.0F};
  Float alpha_squared_ = 0.0F, entry_alpha_squared_ = 0.0F;
  Float sheet_albedo_ = 1.0F;
};

}  // namespace kiln::KILN_ISA
