import {html} from '../../dashboard/dom.js';
import {toSrgb} from '../color.js';
import {COLOR, POINTS} from '../job/graph.js';
import {Signal} from '../signal.js';
import {rangeOf} from '../widgets.js';

/** @import {Session} from '../session.js' */
/** @import {Packet, Pair} from '../types.js' */
/** @typedef {{image: HTMLImageElement, key: string, values?: Float32Array}} Thumbnail */

// As in editor/preview.cpp.
const LARGEST_MASK = 2;
// Of numbers, and of points.
const TINTS = [[1, 0.97, 0.92], [0.55, 1, 0.55]];

/** A small picture of each node. They are images, since a browser would composite each canvas apart. */
export class Thumbnails {
  arrived = new Signal();
  /** @type {Map<string, Thumbnail>} */
  #all = new Map();
  /** @type {Map<string, Pair>} With their sizes. */
  #undrawn = new Map();
  #isDrawing = false;

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
  }

  /** @param {string} name */
  of(name) {
    let thumbnail = this.#all.get(name);
    if (!thumbnail) this.#all.set(name, thumbnail = {image: html('img', {alt: '', draggable: 'false'}), key: ''});
    return thumbnail;
  }

  keys() {
    const {nodes} = this.session.graph;
    for (const name of this.#all.keys()) if (!nodes.has(name)) this.#all.delete(name);
    return Object.fromEntries([...this.#all].map(([name, {key}]) => [name, key]));
  }

  /** @param {Packet} packet */
  receive({nodes, size, floats}) {
    for (const {node, key, values} of nodes) {
      const thumbnail = Object.assign(this.of(node), {key, values: floats(values).slice()});
      this.session.ranges.set(node, rangeOf(thumbnail.values));
      this.#undrawn.set(node, size);
    }
    this.arrived.send();
    this.#drawSoon();
  }

  /** One at a time, so that the next change need not wait for them all. */
  #drawSoon() {
    if (this.#isDrawing || this.#undrawn.size === 0) return;
    this.#isDrawing = true;
    setTimeout(() => {
      const [[name, size]] = this.#undrawn;
      this.#undrawn.delete(name);
      const {image, values} = this.of(name);
      if (values) {
        const canvas = new OffscreenCanvas(...size);
        canvas.getContext('2d', {willReadFrequently: true})?.putImageData(this.#paint(name, values, size), 0, 0);
        canvas.convertToBlob().then((picture) => {
          URL.revokeObjectURL(image.src);
          image.src = URL.createObjectURL(picture);
        });
      }
      this.#isDrawing = false;
      this.#drawSoon();
    });
  }

  /**
   * @param {string} name
   * @param {Float32Array} values
   * @param {Pair} size
   */
  #paint(name, values, [width, height]) {
    const {graph} = this.session;
    const picture = new ImageData(width, height);
    const area = width * height;
    const planes = values.length > area ? values.map(graph.signal(name) === COLOR ? toSrgb : Number) : this.#greys(name, values, width);
    const tint = values.length > area ? [1, 1, 1] : TINTS[Number(graph.signal(name) === POINTS)];
    picture.data.fill(255);
    for (let channel = 0; channel < 3; ++channel) {
      const first = planes.length > area ? channel * area : 0;
      for (let at = 0; at < area; ++at) picture.data[4 * at + channel] = 255 * tint[channel] * planes[first + at];
    }
    return picture;
  }

  /**
   * A mask as it is, points by their density, and heights in relief.
   * @param {string} name
   * @param {Float32Array} values
   * @param {number} width
   */
  #greys(name, values, width) {
    const {graph, map} = this.session;
    const [low, high] = rangeOf(values);
    if (graph.signal(name) === POINTS) return values.map((count) => 0.1 + 0.8 * Math.sqrt(count / (high || 1)));
    const [black, white] = low >= 0 && high <= 1 ? [0, 1] : [low, Math.max(high, low + 1e-9)];
    const levels = values.map((value) => (value - black) / (white - black));
    if (Math.max(-low, high) <= LARGEST_MASK || graph.typeOf(name)?.measures_ground) return levels;
    // Gentle ground is steepened, so that its shape can be made out.
    const steepness = Math.max((white - black) * (width - 1) / map.extent[0], 0.12 * width) / 2;
    return levels.map((level, at) => {
      const east = steepness * (levels[at % width < width - 1 ? at + 1 : at] - levels[at % width > 0 ? at - 1 : at]);
      const south = steepness * (levels[at + width < levels.length ? at + width : at] - levels[at >= width ? at - width : at]);
      const light = Math.max(0.55 * (east + south) + 0.63, 0) / Math.sqrt(1 + east * east + south * south);
      return (0.18 + 0.95 * light) * (0.6 + 0.4 * level);
    });
  }
}
