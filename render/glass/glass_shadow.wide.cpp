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

Lobes lobes_at(const World& world, const SurfaceReader& reader, Surface& surface, Mask lanes) {
  std::optional<HitPoint> for_graphs;
  if (any(lanes & has_flag(reader.flags(), Part::kUsesGraph))) {
    for_graphs.emplace(world.geometry(), reader, surface, lanes, RayInfo{.kinds = kShadowRay},
                       HitPoint::Surroundings());
  }
  Lobes lobes;
  for_each_distinct(reader.material(), lanes,
                    [&](int index, Mask own) { world.materials()[index]->set_lobes(surface, own, lobes); });
  return lobes;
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

// The face is looked for along the straight line, through whatever is in the way: the refracted ray may clear that.
GlassShadow::Refraction GlassShadow::aim_out_of_solid() {
  Refraction refraction{Mask::every(false), ray_.direction, 1.0F};
  Vec3 origin = ray_.origin;
  Mask searching = going_;
  for (int faces = 0; faces < kMostCrossings && any(searching); ++faces) {
    const Float left = length_ - dot(origin - ray_.origin, ray_.direction);
    const auto result =
        world_.caster().intersect({origin, ray_.direction, ray_.time}, searching, RayCaster::Kind::kScattered, left);
    const SurfaceReader reader(world_.geometry(), result.hit);
    Surface surface;
    reader.read(surface, origin, ray_.direction);
    const Mask glass = result.found & has_flag(reader.flags(), Part::kGlass);
    searching = result.found & !glass;
    origin = surface.start(ray_.direction);
    if (!any(glass & !surface.front)) continue;

    const Float ior = 1.0F / lobes_at(world_, reader, surface, glass).layers.relative_ior;
    const Float cosine = -dot(surface.normal, ray_.direction);
    const Mask leaves = glass & (ior > 1.0F) & (cosine > 0.0F);
    const Vec3 inside = -refract(ray_.direction, -surface.normal, ior);
    refraction = {refraction.lanes | leaves, select(leaves, inside, refraction.direction),
                  select(leaves, cosine / -dot(surface.normal, inside), refraction.concentration)};
  }
  refracted_direction_ = refraction.direction;
  return refraction;
}

Color GlassShadow::follow_refracted(Mask lanes, Mask to_point) {
  going_ = refracted_ = lanes;
  follow(Leg::kRefracted);
  return arriving(to_point);
}

void GlassShadow::follow(Leg leg) {
  for (int faces = 0; faces < kMostCrossings && any(going_); ++faces) {
    auto kind = leg == Leg::kStraight ? RayCaster::Kind::kToGlass : RayCaster::Kind::kScattered;
    if (leg == Leg::kBent && faces == 0) kind = RayCaster::Kind::kToFace;
    const Ray cast{ray_.origin, select(refracted_, refracted_direction_, ray_.direction), ray_.time};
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
  const Lobes lobes = lobes_at(world_, reader, surface, going_);
  const Float ior = lobes.layers.relative_ior;
  const Mask enters = (ior != 1.0F) & front;
  const Mask exits = (ior != 1.0F) & !front;
  const Mask entered = depth_ > 0;
  const Mask wall = exits & entered & is_wall(entry_, face);

  const Mask no_wall = going_ & exits & entered & !(wall | refracted_ | any_glass_);
  const Mask no_layer = enters & entered & ((depth_ >= kMostLayers) | !face.is_same_side(entry_));
  const Mask lens = (no_layer | (refracted_ & !(wall | (exits & !entered)))) & !any_glass_;
  Mask lanes = going_ & !(no_wall | lens);
  const Float cosine = abs(dot(ray_.direction, face.outward));
  const Float refracted_cosine = sqrt(max(refracted_cosine_squared(cosine, ior), 1e-6F));
  const Float inside = surface.distance * select(exits & !refracted_, cosine / refracted_cosine, 1.0F);
  const Color extinction = media_.extinction_before(medium_, reader, front, entered);
  absorb(extinction, inside, lanes);

  const Mask frosted = lanes & lobes.is_frosted() & !any_glass_;
  lanes &= !pass_frosted(surface, lobes, cosine, frosted, exits, leg);
  transmittance_ = select(lanes, transmittance_ * Bsdf(lobes, surface.view).straight_through(), transmittance_);
  if (any(lanes & wall)) {
    Lanes<WallShares> shares = world_.wall_albedo().shares(reader.material(), sqrt(lobes.mean_alpha()), cosine);
    // Echoed light crosses the wall at least twice more.
    shares.echoed *= select(is_clear(lobes), average(attenuation(extinction, 2.0F * inside)), 0.0F);
    pass_wall(shares, lanes & wall, frosted);
  }
  crossed_ |= lanes;
  medium_ = media_.beyond(medium_, reader, front, lanes);
  move_to(past, lanes);
  pass_solid_face(face, ior, lanes & enters, lanes & exits, inside * refracted_cosine);

  refract_at_entry(no_wall);
  going_ = (lanes & (max_component(transmittance_) > 0.0F)) | no_wall;
}

// Returns the rays that stop here.
Mask GlassShadow::pass_frosted(const Surface& surface, const Lobes& lobes, Float cosine, Mask frosted, Mask exits,
                               Leg leg) {
  if (leg != Leg::kBent) {
    at_frosted_ |= frosted;
    frosted_normal_ = select(frosted, lobes.normal, frosted_normal_);
    move_to(surface.start(surface.face_normal), frosted);
    return frosted;
  }
  const Mask again = frosted & !exits & (alpha_squared_ > 0.0F);
  entry_alpha_squared_ = select(exits, entry_alpha_squared_, alpha_squared_);
  alpha_squared_ += select(frosted, square(lobes.transmission_alpha(cosine)), 0.0F);
  return again & !is_same_sheet(surface.distance, travelled_ + surface.distance);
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
  const Mask lone_exit = exits & (depth_ == 0);
  const Mask wall = exits & !lone_exit;
  // Otherwise the face is a stray sheet, or its solid is inside out.
  gain_ *= select(lone_exit & started_inside_, lone_face_gain(ior, face.curvature, travelled_, length_), 1.0F);
  left_solid_ |= lone_exit;
  shortening_ += select(wall, inside * (1.0F - 1.0F / ior), 0.0F);
  magnified_ *= select(enters, square(ior), select(wall, 1.0F / square(ior), 1.0F));

  depth_ += select(enters, Int(1), select(wall, Int(-1), 0));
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

void GlassShadow::absorb(const Color& extinction, Float distance, Mask lanes) {
  if (!media_.any_absorbs()) return;
  transmittance_ = select(lanes, transmittance_ * attenuation(extinction, distance), transmittance_);
}

Color GlassShadow::arriving(Mask to_point) {
  // A solid that holds the sky is an open sheet, which has no inside to absorb or magnify.
  const Mask is_near = length_ < kInfinity;
  absorb(media_.extinction(medium_), length_, arrived_ & is_near);
  const Float outside = travelled_ + length_ - entry_length_;
  const Float to_inside =
      lone_face_gain(entry_ior_, entry_.curvature, entry_length_, outside) * select(to_point, 1.0F, magnified_);
  Float gain = gain_ * select(is_near & (depth_ > 0) & (medium_ != Media::kAir), to_inside, 1.0F);
  gain = gain / square(1.0F - shortening_ / max(travelled_ + length_, 1e-30F));
  return select(arrived_, transmittance_ * select(any_glass_, 1.0F, gain), Color(0.0F));
}

}  // namespace kiln::KILN_ISA
