import {svg} from '../../dashboard/dom.js';
import {tidy} from '../job/edits.js';
import {asObject} from '../job/graph.js';
import {Signal} from '../signal.js';
import {clamp, drag, roundTo} from '../widgets.js';

/** @import {Session} from '../session.js' */
/** @import {Declaration, Json, Packet, Pair} from '../types.js' */
/** @import {Viewport} from './viewport.js' */
/** @typedef {(node: Json, place: Pair, event: PointerEvent) => void} Move */

const declared = (/** @type {Declaration | undefined} */ type, /** @type {string} */ name) => type?.parameters.find((each) => each.name === name);
export const takesLine = (/** @type {Declaration | undefined} */ type) => declared(type, 'points')?.unit === 'm';
export const takesCentre = (/** @type {Declaration | undefined} */ type) => declared(type, 'center')?.unit === 'm';
const isOutline = (/** @type {Declaration | undefined} */ type) => /\boutline\b/.test(type?.help ?? '');

/** @param {Json} value */
const pairOf = (value) => /** @type {Pair} */ (Array.isArray(value) ? [Number(value[0]), Number(value.at(-1))] : [Number(value), Number(value)]);

/**
 * @param {Json} node
 * @returns {Pair[][]} The lists themselves, which can be changed.
 */
const linesOf = (node) => (Array.isArray(node.lines) ? node.lines : [node]).map((/** @type {Json} */ line) => line?.points).filter(
  (/** @type {Json} */ points) => Array.isArray(points) && points.every(Array.isArray));

/** The points, centres and sizes of the selected node, drawn over the ground where they can be dragged. */
export class Handles {
  element = svg('svg', 'handles');
  /** `isDrawing` has changed. */
  changed = new Signal();
  /** Whether a click on the ground adds a point, or else places the node. */
  isDrawing = false;
  /** @type {{node: string, stations: Float32Array} | undefined} The course that Kiln gave the line. */
  #course;

  /**
   * @param {Session} session
   * @param {Viewport} viewport
   */
  constructor(session, viewport) {
    this.session = session;
    this.viewport = viewport;
    viewport.drawn.listen(() => this.#draw());
    session.doc.changed.listen(() => {
      this.#course = undefined;
      this.#draw();
    });
    let selected = '';
    session.selected.listen(() => {
      if (selected === (session.current ?? '')) return;
      selected = session.current ?? '';
      const node = session.graph.nodes.get(selected);
      this.draw(takesLine(this.#type) && !node.file && linesOf(node).length === 0);
    });
    this.element.addEventListener('contextmenu', (event) => event.preventDefault());
    this.element.addEventListener('wheel', (event) => viewport.canvas.dispatchEvent(new WheelEvent('wheel', event)), {passive: true});
    viewport.canvas.addEventListener('pointerdown', (press) => {
      if (!this.isDrawing || press.button !== 0) return;
      addEventListener('pointerup', (event) => {
        if (Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY) < 4) this.#click(event);
      }, {once: true});
    });
  }

  get #type() {
    return this.session.graph.typeOf(this.session.current ?? '');
  }

  /** @param {boolean} isDrawing */
  draw(isDrawing) {
    this.isDrawing = isDrawing;
    this.#draw();
    this.changed.send();
  }

  /** @param {Packet} packet */
  receive({kind, node, stations, floats}) {
    if (kind !== 'lines') return;
    this.#course = {node, stations: floats(stations)};
    this.#draw();
  }

  /**
   * As exact as the pointer is, and on the map if it must be.
   * @param {PointerEvent} event
   */
  #placeAt(event) {
    const {viewport} = this;
    const point = viewport.pick(event, true);
    const limits = viewport.extent.map((side) => (takesLine(this.#type) ? Math.floor(side * 50) / 100 : side));
    const rounded = point && [point.x, point.z].map((metres) => roundTo(metres, viewport.metresPerPixel));
    return /** @type {Pair | undefined} */ (rounded?.map((metres, axis) => clamp(metres, -limits[axis], limits[axis])));
  }

  /** @param {(node: Json) => void} change */
  #edit(change, gesture = '') {
    const name = this.session.current;
    if (name !== undefined) this.session.doc.edit((job) => change(job.nodes[name] = asObject(job.nodes[name])), {gesture});
  }

  /** @param {PointerEvent} event */
  #click(event) {
    const place = this.#placeAt(event);
    if (!place) return;
    if (!takesLine(this.#type)) {
      this.#edit((node) => node.center = place);
      this.draw(false);
      return;
    }
    this.#edit((node) => {
      const points = (Array.isArray(node.lines) ? node.lines.at(-1) : node).points ??= [];
      if (String(points.at(-1)) !== String(place)) points.push(place);
    });
  }

