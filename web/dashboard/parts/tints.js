// The overlays: each sorts the finished tiles into groups of one colour, and explains the colours.

/** @import {TileSheet} from '../types.js' */
import {html} from '../dom.js';
import {count, duration} from '../format.js';

/** @typedef {{groups: {color: string, tiles: number[]}[], legend: (Node | string)[]}} Tints */

// Okabe and Ito's colours, which stay apart for colour-blind eyes.
const WORKER_COLORS = ['#56b4e9', '#e69f00', '#009e73', '#cc79a7', '#f0e442', '#0072b2', '#d55e00'];
const GOLDEN_ANGLE = 137.5;
const NAMED_WORKERS = 8;
const HEAT = Array.from({length: 16}, (_, step) => `oklch(${0.32 + 0.041 * step} 0.16 ${280 + 12 * step})`);

/**
 * @param {string} background
 * @param {string} className
 */
function swatch(background, className = '') {
  const element = html('i', className);
  element.style.setProperty('--swatch', background);
  return element;
}

/**
 * @param {TileSheet} sheet
 * @returns {Tints}
 */
export function byWorker(sheet) {
  const groups = sheet.workers.map((name) => ({name, color: '', tiles: /** @type {number[]} */ ([])}));
  sheet.madeBy.forEach((worker, tile) => groups[worker]?.tiles.push(tile));
  groups.sort((one, other) => one.name.localeCompare(other.name));
  groups.forEach((group, index) => (group.color = WORKER_COLORS[index] ?? `oklch(0.72 0.14 ${index * GOLDEN_ANGLE})`));
  const legend = groups.slice(0, NAMED_WORKERS).map(({name, color, tiles}) =>
    html('span', {}, swatch(color), name, html('span', 'soft figure', count(tiles.length))));
  if (groups.length > NAMED_WORKERS) legend.push(html('span', 'soft', `and ${count(groups.length - NAMED_WORKERS)} more`));
  return {groups, legend};
}

/**
 * @param {TileSheet} sheet
 * @returns {Tints}
 */
export function byTime(sheet) {
  const known = sheet.seconds.filter((seconds) => seconds > 0).sort((one, other) => one - other);
  if (known.length === 0) return {groups: [], legend: []};
  const [quickest, slowest] = [known[0], known[known.length - 1]];
  // On a logarithmic scale, one slow tile does not flatten all the others.
  const span = Math.log(slowest / quickest) || 1;
  const groups = HEAT.map((color) => ({color, tiles: /** @type {number[]} */ ([])}));
  sheet.seconds.forEach((seconds, tile) => {
    if (seconds > 0) groups[Math.round((HEAT.length - 1) * Math.log(seconds / quickest) / span)].tiles.push(tile);
  });
  const ramp = swatch(`linear-gradient(to right, ${HEAT.join()})`, 'ramp');
  const median = html('span', 'soft figure', `Median ${duration(known[known.length >> 1])}`);
  return {groups, legend: [html('span', 'figure', duration(quickest), ramp, duration(slowest)), median]};
}
