// The geometry of tiles, as in core/tiling.h, and their outlines as SVG paths in the unit square.

/** @import {Tiling} from '../types.js' */
/** @typedef {{left: number, top: number, right: number, bottom: number}} Box */

/** @param {Tiling} tiling */
export const columnsOf = ({grid, tile}) => Math.ceil(grid.width / tile.width);

/**
 * The tile's first cell.
 * @param {Tiling} tiling
 * @param {number} index
 */
export function originOf(tiling, index) {
  const columns = columnsOf(tiling);
  return {x: (index % columns) * tiling.tile.width, y: Math.floor(index / columns) * tiling.tile.height};
}

/**
 * @param {Tiling} tiling
 * @param {number} index
 * @returns {Box}
 */
export function boxOf(tiling, index) {
  const {grid, tile} = tiling;
  const {x, y} = originOf(tiling, index);
  return {
    left: x / grid.width,
    top: y / grid.height,
    right: Math.min((x + tile.width) / grid.width, 1),
    bottom: Math.min((y + tile.height) / grid.height, 1),
  };
}

/**
 * @param {Tiling} tiling
 * @param {number} across From 0 to 1.
 * @param {number} down
 */
export function tileAt(tiling, across, down) {
  const step = (/** @type {number} */ part, /** @type {'width' | 'height'} */ side) =>
    Math.floor(Math.min(Math.max(part * tiling.grid[side], 0), tiling.grid[side] - 1) / tiling.tile[side]);
  return step(down, 'height') * columnsOf(tiling) + step(across, 'width');
}

/** @param {Box} box */
export const outline = ({left, top, right, bottom}) => `M${left} ${top}H${right}V${bottom}H${left}z`;

/**
 * Four corners, a little inside the box.
 * @param {Box} box
 */
export function brackets({left, top, right, bottom}) {
  const x = (/** @type {number} */ part) => left + part * (right - left);
  const y = (/** @type {number} */ part) => top + part * (bottom - top);
  const ends = [[0.06, 0.28], [0.94, 0.72]];
  return ends.flatMap(([cornerX, tipX]) =>
    ends.map(([cornerY, tipY]) => `M${x(cornerX)} ${y(tipY)}V${y(cornerY)}H${x(tipX)}`)).join('');
}