  /**
   * @param {number[]} place
   * @param {string} label
   * @param {Move} move
   * @param {{kind?: string, start?: (node: Json) => void, remove?: (node: Json) => void}} more
   */
  #handle(place, label, move, {kind = '', start, remove} = {}) {
    const point = this.viewport.project(place);
    if (!point) return [];
    const handle = svg('circle', {class: kind, cx: point[0], cy: point[1], r: kind === 'middle' ? 4 : 6, 'aria-label': label});
    handle.addEventListener('pointerdown', (press) => {
      if (remove && (press.button === 2 || press.altKey)) this.#edit(remove);
      if (press.button !== 0 || press.altKey) return;
      if (start) this.#edit(start, 'handle');
      drag(press, (event) => {
        const to = this.#placeAt(event);
        if (to) this.#edit((node) => move(node, to, event), 'handle');
      }, () => this.session.doc.endGesture());
    });
    return [handle];
  }

  /**
   * @param {number[][]} places Each x and z, and a height if it is not the ground's.
   * @param {string} kind
   */
  #path(places, kind) {
    let d = '';
    let isBroken = true;
    for (const place of places) {
      const point = this.viewport.project(place, place[2]);
      if (point) d += `${isBroken ? 'M' : 'L'}${point[0].toFixed(1)} ${point[1].toFixed(1)}`;
      isBroken = !point;
    }
    return svg('path', {class: kind, d});
  }

  /**
   * Straight legs, which follow the ground up and down.
   * @param {number[][]} corners
   * @param {string} kind
   */
  #legs(corners, kind) {
    const steps = corners.length > 40 ? 2 : 10;
    return this.#path(corners.flatMap((to, at) => (at === 0 ? [to] : Array.from({length: steps}, (item, step) => (
      to.map((metres, axis) => corners[at - 1][axis] + (metres - corners[at - 1][axis]) * (step + 1) / steps))))), kind);
  }

  #coursePaths() {
    const stations = this.#course && this.#course.node === this.session.current ? this.#course.stations : [];
    /** @type {Map<number, number[][]>} */
    const lines = new Map();
    for (let at = 0; at < stations.length; at += 4 * Math.ceil(stations.length / 16000)) {
      if (!lines.has(stations[at])) lines.set(stations[at], []);
      lines.get(stations[at])?.push([stations[at + 1], stations[at + 3], stations[at + 2]]);
    }
    return [...lines.values()].map((line) => this.#path(line, 'course'));
  }

  /** @param {Json} shown */
  #lineParts(shown) {
    const isClosed = isOutline(this.#type);
    const {extent, metresPerPixel} = this.viewport;
    return linesOf(shown).flatMap((points, line) => {
      const corners = isClosed && points.length > 2 ? [...points, points[0]] : points;
      /** @type {(at: number) => Move} */
      const mover = (at) => (node, to, {shiftKey}) => {
        const all = linesOf(node)[line];
        const moved = all.map((point) => /** @type {Pair} */ (point.map((metres, axis) => roundTo(metres + to[axis] - all[at][axis], 1e-3))));
        if (!shiftKey) all[at] = to;
        else if (moved.every((point) => point.every((metres, axis) => Math.abs(metres) <= extent[axis] / 2))) all.splice(0, all.length, ...moved);
      };
      const middles = corners.slice(1).flatMap((to, at) => {
        const middle = /** @type {Pair} */ (to.map((metres, axis) => roundTo((metres + corners[at][axis]) / 2, metresPerPixel)));
        if (Math.hypot(to[0] - corners[at][0], to[1] - corners[at][1]) < 30 * metresPerPixel) return [];
        return this.#handle(middle, `Add a point after ${at + 1}`, mover(at + 1), {kind: 'middle', start: (node) => linesOf(node)[line].splice(at + 1, 0, middle)});
      });
      return [this.#legs(corners, 'legs'), ...middles, ...points.flatMap((point, at) => this.#handle(
        point, `Point ${at + 1}`, mover(at), {kind: at === 0 && !isClosed ? 'first' : '', remove: (node) => linesOf(node)[line].splice(at, 1)}))];
    });
  }

  /** @param {Json} shown */
  #placedParts(shown) {
    const type = this.#type;
    const {extent, metresPerPixel} = this.viewport;
    const centre = pairOf(shown.center ?? 0);
    const turning = declared(type, 'rotation') ?? declared(type, 'direction');
    const angle = (turning ? Number(shown[turning.name] ?? 0) : 0) * Math.PI / 180;
    const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
    const placeOf = (/** @type {number} */ east, /** @type {number} */ south) => [centre[0] + cos * east - sin * south, centre[1] + sin * east + cos * south];
    const away = (/** @type {Pair} */ [x, z]) => Math.max(roundTo(Math.hypot(x - centre[0], z - centre[1]), metresPerPixel), 1);
    const radius = declared(type, 'radius');
    const scale = pairOf(shown.scale ?? 1);
    const half = radius ? pairOf(shown.radius ?? radius.fallback ?? extent.map((side) => side / 2)) :
      pairOf(shown.size ?? shown.length ?? extent).map((side, axis) => side * scale[axis] / 2);
    if ([...centre, ...half, angle].some(Number.isNaN)) return [];

    const parts = [];
    if (radius || declared(type, 'size')) {
      const ring = Array.from({length: 97}, (item, at) => [Math.cos(at * Math.PI / 48), Math.sin(at * Math.PI / 48)]);
      const edge = shown.shape === 'square' ? ring.map((point) => point.map((part) => part / Math.max(...point.map(Math.abs)))) : ring;
      parts.push(this.#path(edge.map(([x, z]) => placeOf(x * half[0], z * half[1])), 'course'), ...this.#handle(placeOf(half[0], 0), 'Size', (node, to) => {
        const scaled = (/** @type {number} */ part) => tidy(part * away(to) / half[0]);
        if (radius) node.radius = Array.isArray(node.radius) ? [away(to), half[1]] : away(to);
        else node.scale = Array.isArray(shown.scale) ? shown.scale.map(scaled) : scaled(scale[0]);
      }));
    }
    if (radius?.type === 'vector2') parts.push(...this.#handle(placeOf(0, half[1]), 'Length', (node, to) => node.radius = [half[0], away(to)]));
    if (turning) {
      const tip = placeOf(0, -Math.min(half[1], Math.min(...extent) / 3));
      parts.push(this.#legs([centre, tip], 'legs'), ...this.#handle(tip, 'Turn', (node, [x, z]) => {
        node[turning.name] = Math.round(Math.atan2(x - centre[0], centre[1] - z) * 180 / Math.PI);
      }));
    }
    return [...parts, ...this.#handle(centre, 'Centre', (node, to) => node.center = to, {kind: 'first'})];
  }

  /** The other lines show when the pointer is near, and a click selects one. */
  #otherLines() {
    const {graph, current} = this.session;
    const others = [...graph.nodes].filter(([name]) => name !== current && takesLine(graph.typeOf(name)));
    return others.flatMap(([name, node]) => linesOf(node).map((points) => {
      const path = this.#legs(isOutline(graph.typeOf(name)) ? [...points, ...points.slice(0, 1)] : points, 'other');
      path.append(svg('title', {}, document.createTextNode(name)));
      path.addEventListener('pointerdown', () => this.session.select([name]));
      return path;
    }));
  }

  #draw() {
    const node = this.session.graph.nodes.get(this.session.current ?? '');
    if (!this.viewport.whole.heights) return;
    this.element.replaceChildren(...this.#otherLines(), ...this.#coursePaths(),
      ...(takesLine(this.#type) ? this.#lineParts(node) : []), ...(takesCentre(this.#type) ? this.#placedParts(node) : []));
  }
}
