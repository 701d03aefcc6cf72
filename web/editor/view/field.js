import {clamp} from '../widgets.js';

/** @import {GridWindow, Pair} from '../types.js' */

/** Values over a window of the map. Places are metres east and south of the map's middle. */
export class Field {
  /**
   * @param {GridWindow} window
   * @param {Float32Array} values Each channel's rows, one after another.
   */
  constructor({grid, start, size, extent}, values) {
    this.values = values;
    this.size = size;
    this.extent = extent;
    this.channels = values.length / (size[0] * size[1]);
    this.cell = /** @type {Pair} */ (extent.map((metres, axis) => metres / (grid[axis] - 1)));
    /** The place of the first sample, and of the last. */
    this.first = /** @type {Pair} */ (start.map((sample, axis) => sample * this.cell[axis] - extent[axis] / 2));
    this.last = /** @type {Pair} */ (this.first.map((place, axis) => place + (size[axis] - 1) * this.cell[axis]));
  }

  /**
   * @param {number} x
   * @param {number} z
   */
  covers(x, z) {
    return x >= this.first[0] && x <= this.last[0] && z >= this.first[1] && z <= this.last[1];
  }

  /**
   * The place of the nearest sample.
   * @param {Pair} place
   */
  snap(place) {
    return place.map((metres, axis) => (
      this.first[axis] + this.cell[axis] * clamp(Math.round((metres - this.first[axis]) / this.cell[axis]), 0, this.size[axis] - 1)));
  }

  /**
   * The first channel between the samples, bilinearly.
   * @param {number} x
   * @param {number} z
   */
  at(x, z) {
    const {values, size: [width, height]} = this;
    const across = clamp((x - this.first[0]) / this.cell[0], 0, width - 1);
    const down = clamp((z - this.first[1]) / this.cell[1], 0, height - 1);
    const column = Math.min(Math.floor(across), width - 2);
    const row = Math.min(Math.floor(down), height - 2);
    const at = row * width + column;
    const north = values[at] + (values[at + 1] - values[at]) * (across - column);
    const south = values[at + width] + (values[at + width + 1] - values[at + width]) * (across - column);
    return north + (south - north) * (down - row);
  }

  /** The scale and offset that turn a place into a texture's coordinates. */
  get toTexture() {
    const scale = this.cell.map((metres, axis) => 1 / (metres * this.size[axis]));
    return [...scale, ...scale.map((each, axis) => 0.5 / this.size[axis] - this.first[axis] * each)];
  }
}
