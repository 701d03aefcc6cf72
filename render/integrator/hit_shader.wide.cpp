#include "render/integrator/hit_shader.h"

#include "render/integrator/scatterer.h"

namespace kiln::KILN_ISA {

void HitShader::shade(Paths& paths, const Hit& hit) {
  const SurfaceReader reader(world_.geometry(), hit);
  Surface surface;
  reader.read(surface, paths.origin.position, paths.direction);
  const Mask glass = has_flag(reader.flags(), Part::kGlass);
  const Chain* chain = wave_.chain_of(paths, glass);
  const Int medium = chain != nullptr ? chain->medium : Media::kAir;
  if (chain != nullptr && wave_.media.any_absorbs()) {
    const Color extinction = wave_.media.extinction_before(medium, reader, surface.front, chain->has(Chain::kDepth));
    paths.throughput = paths.throughput * attenuation(extinction, surface.distance);
  }

  const Int pixel = paths.id.pixel();
  if (const Mask emits = paths.lanes & has_flag(reader.flags(), Part::kEmits); any(emits)) {
    const Color radiance = paths.throughput * emitted(reader, surface, emits);
    const Mask lit = emits & is_lit(radiance);
    const Float weight = world_.light_sampler().weight_on_triangle(paths.finder(wave_.context.guiding, chain), hit,
                                                                   reader, surface.distance, lit);
    wave_.add_found(lit, paths.id, radiance * weight, wave_.bounce);
  }
  paths.lanes &= glass | !wave_.is_spent(paths.id);
  if (!any(paths.lanes)) return;

  const Sampler sampler = wave_.sampler(paths.id);
  const Receiver receiver{surface.start(surface.face_normal), surface.normal, cell_at(surface, paths.id)};
  lighting_.begin(receiver, sampler, wave_.dimension(kKeyLightDimension));
  for_each_distinct(reader.material(), paths.lanes, [&](int material, Mask lanes) {
    lighting_.begin_material();
    world_.materials()[material]->shade(surface, lanes, lighting_);
    if (wave_.bounce == 0 && wave_.context.guides) add_guides(*world_.materials()[material], surface, pixel, lanes);
  });

  if (const Mask shows = paths.lanes & is_lit(lighting_.shown); any(shows)) {
    wave_.add_found(shows, paths.id, paths.throughput * lighting_.shown, wave_.bounce + 1);
  }
  queue_key_shadows(paths, surface, receiver, medium);
  if (any(lighting_.lobes.lanes)) {
    const ChainStep* step =
        chain != nullptr ? &step_.emplace(*chain, reader, surface, lighting_.lobes, wave_.media) : nullptr;
    Scatterer(wave_, paths, surface, lighting_.lobes, receiver, sampler, step).scatter();
  }
  if (any(lighting_.mirrors)) queue_mirrored(paths, receiver, sampler, medium);
}

void HitShader::add_guides(const Material& material, const Surface& surface, Int pixel, Mask lanes) {
  wave_.albedo.add(pixel, at_most_white(material.base_color(surface)), 0.0F, lanes);
  wave_.normal.add(pixel, material.shading_normal(surface), 0.0F, lanes);
}

Color HitShader::emitted(const SurfaceReader& reader, const Surface& surface, Mask lanes) const {
  Color radiance(0.0F);
  for_each_distinct(reader.material(), lanes, [&](int index, Mask own) {
    const Material& material = *world_.materials()[index];
    const Mask shows = own & (surface.front | Mask::every(material.double_sided()));
    radiance = select(shows, material.emission(surface), radiance);
  });
  return radiance;
}

// Cells are about a tenth of the picture's height across, wherever they are, and there is one for each way that a
// surface can face. Each pixel shifts the grid, so that its edges do not show in the noise.
KILN_INLINE Int HitShader::cell_at(const Surface& surface, PathId id) const {
  const Camera& camera = wave_.context.camera;
  const Float depth = camera.orthographic ? 1.0F : length(surface.position - camera.transform[3]);
  const Uint seed = wave_.pixel_seed(id);
  const Float wanted = depth * (camera.half_height * 0.3F) * fma(to_unit(seed << 24), 0.25F, 1.0F);
  const Uint power_of_two = as<Uint>(wanted) & 0x7f800000U;
  const Float inverse = 1.0F / as<Float>(power_of_two);

  const auto index = [&](Float coordinate, int shift) {
    return as<Uint>(to_int(floor(fma(coordinate, inverse, to_unit(seed << shift) * 0.5F))));
  };

  const Vec3& normal = surface.face_normal;
  const Vec3 size = abs(normal);
  const Mask along_x = size.x > max(size.y, size.z);
  const Mask along_y = size.y > size.z;
  const Uint facing = select(along_x, Uint(2U), select(along_y, Uint(4U), 6U)) +
                      (as<Uint>(select(along_x, normal.x, select(along_y, normal.y, normal.z))) >> 31);
  const Uint key = index(surface.position.x, 0) * 0x8da6b343U + index(surface.position.y, 8) * 0xd8163841U +
                   index(surface.position.z, 16) * 0xcb1ab31fU + power_of_two + facing;
  return as<Int>(mix_bits(key) & (GuidingCache::kCells - 1U));
}

void HitShader::queue_key_shadows(const Paths& paths, const Surface& surface, const Receiver& receiver, Int medium) {
  for (const KeyLighting::ShadowRay& ray : lighting_.shadow_rays()) {
    // A light behind the face is blocked by the face itself.
    const Mask in_front = dot(ray.direction, surface.face_normal) > 0.0F;
    wave_.push_shadow(ray.lanes() & in_front, paths.id, {receiver.position, ray.direction}, ray.length,
                      paths.throughput * ray.weighted_radiance(),
                      select(lighting_.uncovers(), Int(QueuedShadow::kUncovers), QueuedShadow::kNoStep),
                      {0.0F, medium, QueuedShadow::kAnyGlass});
  }
}

void HitShader::queue_mirrored(const Paths& paths, const Receiver& receiver, const Sampler& sampler, Int medium) {
  const Color throughput = paths.throughput * lighting_.mirror_weight;
  Paths next{lighting_.mirrors, receiver, 0.0F, lighting_.mirror_direction, kInfinity, throughput, paths.id};
  const float survival = wave_.bounce == 0 ? kFirstSurvival : GuidingCache::kPlainSurvival;
  const Chain chain = Chain::in_medium(medium);
  wave_.push_survivors(next, &chain, max_component(throughput) * survival, sampler);
}

}  // namespace kiln::KILN_ISA
