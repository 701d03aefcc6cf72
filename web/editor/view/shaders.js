// How the view draws what Kiln has computed. Nothing here changes a height.

export const MOST_LAYERS = 32;

// A patch is the whole map or a window of it in more detail. `base` is always the whole map.
const GROUND = /* glsl */ `
  precision highp sampler2DArray;
  uniform sampler2D heights, base, depths, light;
  uniform vec4 heightsPlace, basePlace, paintPlace, bounds, hole;
  uniform vec2 cell;
  uniform vec3 sun;
  uniform float waterShown, isMap, extent;

  vec2 on(vec4 place, vec2 p) { return p * place.xy + place.zw; }
  // In metres, and negative outside.
  float within(vec4 box, vec2 p) { vec2 d = min(p - box.xy, box.zw - p); return min(d.x, d.y); }
  float ownHeight(vec2 p) { return textureLod(heights, on(heightsPlace, p), 0.0).r; }
  float depthAt(vec2 p) { return waterShown * textureLod(depths, on(paintPlace, p), 0.0).r; }

  #ifdef DETAIL
  uniform vec4 seams;
  // A window fades into the map around it, so that no crack opens.
  float heightAt(vec2 p) {
    float share = smoothstep(0.0, 0.04 * (bounds.z - bounds.x), within(seams, p));
    return mix(textureLod(base, on(basePlace, p), 0.0).r, ownHeight(p), share);
  }
  #else
  float heightAt(vec2 p) { return ownHeight(p); }
  #endif

  vec3 lit(vec3 albedo, vec3 normal, vec2 shade) {
    float low = 1.0 - smoothstep(0.0, 0.5, sun.y);
    vec3 sunlight = mix(vec3(3.0, 2.8, 2.5), vec3(3.3, 2.1, 1.15), low * (1.0 - isMap));
    vec3 skylight = vec3(0.42, 0.55, 0.8) * (0.6 + 0.4 * normal.y) * shade.y;
    return albedo * (sunlight * max(dot(normal, sun), 0.0) * max(shade.x, isMap) + skylight + 0.08);
  }

  vec3 developed(vec3 color, float range) {
    color = mix(color, vec3(0.42, 0.52, 0.68), (1.0 - isMap) * (1.0 - exp(-0.02 * range / extent)));
    return pow(1.0 - exp(-1.15 * color), vec3(1.0 / 2.2));
  }
`;

export const LIGHT_VERTEX = /* glsl */ `
  out vec2 coordinates;
  void main() {
    coordinates = uv;
    gl_Position = vec4(position.xy, 0.0, 1.0);
  }
`;

// The sun's shadow in red and the open sky in green, for each sample. It is drawn again only when either would change.
export const LIGHT_FRAGMENT = /* glsl */ `${GROUND}
  in vec2 coordinates;
  void main() {
    vec2 p = (coordinates - heightsPlace.zw) / heightsPlace.xy;
    float here = heightAt(p), side = max(cell.x, cell.y);
    vec2 towards = normalize(sun.xz + 1e-6);
    float horizon = -1.0, growth = pow(0.1 * extent / side, 1.0 / 24.0), reach = 1.5 * side;
    for (int i = 0; i < 30; ++i, reach = max(reach * growth, reach + side)) {
      vec2 q = p + towards * reach, uv = on(basePlace, q);
      if (min(uv.x, uv.y) < 0.0 || max(uv.x, uv.y) > 1.0) break;
      horizon = max(horizon, (heightAt(q) - here) / reach);
    }
    float hidden = 0.0;
    for (int i = 0; i < 6; ++i) {
      float rise = 0.0;
      for (int j = 0; j < 3; ++j) {
        float angle = 1.0472 * float(i) + 0.35 * float(j), away = side * float(2 << (2 * j));
        rise = max(rise, (heightAt(p + away * vec2(cos(angle), sin(angle))) - here) / away);
      }
      hidden += rise / sqrt(1.0 + rise * rise) / 6.0;
    }
    gl_FragColor = vec4(smoothstep(-0.035, 0.035, asin(sun.y) - atan(horizon)), 1.0 - 1.1 * hidden, 0.0, 1.0);
  }
`;

