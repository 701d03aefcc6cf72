/** @import {FailedTile, Part, TileSheet} from '../types.js' */
/** @import {Tints} from './tints.js' */
import {setAttribute, svg} from '../dom.js';
import {duration} from '../format.js';
import {boxOf, brackets, columnsOf, originOf, outline, tileAt} from './tiles.js';

/**
 * @param {TileSheet} sheet
 * @param {number} tile
 */
function describe(sheet, tile) {
  const {x, y} = originOf(sheet.tiling, tile);
  const worker = sheet.workers[sheet.madeBy[tile]];
  const time = sheet.seconds[tile] > 0 ? ` in ${duration(sheet.seconds[tile])}` : '';
  const waiting = sheet.leased.includes(tile) ? 'with a worker' : 'not made yet';
  return `Tile at ${x}, ${y}: ${worker === undefined ? waiting : `made by ${worker}${time}`}`;
}

/**
 * What is drawn over the picture. The pointer or the arrow keys pick a tile.
 * @param {(description: string) => void} onPoint
 * @returns {Part<{sheet?: TileSheet, failed?: FailedTile, groups: Tints['groups']}>}
 */
export function tileLayer(onPoint) {
  const tints = svg('g', 'tints');
  const [leased, failed, pointed] = ['leased', 'failed', 'pointed'].map((name) => svg('path', name));
  const element = svg('svg', {
    viewBox: '0 0 1 1', preserveAspectRatio: 'none', tabindex: 0, role: 'application',
    'aria-label': 'Tiles. The arrow keys move between them.',
  }, tints, leased, failed, pointed);
  /** @type {TileSheet | undefined} */
  let sheet;
  let tile = -1;
  let drawnGroups = '';

  /** @param {number} index */
  function point(index) {
    tile = sheet && index < sheet.madeBy.length ? index : -1;
    setAttribute(pointed, 'd', sheet && tile >= 0 ? outline(boxOf(sheet.tiling, tile)) : '');
    onPoint(sheet && tile >= 0 ? describe(sheet, tile) : '');
  }

  /** @param {PointerEvent} event */
  function follow(event) {
    const {left, top, width, height} = element.getBoundingClientRect();
    if (sheet) point(tileAt(sheet.tiling, (event.clientX - left) / width, (event.clientY - top) / height));
  }

  element.addEventListener('pointermove', follow);
  element.addEventListener('pointerdown', follow);
  element.addEventListener('pointerleave', (event) => event.pointerType === 'mouse' && point(-1));
  element.addEventListener('blur', () => point(-1));
  element.addEventListener('keydown', (event) => {
    if (!sheet) return;
    const columns = columnsOf(sheet.tiling);
    const step = {ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns}[event.key];
    if (step === undefined || event.altKey) return;
    event.preventDefault();
    if (tile < 0) point(0);
    else if (tile + step in sheet.madeBy) point(tile + step);
  });

  return {
    element,
    update(data) {
      sheet = data.sheet;
      const paths = (/** @type {number[]} */ tiles, /** @type {typeof outline} */ shape) =>
        tiles.map((index) => (data.sheet ? shape(boxOf(data.sheet.tiling, index)) : '')).join('');
      setAttribute(leased, 'd', paths(sheet?.leased ?? [], brackets));
      setAttribute(failed, 'd', data.failed ? outline(boxOf(data.failed.tiling, data.failed.index)) : '');
      point(tile);
      if (drawnGroups === JSON.stringify(data.groups)) return;
      drawnGroups = JSON.stringify(data.groups);
      tints.replaceChildren(...data.groups.map(({color, tiles}) => {
        const path = svg('path', {d: paths(tiles, outline)});
        path.style.setProperty('--swatch', color);
        return path;
      }));
    },
  };
}
