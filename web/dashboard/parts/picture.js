/** @import {Part} from '../types.js' */
import {call} from '../api.js';
import {html} from '../dom.js';
import {icon} from './icons.js';

/** @typedef {{job: string, view: number, revision: string}} Wanted The revision changes when there is more to see. */

// Each kind is fetched one at a time, which leaves the browser's few connections free for everything else.
const queues = {picture: Promise.resolve(), thumbnail: Promise.resolve()};

/**
 * An image that is replaced only once its successor has been decoded, so that it never flickers.
 * @param {keyof typeof queues} kind
 * @param {(outcome: 'shown' | 'empty' | 'failed') => void} onLoad
 * @returns {Part<Wanted>}
 */
export function livePicture(kind, onLoad = () => {}) {
  const element = html('img', {alt: kind === 'picture' ? 'The job’s picture so far' : '', hidden: ''});
  /** @type {Wanted} */
  let wanted;
  let shown = '';
  let isQueued = false;
  let held = {view: -1, bytes: 0};

  async function load() {
    const asked = wanted;
    const response = await call(kind, {job: asked.job, view: asked.view, have: held.view === asked.view ? held.bytes : 0});
    const isBehind = response.headers.has('Kiln-Behind');
    const jpeg = await response.blob();
    if (isBehind && jpeg.size === 0) return;
    if (jpeg.size > 0) {
      const address = URL.createObjectURL(jpeg);
      element.src = address;
      await element.decode().finally(() => URL.revokeObjectURL(address));
    }
    element.hidden = jpeg.size === 0;
    held = {view: asked.view, bytes: jpeg.size};
    element.classList.toggle('outdated', held.view !== wanted.view);
    shown = isBehind ? '' : JSON.stringify(asked);
    onLoad(jpeg.size > 0 ? 'shown' : 'empty');
  }

  /** The next update tries again. Until then, another frame must not pass for this one. */
  function fail() {
    shown = '';
    if (held.view === wanted.view && element.naturalWidth > 0) return;
    element.hidden = true;
    held = {view: -1, bytes: 0};
    onLoad('failed');
  }

  /** @param {Wanted} latest */
  function update(latest) {
    wanted = latest;
    element.classList.toggle('outdated', held.view !== wanted.view);
    if (isQueued || shown === JSON.stringify(wanted)) return;
    isQueued = true;
    queues[kind] = queues[kind].then(async () => {
      const {view} = wanted;
      if (element.isConnected) await load().catch(fail);
      isQueued = false;
      if (wanted.view !== view) update(wanted);
    });
  }

  return {element, update};
}

/** @returns {Part<Wanted>} */
export function thumbnail() {
  const picture = livePicture('thumbnail');
  return {element: html('span', 'thumbnail', icon('picture'), picture.element), update: picture.update};
}
