import {
  BufferAttribute, BufferGeometry, Camera, DataArrayTexture, DataTexture, FloatType, Group, InstancedBufferAttribute,
  InstancedBufferGeometry, LinearFilter, Mesh, PlaneGeometry, RedFormat, ShaderMaterial, WebGLRenderTarget,
} from 'three';
import {rangeOf} from '../widgets.js';
import {Field} from './field.js';
import * as shaders from './shaders.js';
import {standIn} from './stand_ins.js';

/** @import {IUniform, WebGLRenderer} from 'three' */
/** @import {GridWindow, Json, Packet, Pair} from '../types.js' */
/** @typedef {Mesh<BufferGeometry, ShaderMaterial>} Scatter */

const MOST_VERTICES = 1025;
const NOWHERE = [1, 1, -1, -1];
// A ramp that is whole at any value.
const ALWAYS = [-2e9, -1e9];

/** @type {Map<string, BufferGeometry>} */
const grids = new Map();

/**
 * Only the triangles. The shader works out where each vertex is from its number.
 * @param {Pair} vertices
 * @param {boolean} hasSides
 */
function gridOf([width, height], hasSides) {
  const key = String([width, height, hasSides]);
  if (grids.has(key)) return /** @type {BufferGeometry} */ (grids.get(key));
  const skip = Number(!hasSides);
  const corners = new Uint32Array(6 * (width + 1 - 2 * skip) * (height + 1 - 2 * skip));
  for (let y = skip, next = 0; y <= height - skip; ++y) {
    for (let x = skip; x <= width - skip; ++x, next += 6) {
      const above = y * (width + 2) + x;
      corners[next] = above;
      corners[next + 2] = corners[next + 3] = above + 1;
      corners[next + 1] = corners[next + 4] = above + width + 2;
      corners[next + 5] = above + width + 3;
    }
  }
  const grid = new BufferGeometry().setIndex(new BufferAttribute(corners, 1));
  grids.set(key, grid);
  return grid;
}

/**
 * Gives a uniform new floats. It keeps its texture if the size is the same.
 * @param {IUniform} uniform
 * @param {Float32Array} values
 * @param {Pair} size
 * @param {boolean} isArray Whether it is a stack of maps.
 */
function upload(uniform, values, [width, height], isArray) {
  const old = uniform.value?.image;
  if (old?.width === width && old.height === height && old.data.length === values.length) {
    old.data = values;
  } else {
    uniform.value?.dispose();
    uniform.value = isArray ? new DataArrayTexture(values, width, height, values.length / (width * height)) : new DataTexture(values, width, height);
    Object.assign(uniform.value, {format: RedFormat, type: FloatType, minFilter: LinearFilter, magFilter: LinearFilter});
  }
  uniform.value.needsUpdate = true;
}

/** @param {Pair | undefined} ends */
const rampOf = (ends) => (ends ? [ends[0], ends[1] === ends[0] ? ends[0] + 1e-3 : ends[1]] : ALWAYS);

/** The ground over the whole map or over a window of it, with all that lies on it. */
export class Patch {
  object = new Group();
  scatters = new Group();
  /** @type {Field | undefined} */
  heights;
  /** @type {Field | undefined} */
  overlay;
  /** @type {Field | undefined} */
  depths;
  /** @type {Pair} */
  range = [0, 1];
  /** @type {Pair} */
  overlayRange = [0, 1];
  node = '';
  overlayNode = '';
  isCoarse = false;
  isLit = false;
  #light = new WebGLRenderTarget(1, 1, {depthBuffer: false});