// The mesh has one more ring of vertices than it needs, which drops to make the sides of the block.
export const GROUND_VERTEX = /* glsl */ `${GROUND}
  uniform ivec2 vertices;
  uniform float floorHeight;
  out vec3 place;
  out float drop;
  void main() {
    ivec2 index = ivec2(gl_VertexID % (vertices.x + 2), gl_VertexID / (vertices.x + 2)) - 1;
    ivec2 inner = clamp(index, ivec2(0), vertices - 1);
    vec2 p = mix(bounds.xy, bounds.zw, vec2(inner) / vec2(vertices - 1));
    drop = index == inner ? 0.0 : 1.0;
    place = vec3(p.x, mix(heightAt(p) + depthAt(p), floorHeight, drop), p.y);
    gl_Position = projectionMatrix * viewMatrix * vec4(place, 1.0);
  }
`;

export const GROUND_FRAGMENT = /* glsl */ `${GROUND}
  uniform sampler2DArray colors, masks, overlay;
  // Each layer has its colour and the number of its mask, and the ends of its mask's, its slope's and its height's ramps.
  uniform vec4 layerColors[${MOST_LAYERS}], layerRamps[${MOST_LAYERS}];
  uniform vec2 layerHeights[${MOST_LAYERS}];
  uniform int layerCount, overlayChannels;
  uniform float colorChannels, colorShown, contourStep;
  uniform vec2 overlayEnds, heightEnds;
  uniform vec3 brush;
  in vec3 place;
  in float drop;

  float random(vec2 p) {
    uvec2 bits = uvec2(ivec2(p)) * uvec2(0x9e3779b1u, 0x85ebca77u);
    uint mixed = bits.x ^ bits.y ^ (bits.x >> 15);
    return float((mixed * 0xc2b2ae3du) >> 8) / 8388608.0 - 1.0;
  }
  float noise(vec2 p) {
    vec2 corner = floor(p), t = smoothstep(0.0, 1.0, p - corner);
    return mix(mix(random(corner), random(corner + vec2(1, 0)), t.x), mix(random(corner + vec2(0, 1)), random(corner + 1.0), t.x), t.y);
  }
  float ramp(vec2 ends, float value) { return clamp((value - ends.x) / (ends.y - ends.x), 0.0, 1.0); }
  // A grey map has one plane, which stands for all three.
  vec3 planes(sampler2DArray maps, vec2 uv) {
    return vec3(textureLod(maps, vec3(uv, 0), 0.0).r, textureLod(maps, vec3(uv, 1), 0.0).r, textureLod(maps, vec3(uv, 2), 0.0).r);
  }

  vec3 albedoAt(vec2 p, float height, vec3 normal, float pixel) {
    vec2 uv = on(paintPlace, p);
    if (colorShown == 0.0 || (layerCount == 0 && colorChannels == 0.0))
      return mix(vec3(0.17, 0.155, 0.135), vec3(0.3, 0.28, 0.255), ramp(heightEnds, height));
    if (colorChannels > 0.0) return planes(colors, uv);
    float fray = 0.5 * noise(p / 130.0) + 0.35 * noise(p / 31.0) * ramp(vec2(31, 8), pixel) + 0.3 * noise(p / 6.0) * ramp(vec2(6, 1.5), pixel);
    float slope = degrees(acos(normal.y));
    vec3 color = layerColors[0].rgb;
    for (int i = 1; i < layerCount; ++i) {
      float weight = ramp(layerRamps[i].zw, slope) * ramp(layerHeights[i], height);
      if (layerColors[i].a >= 0.0) weight *= ramp(layerRamps[i].xy, textureLod(masks, vec3(uv, layerColors[i].a), 0.0).r);
      color = mix(color, layerColors[i].rgb, smoothstep(0.22, 0.78, weight + 1.2 * fray * weight * (1.0 - weight)));
    }
    return color * (1.0 + 0.16 * fray);
  }

  // As wide as a pixel, and gone where lines would crowd.
  float isoline(float value) {
    float width = max(fwidth(value), 1e-9);
    return (1.0 - smoothstep(0.0, width, abs(fract(value + 0.5) - 0.5))) * (1.0 - smoothstep(0.2, 0.5, width)) * step(1e-5, width);
  }

  void main() {
    vec2 p = place.xz;
    float pixel = length(fwidth(p)), height = ownHeight(p), depth = depthAt(p);
    vec3 normal = normalize(vec3((ownHeight(p - vec2(cell.x, 0)) - ownHeight(p + vec2(cell.x, 0))) / cell.x, 2.0,
                                 (ownHeight(p - vec2(0, cell.y)) - ownHeight(p + vec2(0, cell.y))) / cell.y));
    vec2 shade = texture(light, on(heightsPlace, p)).rg;
    vec3 albedo = albedoAt(p, height, normal, pixel);
    vec3 toEye = isMap > 0.0 ? vec3(0, 1, 0) : normalize(cameraPosition - place);

    if (overlayChannels > 0) {
      vec3 laid = planes(overlay, on(heightsPlace, p));
      float level = ramp(overlayEnds, laid.r);
      vec3 grey = mix(albedo, vec3(0.04 + 0.6 * dot(albedo, vec3(0.33))), 0.7);
      albedo = overlayChannels == 3 ? laid : mix(grey, mix(vec3(0.45, 0.04, 0.015), vec3(0.8, 0.25, 0.03), level), 0.9 * level);
      shade.x = max(shade.x, 0.5);
    }
    vec3 color = lit(albedo, normal, shade);

    if (depth > 0.0) {
      vec3 water = mix(albedo * vec3(0.3, 0.62, 0.66), vec3(0.006, 0.035, 0.06), 1.0 - exp(-0.22 * depth - 0.9));
      float mirror = 0.03 + 0.5 * pow(1.0 - max(toEye.y, 0.0), 5.0);
      float glint = pow(max(normalize(toEye + sun).y, 0.0), 300.0) * shade.x * (1.0 - isMap);
      water = mix(lit(water, vec3(0, 1, 0), shade), vec3(0.5, 0.68, 1.0), mirror) + 0.5 * glint;
      color = mix(color, water, smoothstep(0.0, 0.35, depth) * (overlayChannels == 0 ? 1.0 : 0.45));
    }
    float contour = contourStep > 0.0 ? max(0.35 * isoline(height / contourStep), 0.75 * isoline(height / contourStep / 5.0)) : 0.0;
    color = mix(color, vec3(0.03, 0.02, 0.012), contour);
    if (drop > 0.0) color = depth > 0.0 && place.y > height ? vec3(0.015, 0.06, 0.09) : mix(vec3(0.04, 0.03, 0.024), vec3(0.008), drop);

    color = developed(color, distance(cameraPosition, place));
    float fromBrush = distance(p, brush.xy);
    if (brush.z > 0.0) color = mix(color, vec3(1.0), max(1.0 - abs(fromBrush - brush.z) / pixel, 0.08 * step(fromBrush, brush.z)));
    if (drop == 0.0 && within(hole, p) > 0.0) discard;
    gl_FragColor = vec4(color, 1.0);
  }
`;

// Each instance stands on the ground as it is now, so that it follows a change before the new points have come.
export const SCATTER_VERTEX = /* glsl */ `${GROUND}
  uniform vec3 tint;
  uniform vec2 enlargement;
  uniform vec4 hidden;
  in vec4 point;
  in vec3 albedo;
  out vec3 shown;
  void main() {
    float angle = radians(point.w), variety = fract(point.w * 7.31);
    mat3 turn = mat3(cos(angle), 0, -sin(angle), 0, 1, 0, sin(angle), 0, cos(angle));
    vec3 foot = vec3(point.x, heightAt(point.xy), point.y);
    vec3 place = foot + turn * position * point.z * enlargement.xyx;
    vec2 shade = textureLod(light, on(heightsPlace, point.xy), 0.0).rg;
    shown = developed(lit(albedo * tint * (0.75 + 0.5 * variety), turn * normal, shade), distance(cameraPosition, place));
    gl_Position = within(hidden, point.xy) > 0.0 ? vec4(2, 2, 2, 1) : projectionMatrix * viewMatrix * vec4(place, 1.0);
  }
`;

export const SCATTER_FRAGMENT = /* glsl */ `
  in vec3 shown;
  void main() { gl_FragColor = vec4(shown, 1.0); }
`;
