/** @import {JobDetail, Part, View} from '../types.js' */
import {button, html, keyedList, setAttribute, setText} from '../dom.js';
import {count, hasEnded} from '../format.js';
import {thumbnail} from './picture.js';
import {bar} from './widgets.js';

/** @typedef {{index: number, view: View, detail: JobDetail}} Frame */

/**
 * @param {Frame} frame
 * @param {(view: number) => void} onChoose
 * @returns {Part<Frame>}
 */
function frameButton({index, view: {frame}}, onChoose) {
  const [picture, progress] = [thumbnail(), bar(`Frame ${frame}`)];
  const choose = button({}, () => onChoose(index),
    picture.element, progress.element, html('span', 'figure', frame));
  return {
    element: html('li', {}, choose),
    update({view: {tiles, finishedTiles, failure}, detail}) {
      setAttribute(choose, 'aria-current', index === detail.view);
      setAttribute(choose, 'data-state', failure ? 'failed' : finishedTiles === tiles ? 'done' : 'running');
      setAttribute(choose, 'aria-label', `Frame ${frame}${failure ? ', failed' : ''}`);
      progress.update(failure ? 1 : finishedTiles / tiles);
      if (finishedTiles > 0) picture.update({job: detail.status.id, view: index, revision: String(finishedTiles)});
    },
  };
}

/**
 * A dozen frames at a time, and a slider over all of them.
 * @param {boolean} isFollowing At first.
 * @param {(view: number | undefined) => void} onChoose Given nothing, the page follows the work.
 * @returns {Part<JobDetail>}
 */
export function frameStrip(isFollowing, onChoose) {
  const choose = (/** @type {number | undefined} */ view) => {
    isFollowing = view === undefined;
    onChoose(view);
  };
  const list = html('ol');
  const show = keyedList(list, (/** @type {Frame} */ {index}) => String(index), (frame) => frameButton(frame, choose));
  const place = html('span', 'soft small figure');
  const slider = html('input', {type: 'range', min: 0, 'aria-label': 'Frame'});
  slider.addEventListener('input', () => choose(slider.valueAsNumber));
  const follow = button('button', () => choose(undefined), 'Follow');
  const element = html('section', {class: 'frames card panel', hidden: ''},
    html('div', 'scrub', html('h2', {}, 'Frames'), slider, place, follow), list);
  return {
    element,
    update(detail) {
      element.hidden = detail.viewCount < 2;
      if (element.hidden) return;
      show(detail.views.map((view, offset) => ({index: detail.firstView + offset, view, detail})));
      setAttribute(slider, 'max', detail.viewCount - 1);
      slider.valueAsNumber = detail.view;
      setText(place, `${count(detail.view + 1)} of ${count(detail.viewCount)}`);
      follow.hidden = hasEnded(detail.status);
      setAttribute(follow, 'aria-disabled', isFollowing);
    },
  };
}
