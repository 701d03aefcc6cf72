import {clamp} from '../widgets.js';

/** @import {Pair} from '../types.js' */
/** @import {Field} from './field.js' */
/** @typedef {'raise' | 'lower' | 'smooth' | 'flatten' | 'erase'} Stroke */

export const WHITE = 65535;

/** A grey picture that covers the map, and what a brush does to it. */
export class Painting {
  /** @type {{samples: Float32Array, ground?: Field, level: number}} As the stroke found them. */
  #before;

  /**
   * @param {Pair} size
   * @param {Float32Array} samples From 0 to WHITE. They keep their fractions, so that light strokes add up.
   */
  constructor(size, samples) {
    this.size = size;
    this.samples = samples;
    this.#before = {samples, level: 0};
  }

  /**
   * @param {Field | undefined} ground The heights that the picture is added to, with it. Smoothing and flattening work on those.
   * @param {number} level The height to flatten to.
   */
  beginStroke(ground, level) {
    this.#before = {samples: this.samples.slice(), ground, level};
  }

  /**
   * @param {{stroke: Stroke, place: Pair, radius: number, strength: number}} dab
   * @param {{extent: Pair, range: Pair, isMask: boolean}} meaning `range` is the values of black and white.
   */
  dab({stroke, place, radius, strength}, {extent, range, isMask}) {
    const {samples, size: [width, height]} = this;
    const {samples: before, ground, level} = this.#before;
    const cell = [extent[0] / (width - 1), extent[1] / (height - 1)];
    const unit = (range[1] - range[0]) / WHITE;
    const [middleX, middleY] = place.map((metres, axis) => (metres + extent[axis] / 2) / cell[axis]);
    const [reachX, reachY] = cell.map((metres) => Math.max(radius / metres, 1));
    const step = Math.max(Math.round(reachX / 8), 1);
    // A stroke at full strength fills a mask, or raises a slope that is about as steep at any size of brush.
    const lift = isMask ? 0.8 * WHITE : 0.12 * radius / unit;
    /** @type {(x: number, y: number) => number} */
    const valueAt = (x, y) => {
      const at = y * width + x;
      if (!ground) return range[0] + samples[at] * unit;
      return ground.at(x * cell[0] - extent[0] / 2, y * cell[1] - extent[1] / 2) + (samples[at] - before[at]) * unit;
    };
    /** @type {Record<Stroke, (x: number, y: number) => number>} */
    const changes = {
      raise: () => lift,
      lower: () => -lift,
      smooth: (x, y) => ((valueAt(Math.max(x - step, 0), y) + valueAt(Math.min(x + step, width - 1), y) +
        valueAt(x, Math.max(y - step, 0)) + valueAt(x, Math.min(y + step, height - 1))) / 4 - valueAt(x, y)) / unit,
      flatten: (x, y) => (level - valueAt(x, y)) / unit,
      erase: (x, y) => (isMask ? -lift : clamp(Math.round(-range[0] / unit), 0, WHITE) - samples[y * width + x]),
    };
    const changeAt = changes[stroke];
    for (let y = Math.max(Math.ceil(middleY - reachY), 0); y <= Math.min(middleY + reachY, height - 1); ++y) {
      for (let x = Math.max(Math.ceil(middleX - reachX), 0); x <= Math.min(middleX + reachX, width - 1); ++x) {
        const inside = 1 - ((x - middleX) / reachX) ** 2 - ((y - middleY) / reachY) ** 2;
        if (inside > 0) samples[y * width + x] = clamp(samples[y * width + x] + strength * inside * inside * changeAt(x, y), 0, WHITE);
      }
    }
  }

  encode() {
    const rounded = new Uint16Array(this.samples.length);
    for (let at = 0; at < rounded.length; ++at) rounded[at] = this.samples[at] + 0.5;
    return new Blob([rounded]);
  }
}
