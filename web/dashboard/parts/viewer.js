/** @import {JobDetail, Part} from '../types.js' */
import {html, setText} from '../dom.js';
import {capitalized, count, hasEnded} from '../format.js';
import {livePicture} from './picture.js';
import {tileLayer} from './tile_layer.js';
import {boxOf} from './tiles.js';
import {byTime, byWorker} from './tints.js';
import {tabs} from './widgets.js';

/** @type {Record<string, typeof byWorker | undefined>} */
const OVERLAYS = {workers: byWorker, time: byTime};

/**
 * The reason for a failure, on whichever side of its tile has more room. It may lie outside a narrow picture.
 * @returns {Part<JobDetail>}
 */
function callout() {
  const reason = html('p');
  const element = html('div', {class: 'callout', hidden: ''}, html('h2', {}, 'This tile failed'), reason);
  return {
    element,
    update({failedTile, status}) {
      element.hidden = !failedTile;
      if (!failedTile) return;
      setText(reason, capitalized(status.note));
      const {left, top, right, bottom} = boxOf(failedTile.tiling, failedTile.index);
      const isOnLeft = left > 1 - right;
      const beside = `min(50% + ${isOnLeft ? 0.5 - left : right - 0.5} * var(--width), 100% - 300px)`;
      const [fromTop, fromBottom] = top < 0.5 ? [`${100 * top}%`, 'auto'] : ['auto', `${100 * (1 - bottom)}%`];
      element.style.inset = [fromTop, isOnLeft ? beside : 'auto', fromBottom, isOnLeft ? 'auto' : beside].join(' ');
    },
  };
}

/** @param {JobDetail} detail */
function whyBlank({status, views, view, firstView}) {
  if (views[view - firstView].finishedTiles > 0) return 'These tiles have left the store, to make room.';
  return hasEnded(status) ? 'No tile of this picture was made.' : 'Waiting for the first tile';
}

/** @param {JobDetail} detail */
function usualCaption({tiles, toneMapReplaced, views, view, firstView, failedTile}) {
  const {failure} = views[view - firstView];
  if (failure && !failedTile) return `This frame failed: ${failure}`;
  if (toneMapReplaced) return 'Shown with the standard tone map, since the job’s own is in a file on your machine.';
  return tiles?.madeBy.length ? 'Point at a tile to see who made it, and how long it took.' : '';
}

/**
 * A job's picture, filling in.
 * @param {Element} extraTools
 * @returns {Part<JobDetail>}
 */
export function viewer(extraTools) {
  /** @type {JobDetail} */
  let latest;
  let overlay = '';
  let isBlank = false;
  let hasFailed = false;
  const blank = html('p', {class: 'blank', 'aria-live': 'polite'});
  const picture = livePicture('picture', (outcome) => {
    [isBlank, hasFailed] = [outcome === 'empty', outcome === 'failed'];
    draw();
  });
  const [legend, readout] = [html('div', 'legend'), html('span', {'aria-live': 'polite'})];
  const layer = tileLayer((description) => {
    setText(readout, description);
    legend.hidden = description !== '';
  });
  const failure = callout();
  const tally = html('span', 'soft small figure tally');
  const frame = html('div', 'picture', blank, picture.element, layer.element);
  const easel = html('div', 'easel', frame, failure.element);
  const choices = tabs('Overlay', [['', 'Picture'], ['workers', 'Workers'], ['time', 'Time']], overlay, (chosen) => {
    overlay = chosen;
    draw();
  });

  function draw() {
    const {tiles, size, failedTile} = latest;
    const tints = tiles && OVERLAYS[overlay]?.(tiles);
    if (size) easel.style.setProperty('--aspect', String(size.width / size.height));
    layer.update({sheet: tiles, failed: failedTile, groups: tints?.groups ?? []});
    const caption = tints ? 'Nothing is known of these tiles yet.' : usualCaption(latest);
    const entries = html('div', {}, ...(tints?.legend.length ? tints.legend : [html('span', 'soft', caption)]));
    if (entries.textContent !== legend.textContent) legend.replaceChildren(...entries.childNodes);
    const made = tiles?.madeBy.filter((worker) => worker >= 0).length ?? 0;
    setText(tally, tiles?.madeBy.length ? `${count(made)} of ${count(tiles.madeBy.length)} tiles` : '');
    setText(blank, hasFailed ? 'This picture could not be loaded. Trying again…' : isBlank && !failedTile ? whyBlank(latest) : '');
    failure.update(latest);
  }

  return {
    element: html('section', {class: 'viewer panel', 'aria-label': 'Picture'},
      html('div', 'tools', choices, tally, extraTools), easel, html('div', 'caption', legend, readout)),
    update(detail) {
      if (latest?.views[latest.view - latest.firstView].finishedTiles === 0) isBlank = false;
      latest = detail;
      const {status, view, views, firstView} = detail;
      const {finishedTiles} = views[view - firstView];
      isBlank ||= finishedTiles === 0;
      picture.update({job: status.id, view, revision: `${status.starts} ${hasEnded(status)} ${finishedTiles}`});
      draw();
    },
  };
}
