import {html} from '../../dashboard/dom.js';
import {toSrgb} from '../color.js';
import {COLOR, POINTS} from '../job/graph.js';
import {Signal} from '../signal.js';
import {rangeOf} from '../widgets.js';

/** @import {Session} from '../session.js' */
/** @import {Packet, Pair} from '../types.js' */
/** @typedef {{canvas: HTMLCanvasElement, key: string, values?: Float32Array}} Thumbnail */

// As in editor/preview.cpp.
const LARGEST_MASK = 2;

/** A small picture of each node. The canvases outlive the cards that hold them. */
export class Thumbnails {
  arrived = new Signal();
  /** @type {Map<string, Thumbnail>} */
  #all = new Map();

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
  }

  /** @param {string} name */
  of(name) {
    let thumbnail = this.#all.get(name);
    if (!thumbnail) this.#all.set(name, thumbnail = {canvas: html('canvas', {width: 1, height: 1}), key: ''});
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
      const range = rangeOf(thumbnail.values);
      this.session.ranges.set(node, range);
      const picture = new ImageData(size[0], size[1]);
      const colorAt = this.#painter(node, thumbnail.values, size, range);
      for (let at = 0; at < size[0] * size[1]; ++at) {
        for (let channel = 0; channel < 3; ++channel) picture.data[4 * at + channel] = 255 * colorAt(at, channel);
        picture.data[4 * at + 3] = 255;
      }
      [thumbnail.canvas.width, thumbnail.canvas.height] = size;
      thumbnail.canvas.getContext('2d', {willReadFrequently: true})?.putImageData(picture, 0, 0);
    }
    this.arrived.send();
  }

  /**
   * @param {string} name
   * @param {Float32Array} values
   * @param {Pair} size
   * @param {Pair} range
   * @returns {(at: number, channel: number) => number}
   */
  #painter(name, values, [width, height], [low, high]) {
    const {graph, map} = this.session;
    const area = width * height;
    if (values.length > area) {
      const encode = graph.signal(name) === COLOR ? toSrgb : Number;
      return (at, channel) => encode(values[channel * area + at]);
    }
    if (graph.signal(name) === POINTS) {
      return (at, channel) => 0.1 + [0.4, 0.8, 0.4][channel] * Math.sqrt(values[at] / (high || 1));
    }
    const [black, white] = low >= 0 && high <= 1 ? [0, 1] : [low, Math.max(high, low + 1e-9)];
    const level = (/** @type {number} */ at) => (values[at] - black) / (white - black);
    if (Math.max(-low, high) <= LARGEST_MASK || graph.typeOf(name)?.measures_ground) return level;
    // Gentle ground is steepened, so that its shape can be made out.
    const steepness = Math.max((width - 1) / map.extent[0], 0.12 * width / (white - black));
    return (at, channel) => {
      const east = values[at + Number(at % width < width - 1)] - values[at - Number(at % width > 0)];
      const south = (values[at + width] ?? values[at]) - (values[at - width] ?? values[at]);
      const [x, z] = [east * steepness / 2, south * steepness / 2];
      const light = Math.max(0.55 * (x + z) + 0.63, 0) / Math.sqrt(1 + x * x + z * z);
      return (0.18 + 0.95 * light) * (0.6 + 0.4 * level(at)) * [1, 0.96, 0.88][channel];
    };
  }
}