  /**
   * @param {Record<string, IUniform>} shared The sun, and the user's choices.
   * @param {Patch} [base] The whole map, if this is a window.
   */
  constructor(shared, base) {
    this.base = base;
    const own = {
      heights: null, depths: null, colors: null, masks: null, overlay: null, light: this.#light.texture,
      heightsPlace: NOWHERE, paintPlace: NOWHERE, bounds: NOWHERE, seams: NOWHERE, hole: NOWHERE, cell: [1, 1], vertices: [2, 2],
      overlayChannels: 0, overlayEnds: [0, 1], colorChannels: 0, layerCount: 0, layerColors: [], layerRamps: [], layerHeights: [],
    };
    /** @type {Record<string, IUniform>} */
    this.uniforms = {...shared, ...Object.fromEntries(Object.entries(own).map(([name, value]) => [name, {value}]))};
    const whole = base?.uniforms ?? this.uniforms;
    Object.assign(this.uniforms, {base: whole.heights, basePlace: whole.heightsPlace, overlayEnds: whole.overlayEnds});
    this.mesh = new Mesh(new BufferGeometry(), this.#material(shaders.GROUND_VERTEX, shaders.GROUND_FRAGMENT));
    this.lighting = new Mesh(new PlaneGeometry(2, 2), this.#material(shaders.LIGHT_VERTEX, shaders.LIGHT_FRAGMENT, {light: {value: null}}));
    this.mesh.frustumCulled = this.lighting.frustumCulled = this.object.visible = false;
    this.object.add(this.mesh, this.scatters);
    upload(this.uniforms.overlay, new Float32Array(1), [1, 1], true);
    this.#paint({layers: [], masks: []});
  }

  /**
   * @param {string} vertexShader
   * @param {string} fragmentShader
   */
  #material(vertexShader, fragmentShader, more = {}) {
    return new ShaderMaterial({vertexShader, fragmentShader, uniforms: {...this.uniforms, ...more}, defines: {DETAIL: Boolean(this.base)}});
  }

  /** @param {Packet} packet */
  receive(packet) {
    if (packet.kind === 'ground') this.#shape(packet);
    if (packet.kind === 'paint') this.#paint(packet);
    if (packet.kind === 'points') this.#scatter(packet);
  }

  /** @param {Packet} packet */
  #shape(packet) {
    const {uniforms, base} = this;
    const fieldOf = (/** @type {Pair} */ span) => new Field(/** @type {GridWindow & Packet} */ (packet), packet.floats(span));
    // Another node's water would hang in the air until its own has come.
    if (this.node !== (packet.node ?? '')) this.#flood({});
    const heights = this.heights = fieldOf(packet.heights);
    Object.assign(this, {node: packet.node ?? '', overlayNode: packet.overlay_node ?? '', isCoarse: packet.coarse, isLit: false, range: rangeOf(heights.values)});
    upload(uniforms.heights, heights.values, heights.size, false);
    const vertices = /** @type {Pair} */ (heights.size.map((side) => Math.min(side, MOST_VERTICES)));
    const bounds = [...heights.first, ...heights.last];
    // A window has no seam where it reaches the map's edge.
    const seams = bounds.map((edge, side) => (Math.abs(edge) > heights.extent[side % 2] / 2 - heights.cell[side % 2] / 2 ? 3 * edge : edge));
    const values = {heightsPlace: heights.toTexture, bounds, seams, cell: heights.cell, vertices};
    for (const [name, value] of Object.entries(values)) uniforms[name].value = value;
    this.mesh.geometry = gridOf(vertices, !base);

    this.overlay = packet.overlay && fieldOf(packet.overlay);
    uniforms.overlayChannels.value = this.overlay?.channels ?? 0;
    if (this.overlay) upload(uniforms.overlay, this.overlay.values, heights.size, true);
    if (this.overlay && !base) {
      const [low, high] = rangeOf(this.overlay.values);
      const isMask = low >= 0 && high <= 1 && (high > 0.05 || high === low);
      uniforms.overlayEnds.value = this.overlayRange = isMask ? [0, 1] : [low, Math.max(high, low + 1e-6)];
    }
    for (const {name} of [...this.scatters.children]) if (base || !packet.scatters.includes(name)) this.#removeScatter(name);
  }

