#include "render/glass/glass_shadow.h"

#include "shaders/scattering/bsdf.h"

namespace kiln::KILN_ISA {
namespace {

// How much more light reaches a point inside a solid than a straight ray would bring, by paraxial optics. `depth` is
// the point's distance from the face, and `outside` the other end's. A ball's focus is left out.
KILN_INLINE Float lone_face_gain(Float ior, Float curvature, Float depth, Float outside) {
  const Float share_outside = select(outside < kInfinity, outside / max(depth + outside, 1e-30F), 1.0F);
  const Float spreading = ior - (ior - 1.0F) * clamp(curvature * depth, -1.0F, 1.15F);
  return 1.0F / square(mix(1.0F, max(spreading, 0.5F), share_outside));
}

}  // namespace

GlassShadow::GlassShadow(const World& world, Media& media, const Ray& ray, Float length, Int medium, Mask lanes)
    : world_(world), media_(media), ray_(ray), length_(length), medium_(select(lanes, medium, 0)), going_(lanes) {}

Color GlassShadow::follow_straight(Mask any_glass, Mask no_glass, Mask to_point) {
  any_glass_ = any_glass;
  no_glass_ = no_glass;
  follow(Leg::kStraight);
  return arriving(to_point);
}

Mask GlassShadow::find_frosted() {
  follow(Leg::kToFrosted);
  return at_frosted_;
}

Color GlassShadow::follow_bent(const LightSample& light, Mask lanes) {
  const Frame sheet = Frame::around(frosted_normal_);
  Vec3 view = sheet.to_local(-ray_.direction);
  view.z = max(view.z, 1e-3F);
  Vec3 mirrored = sheet.to_local(light.direction);
  mirrored.z = -mirrored.z;

  ray_.direction = light.direction;
  length_ = light.length;
  going_ = lanes & (mirrored.z > 0.0F);
  follow(Leg::kBent);

  // A ray that grazes the glass's edge can miss it when it starts again.
  arrived_ &= alpha_squared_ > 0.0F;
  const Float alpha = min(sqrt(alpha_squared_), 1.0F);
  const Float lobe =
      Microfacets(alpha, alpha, view, Mask::every(false)).reflection(normalize(view + mirrored), mirrored).value;
  return arriving(light.exact) * select(arrived_, lobe / sheet_albedo_, 0.0F);
}

void GlassShadow::follow(Leg leg) {
  const auto kind = leg == Leg::kStraight ? RayCaster::Kind::kToGlass : RayCaster::Kind::kScattered;
  for (int faces = 0; faces < kMostCrossings && any(going_); ++faces) {
    const Ray cast{ray_.origin, select(refracted_, refracted_direction_, ray_.direction)};
    const RayCaster::Result result =
        world_.caster().intersect(cast, going_, kind, leg == Leg::kToFrosted ? Float(kInfinity) : length_);
    if (leg != Leg::kToFrosted) arrived_ |= going_ & !result.found & !refracted_;
    going_ &= result.found & !no_glass_;
    if (!any(going_)) return;

    const SurfaceReader reader(world_.geometry(), result.hit);
    going_ &= has_flag(reader.flags(), Part::kGlass);
    if (!any(going_)) return;
    Surface surface;
    reader.read(surface, cast.origin, cast.direction);
    meet_face(reader, surface, leg);
  }
}

void GlassShadow::meet_face(const SurfaceReader& reader, Surface& surface, Leg leg) {
  const SolidFace face = SolidFace::at(reader, surface);
  const Vec3 past = surface.start(-surface.view);
  // The ray's direction is the one in air, so every face is shaded as if from its outside.
  const Mask front = std::exchange(surface.front, Mask::every(true));
  surface.view = -ray_.direction;
  Lobes lobes;
  for_each_distinct(reader.material(), going_,
                    [&](int index, Mask lanes) { world_.materials()[index]->set_lobes(surface, lanes, lobes); });
  const Float ior = lobes.layers.relative_ior;
  const Mask exits = (ior != 1.0F) & !front;
  const Mask wall = exits & entered_ & is_wall(entry_, face);

  const Mask no_wall = going_ & exits & entered_ & !(wall | refracted_ | any_glass_);
  const Mask lens = ((refracted_ & !wall) | (exits & nested_ & !entered_)) & !any_glass_;
  Mask lanes = going_ & !(no_wall | lens);
  const Float cosine = abs(dot(ray_.direction, face.outward));
  const Float refracted_cosine = sqrt(max(refracted_cosine_squared(cosine, ior), 1e-6F));
  const Float inside = surface.distance * select(exits & !refracted_, cosine / refracted_cosine, 1.0F);
  absorb(inside, lanes);

  const Mask frosted = lanes & lobes.is_frosted() & !any_glass_;
  if (leg == Leg::kBent) {
    entry_alpha_squared_ = select(lanes & !exits, alpha_squared_, entry_alpha_squared_);
    alpha_squared_ += select(frosted, square(lobes.transmission_alpha(cosine)), 0.0F);
  } else {
    at_frosted_ |= frosted;
    frosted_normal_ = select(frosted, lobes.normal, frosted_normal_);
    move_to(surface.start(surface.face_normal), frosted);
    lanes &= !frosted;
  }

  transmittance_ = select(lanes, transmittance_ * Bsdf(lobes, surface.view).straight_through(), transmittance_);
  if (any(lanes & wall)) {
    Lanes<WallShares> shares = world_.wall_albedo().shares(reader.material(), lobes.roughness, cosine);
    // Echoed light crosses the wall at least twice more.
    shares.echoed *= select(is_clear(lobes), average(attenuation(media_.extinction(medium_), 2.0F * inside)), 0.0F);
    pass_wall(shares, lanes & wall, frosted);
  }
  crossed_ |= lanes;
  medium_ = media_.beyond(medium_, reader.material(), front, lanes & has_flag(reader.flags(), Part::kSolid));
  move_to(past, lanes);
  pass_solid_face(face, ior, lanes & (ior != 1.0F) & front, lanes & exits, inside * refracted_cosine);

  refract_at_entry(no_wall);
  going_ = (lanes & (max_component(transmittance_) > 0.0F)) | no_wall;
}

void GlassShadow::pass_wall(const Lanes<WallShares>& shares, Mask lanes, Mask frosted) {
  transmittance_ = transmittance_ * select(lanes, shares.direct + shares.echoed, 1.0F);
  frosted &= lanes;
  frosted_wall_ |= frosted;
  sheet_albedo_ *= select(frosted, shares.sheet_albedo, 1.0F);
  const Float own = alpha_squared_ - entry_alpha_squared_;
  alpha_squared_ = select(frosted, fma(own, square(shares.sheet_alpha), entry_alpha_squared_), alpha_squared_);
}

// `inside` is how deep the ray has just been below this face.
void GlassShadow::pass_solid_face(const SolidFace& face, Float ior, Mask enters, Mask exits, Float inside) {
  const Mask lone_exit = exits & !entered_;
  gain_ *= select(lone_exit, lone_face_gain(ior, face.curvature, travelled_, length_), 1.0F);
  left_solid_ |= lone_exit;
  shortening_ += select(exits & entered_, inside * (1.0F - 1.0F / ior), 0.0F);

  const Mask nests = enters & entered_;
  gain_ *= select(nests, lone_entry_gain(), 1.0F);
  magnified_ *= select(nests, square(entry_ior_), 1.0F);
  nested_ |= nests;

  entered_ = (entered_ & !exits) | enters;
  entry_ = select(enters, face, entry_);
  entry_start_ = select(enters, ray_.origin, entry_start_);
  entry_ior_ = select(enters, ior, entry_ior_);
  entry_length_ = select(enters, length_, entry_length_);
}

// The other lanes go on straight.
void GlassShadow::refract_at_entry(Mask lanes) {
  refracted_ = lanes;
  if (!any(lanes)) return;
  refracted_direction_ = refract(-ray_.direction, entry_.outward, entry_ior_);
  move_to(entry_start_, lanes);
}

// A ray that refraction has moved aside still heads for the same light.
void GlassShadow::move_to(const Vec3& position, Mask lanes) {
  const Vec3 step = position - ray_.origin;
  const Float along = select(lanes, dot(step, ray_.direction), 0.0F);
  if (const Mask turns = lanes & refracted_ & (length_ < kInfinity) & (length_ > along); any(turns)) {
    ray_.direction = select(turns, normalize(fma(ray_.direction, length_, -step)), ray_.direction);
  }
  ray_.origin = select(lanes, position, ray_.origin);
  travelled_ += along;
  length_ = max(length_ - along, 0.0F);
}

void GlassShadow::absorb(Float distance, Mask lanes) {
  lanes &= medium_ != Media::kAir;
  if (!any(lanes)) return;
  transmittance_ = select(lanes, transmittance_ * attenuation(media_.extinction(medium_), distance), transmittance_);
}

// For a light inside the solid that was last entered.
Float GlassShadow::lone_entry_gain() const {
  const Float outside = travelled_ + length_ - entry_length_;
  return select(length_ < kInfinity, lone_face_gain(entry_ior_, entry_.curvature, entry_length_, outside), 1.0F);
}

Color GlassShadow::arriving(Mask to_point) {
  // A solid that holds the sky is an open sheet, which has no inside to absorb or magnify.
  const Mask is_near = length_ < kInfinity;
  absorb(length_, arrived_ & is_near);
  Float gain = gain_ * select(entered_, lone_entry_gain(), 1.0F);
  gain *= select(is_near & !to_point, magnified_ * select(entered_, square(entry_ior_), 1.0F), 1.0F);
  gain = gain / square(1.0F - shortening_ / max(travelled_ + length_, 1e-30F));
  return select(arrived_, transmittance_ * select(any_glass_, 1.0F, gain), Color(0.0F));
}

}  // namespace kiln::KILN_ISA
