import {MOUSE, MathUtils, OrthographicCamera, PerspectiveCamera, Raycaster, Scene, Vector2, Vector3, WebGLRenderer} from 'three';
import {OrbitControls} from 'three/addons/controls/OrbitControls.js';
import {Signal} from '../signal.js';
import {clamp} from '../widgets.js';
import {Patch} from './patch.js';

/** @import {Packet, Pair} from '../types.js' */

const FIELD_OF_VIEW = 38;
const HALF_HEIGHT = Math.tan(MathUtils.degToRad(FIELD_OF_VIEW / 2));
const SLOW_FRAME_MS = 150;
const DETAIL_SIDE = 1025;
// A window moves in steps of this many samples, so that nearby views share it.
const DETAIL_STEP = 128;

/** Draws the terrain, in 3D or as a map, and only when something has changed. */
export class Viewport {
  drawn = new Signal();
  /** The camera has come to rest. */
  settled = new Signal();
  isMap = false;
  /** As on a compass. */
  sun = {azimuth: 275, elevation: 28};
  shown = {color: true, water: true, scatter: true, contours: false};
  #uniforms = {
    sun: {value: new Vector3()}, isMap: {value: 0}, extent: {value: 1}, waterShown: {value: 1}, colorShown: {value: 1},
    contourStep: {value: 0}, floorHeight: {value: 0}, heightEnds: {value: [0, 1]}, brush: {value: [0, 0, 0]},
  };
  whole = new Patch(this.#uniforms);
  detail = new Patch(this.#uniforms, this.whole);
  #scene = new Scene().add(this.whole.object, this.detail.object);
  perspective = new PerspectiveCamera(FIELD_OF_VIEW);
  #overhead = new OrthographicCamera();
  #frame = 0;
  #frameTime = 0;
  #rest = 0;
  #framedExtent = '';
  #hasMoved = false;

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.canvas = canvas;
    this.renderer = Object.assign(new WebGLRenderer({canvas, antialias: true, alpha: true}), {sortObjects: false});
    this.#overhead.up.set(0, 0, -1);
    const zooming = {zoomToCursor: true, zoomSpeed: 2};
    this.orbit = Object.assign(new OrbitControls(this.perspective, canvas), zooming, {screenSpacePanning: false, maxPolarAngle: 1.55});
    this.orbit.mouseButtons.MIDDLE = MOUSE.PAN;
    this.pan = Object.assign(new OrbitControls(this.#overhead, canvas), zooming, {enableRotate: false, enabled: false, minZoom: 0.4});
    this.pan.mouseButtons = {LEFT: MOUSE.PAN, MIDDLE: MOUSE.PAN, RIGHT: MOUSE.PAN};
    for (const controls of [this.orbit, this.pan]) {
      controls.addEventListener('change', () => this.redraw());
      controls.addEventListener('end', () => this.#settle());
    }
    new ResizeObserver(() => this.#resize()).observe(canvas);
    canvas.addEventListener('webglcontextrestored', () => this.moveSun(this.sun));
  }

  get camera() {
    return this.isMap ? this.#overhead : this.perspective;
  }

  get extent() {
    return this.whole.heights?.extent ?? [1, 1];
  }

  #resize() {
    const {clientWidth: width, clientHeight: height} = this.canvas;
    if (width * height === 0) return;
    this.renderer.setDrawingBufferSize(width, height, Math.min(devicePixelRatio, 2));
    this.perspective.aspect = width / height;
    const half = 0.54 * Math.max(this.extent[1], this.extent[0] * height / width);
    Object.assign(this.#overhead, {top: half, bottom: -half, left: -half * width / height, right: half * width / height});
    this.#overhead.updateProjectionMatrix();
    this.redraw();
  }

  /** Shows the whole map. */
  frame() {
    const side = Math.max(...this.extent);
    const [low, high] = this.whole.range;
    this.#resize();
    const distance = Math.max(1.35 * side * Math.max(1, 1.7 / this.perspective.aspect), 2.5 * (high - low));
    this.orbit.target.set(0.04 * side, low + 0.1 * (high - low), 0.12 * side);
    this.perspective.position.set(0.27, 0.48, 0.83).multiplyScalar(distance).add(this.orbit.target);
    Object.assign(this.orbit, {minDistance: side / 4000, maxDistance: 4 * distance});
    this.#centreMap(0, 0, 1);
    this.orbit.update();
    this.#hasMoved = false;
    this.settled.send();
  }

  /**
   * @param {number} x
   * @param {number} z
   * @param {number} zoom
   */
  #centreMap(x, z, zoom) {
    const above = 20 * Math.max(...this.extent, ...this.whole.range.map(Math.abs));
    this.pan.target.set(x, 0, z);
    this.#overhead.position.set(x, above, z);
    Object.assign(this.#overhead, {zoom, near: above / 2, far: 2 * above}).updateProjectionMatrix();
    this.pan.update();
  }

  /** @param {boolean} isMap It keeps the place that is being looked at. */
  showMap(isMap) {
    if (isMap === this.isMap) return;
    const [{x, z}, span] = [this.target, this.metresPerPixel * this.canvas.clientHeight];
    this.isMap = this.pan.enabled = this.shown.contours = isMap;
    this.orbit.enabled = !isMap;
    if (this.#hasMoved && isMap) this.#centreMap(x, z, Math.max(2 * this.#overhead.top / span, 1));
    if (this.#hasMoved && !isMap) {
      const offset = this.perspective.position.clone().sub(this.orbit.target).setLength(span / 2 / HALF_HEIGHT);
      this.perspective.position.copy(this.orbit.target.set(x, this.heightAt(x, z), z)).add(offset);
      this.orbit.update();
    }
    this.settled.send();
    this.redraw();
  }

  get target() {
    return (this.isMap ? this.pan : this.orbit).target;
  }

  /** At the place that is being looked at. */
  get metresPerPixel() {
    return 2 * (this.isMap ? this.#overhead.top / this.#overhead.zoom : this.orbit.getDistance() * HALF_HEIGHT) / this.canvas.clientHeight;
  }

  /** The camera turns about the ground in the middle of the picture. Moving the pivot along the view changes nothing seen. */
  #settle() {
    this.#hasMoved = true;
    const {left, top, width, height} = this.canvas.getBoundingClientRect();
    const middle = this.isMap ? undefined : this.pick({clientX: left + width / 2, clientY: top + height / 2});
    if (middle) this.orbit.target.copy(middle);
    this.settled.send();
  }

  /**
   * The samples of the job's own grid around the place that is looked at, once the whole map's look coarse there.
   * @param {Pair} size
   * @param {number} previewSize
   */
  closeArea(size, previewSize) {
    const side = Math.max(...this.extent);
    const pixel = this.metresPerPixel;
    const isClose = side / (previewSize - 1) > 2 * pixel && pixel * this.canvas.clientHeight < 0.5 * side;
    if (!isClose || Math.max(...size) <= previewSize) return undefined;
    const sides = /** @type {Pair} */ (size.map((samples) => Math.min(samples, DETAIL_SIDE)));
    const start = [this.target.x, this.target.z].map((metres, axis) => {
      const first = (metres / this.extent[axis] + 0.5) * (size[axis] - 1) - sides[axis] / 2;
      return clamp(Math.round(first / DETAIL_STEP) * DETAIL_STEP, 0, size[axis] - sides[axis]);
    });
    return {start: /** @type {Pair} */ (start), size: sides};
  }

  /** @param {Packet} packet */
  receive(packet) {
    if (!['ground', 'paint', 'points'].includes(packet.kind)) return;
    this.whole.receive(packet);
    this.whole.object.visible = true;
    if (packet.kind === 'ground' && String(this.extent) !== this.#framedExtent) {
      this.#framedExtent = String(this.extent);
      this.frame();
    }
    this.#redrawAfterRest();
  }

  /** @param {Packet | undefined} packet The window appears once it has its paint. */
  receiveDetail(packet) {
    const {object} = this.detail;
    const wasShown = object.visible;
    if (packet) this.detail.receive(packet);
    if (!packet || packet.kind === 'ground' || packet.kind === 'paint') object.visible = packet?.kind === 'paint';
    if (object.visible !== wasShown || packet?.kind === 'points') this.#redrawAfterRest();
  }

  /**
   * The finest that is shown at a place.
   * @param {number} x
   * @param {number} z
   */
  patchAt(x, z) {
    return this.detail.object.visible && this.detail.heights?.covers(x, z) ? this.detail : this.whole;
  }

  /**
   * @param {number} x
   * @param {number} z
   */
  heightAt(x, z) {
    return this.patchAt(x, z).heights?.at(x, z) ?? 0;
  }

  /**
   * The ground under a pointer.
   * @param {{clientX: number, clientY: number}} pointer
   * @param {boolean} reachesBeyond Whether the ground goes on past the map's edge, as it must for a drag.
   */
  pick({clientX, clientY}, reachesBeyond = false) {
    const {left, top, width, height} = this.canvas.getBoundingClientRect();
    const caster = new Raycaster();
    this.camera.updateMatrixWorld();
    caster.setFromCamera(new Vector2(2 * (clientX - left) / width - 1, 1 - 2 * (clientY - top) / height), this.camera);
    const {ray} = caster;
    const point = ray.origin.clone();
    const isOnMap = () => reachesBeyond || this.whole.heights?.covers(point.x, point.z);
    const isUnder = (/** @type {number} */ distance) => ray.at(distance, point).y < this.heightAt(point.x, point.z) && isOnMap();
    if (this.isMap) return isOnMap() ? point.setY(this.heightAt(point.x, point.z)) : undefined;
    const side = Math.max(...this.extent);
    for (let near = 0, far = side / 1e5; far < ray.origin.length() + 2 * side; near = far, far += side / 1e4 + far / 400) {
      if (!isUnder(far)) continue;
      for (let halving = 0; halving < 12; ++halving) [near, far] = isUnder((near + far) / 2) ? [near, (near + far) / 2] : [(near + far) / 2, far];
      return ray.at(far, point);
    }
    return undefined;
  }

  /**
   * Where a place on the ground is drawn, in the canvas's pixels. Nothing if it is behind the camera.
   * @param {number[]} place
   * @returns {Pair | undefined}
   */
  project([x, z], y = this.heightAt(x, z)) {
    const point = new Vector3(x, y, z).project(this.camera);
    return Math.abs(point.z) <= 1 ? [(point.x + 1) * this.canvas.clientWidth / 2, (1 - point.y) * this.canvas.clientHeight / 2] : undefined;
  }

  /** @param {Viewport['sun']} sun */
  moveSun(sun) {
    this.sun = sun;
    this.whole.isLit = this.detail.isLit = false;
    this.redraw();
  }

  /** @param {number[]} circle Its x, z and radius. A radius of 0 hides it. */
  showBrush(circle) {
    if (circle[2] === 0 && this.#uniforms.brush.value[2] === 0) return;
    this.#uniforms.brush.value = circle;
    this.redraw();
  }

  /** Metres from one contour to the next: 1, 2 or 5 times a power of ten. */
  get contourStep() {
    const [low, high] = this.whole.range;
    const wanted = Math.max(Math.min((high - low) / 20, 2 * this.metresPerPixel), 1e-3);
    const power = 10 ** Math.floor(Math.log10(wanted));
    return power * ([1, 2, 5].find((times) => times * power >= wanted) ?? 10);
  }

  redraw() {
    clearTimeout(this.#rest);
    this.canvas.ariaBusy = 'true';
    if (this.#frame) return;
    this.#frame = requestAnimationFrame(() => {
      const start = performance.now();
      this.#frame = 0;
      this.canvas.ariaBusy = 'false';
      this.#draw();
      requestAnimationFrame(() => this.#frameTime = performance.now() - start);
    });
  }

  /** On a slow GPU, a frame for each packet would hold up the packets behind it. */
  #redrawAfterRest() {
    if (this.#frameTime < SLOW_FRAME_MS) return this.redraw();
    clearTimeout(this.#rest);
    this.canvas.ariaBusy = 'true';
    this.#rest = setTimeout(() => this.redraw(), Math.min(this.#frameTime / 2, 500));
    return undefined;
  }

  #draw() {
    const {whole, detail, perspective, shown} = this;
    const side = Math.max(...this.extent);
    const [low, high] = whole.range;
    const values = {
      isMap: Number(this.isMap), extent: side, waterShown: Number(shown.water), colorShown: Number(shown.color),
      contourStep: shown.contours ? this.contourStep : 0, floorHeight: low - 0.015 * side, heightEnds: [low, Math.max(high, low + 1e-3)],
    };
    for (const [name, value] of Object.entries(values)) whole.uniforms[name].value = value;
    this.#uniforms.sun.value.setFromSphericalCoords(1, MathUtils.degToRad(90 - this.sun.elevation), MathUtils.degToRad(180 - this.sun.azimuth));

    const {x, y, z} = perspective.position;
    const ground = whole.heights?.covers(x, z) ? this.heightAt(x, z) : -Infinity;
    if (y < ground + side / 4000) perspective.position.y = ground + side / 4000;
    perspective.lookAt(this.orbit.target);
    perspective.near = Math.min(this.orbit.getDistance(), perspective.position.y - ground) / 8;
    perspective.far = perspective.position.length() + 3 * (side + high - low);
    perspective.updateProjectionMatrix();

    whole.yieldTo(detail.object.visible ? detail : undefined);
    for (const patch of [whole, detail]) {
      patch.scatters.visible = shown.scatter;
      patch.light(this.renderer);
    }
    this.renderer.render(this.#scene, this.camera);
    this.drawn.send();
  }
}