  /** @param {Json} packet */
  #flood(packet) {
    this.depths = packet.depth && new Field(packet, packet.floats(packet.depth));
    upload(this.uniforms.depths, this.depths?.values ?? new Float32Array(1), this.depths?.size ?? [1, 1], false);
  }

  /** @param {Json} packet */
  #paint(packet) {
    const {uniforms} = this;
    const give = (/** @type {string} */ name, /** @type {Pair | undefined} */ span) => (
      upload(uniforms[name], span ? packet.floats(span) : new Float32Array(1), span ? packet.size : [1, 1], true));
    this.#flood(packet);
    give('colors', packet.color);
    // The masks follow each other in the packet.
    give('masks', packet.masks[0] && [packet.masks[0][0], packet.masks[0][1] * packet.masks.length]);
    if (packet.size) uniforms.paintPlace.value = new Field(packet, new Float32Array()).toTexture;
    uniforms.colorChannels.value = packet.color ? packet.color[1] / (packet.size[0] * packet.size[1]) : 0;
    const layers = packet.layers.slice(0, shaders.MOST_LAYERS);
    const table = (/** @type {number} */ width, /** @type {(layer: Json) => number[]} */ rowOf) => {
      const rows = new Float32Array(width * shaders.MOST_LAYERS);
      rows.set(layers.flatMap(rowOf));
      return rows;
    };
    uniforms.layerCount.value = layers.length;
    uniforms.layerColors.value = table(4, (layer) => [...layer.color, layer.mask ?? -1]);
    uniforms.layerRamps.value = table(4, (layer) => [...rampOf(layer.range), ...rampOf(layer.slope)]);
    uniforms.layerHeights.value = table(2, (layer) => rampOf(layer.height));
  }

  /** @param {string} name */
  #removeScatter(name) {
    const mesh = /** @type {Scatter | undefined} */ (this.scatters.getObjectByName(name));
    mesh?.removeFromParent().geometry.dispose();
    return mesh?.material;
  }

  /** @param {Packet} packet */
  #scatter({node, model, tint, share, points, count, floats}) {
    const material = this.#removeScatter(node) ??
      this.#material(shaders.SCATTER_VERTEX, shaders.SCATTER_FRAGMENT, {tint: {}, enlargement: {}, hidden: {value: NOWHERE}});
    // The few that are shown cover as much as all would.
    const wider = Math.min(1 / Math.sqrt(share), 3);
    material.uniforms.enlargement.value = [wider, Math.sqrt(wider)];
    material.uniforms.tint.value = tint;
    const {attributes, index} = standIn(model);
    const geometry = Object.assign(new InstancedBufferGeometry(), {attributes, index, instanceCount: points[1] / 4});
    geometry.setAttribute('point', new InstancedBufferAttribute(floats(points), 4));
    this.scatters.add(Object.assign(new Mesh(geometry, material), {name: node, frustumCulled: false, userData: {count}}));
  }

  /**
   * Leaves an area to a window that shows it better.
   * @param {Patch | undefined} window
   */
  yieldTo(window) {
    // They overlap a little, where the window has faded into the map.
    const margin = (this.heights?.cell[0] ?? 0) / 2;
    const hole = window?.uniforms.seams.value.map((/** @type {number} */ edge, /** @type {number} */ side) => edge + (side < 2 ? margin : -margin));
    this.uniforms.hole.value = hole ?? NOWHERE;
    for (const mesh of /** @type {Scatter[]} */ (this.scatters.children)) {
      mesh.material.uniforms.hidden.value = window?.scatters.getObjectByName(mesh.name) ? window.uniforms.seams.value : NOWHERE;
    }
  }

  /** @param {WebGLRenderer} renderer */
  light(renderer) {
    if (this.isLit || !this.object.visible || !this.heights) return;
    this.isLit = true;
    this.#light.setSize(...this.heights.size);
    renderer.setRenderTarget(this.#light);
    renderer.render(this.lighting, new Camera());
    renderer.setRenderTarget(null);
  }
}
