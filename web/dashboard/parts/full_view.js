// A job's own files, over the whole window: a still at its full size, or the video.

/** @import {Query} from '../api.js' */
import {call, reasonFor} from '../api.js';
import {button, html, setText} from '../dom.js';
import {labelOf} from './controls.js';
import {openDialog, tabs} from './widgets.js';

/**
 * @param {string} title
 * @param {HTMLImageElement | HTMLVideoElement} media
 * @param {Element[]} tools
 */
function openStage(title, media, ...tools) {
  const state = html('p', {'aria-live': 'polite'});
  const stage = html('div', {class: 'stage', tabindex: 0}, media);
  const dialog = openDialog('full', title, html('div', 'tools', ...tools), stage, state);
  let loading = new AbortController();
  media.hidden = true;
  media.addEventListener('error', () => setText(state, 'This browser cannot show it. Download it instead.'));
  dialog.addEventListener('close', () => {
    loading.abort();
    URL.revokeObjectURL(media.src);
  });
  /**
   * @param {Query} query
   * @param {string} meanwhile
   */
  async function load(query, meanwhile) {
    loading.abort();
    const {signal} = (loading = new AbortController());
    setText(state, meanwhile);
    try {
      const file = await (await call('download', query, {signal, isSlow: true})).blob();
      URL.revokeObjectURL(media.src);
      media.src = URL.createObjectURL(file);
      media.hidden = false;
      setText(state, '');
    } catch (error) {
      if (signal.aborted) return;
      media.hidden = true;
      setText(state, reasonFor(error));
    }
  }
  return {stage, load};
}

/**
 * @param {string} title
 * @param {string} job
 */
export function playVideo(title, job) {
  const video = html('video', {controls: '', autoplay: '', loop: '', playsinline: ''});
  video.muted = true;
  openStage(title, video).load({job, format: 'mp4'}, 'Encoding the video…');
}

/**
 * @param {string} title
 * @param {Query} frame The job, and its frame if it has several.
 * @param {string[]} passes
 */
export function zoomStill(title, frame, passes) {
  const image = html('img', {alt: 'The picture at full size', draggable: 'false'});
  const show = (/** @type {string} */ layer) => load({...frame, format: 'png', layer}, 'Loading…');
  const layers = tabs('Pass', [['', 'Picture'], ...passes.map((name) => /** @type {[string, string]} */ ([name, labelOf(name)]))], '', show);
  layers.hidden = passes.length === 0;
  const toggle = button('button', () => zoom(0.5, 0.5), 'Actual size');
  const {stage, load} = openStage(title, image, layers, toggle);

  /**
   * Between fitting the window and a pixel for each of the screen's, around this part of the picture.
   * @param {number} across
   * @param {number} down
   */
  function zoom(across, down) {
    const isZoomed = stage.classList.toggle('zoomed');
    image.style.width = isZoomed ? `${image.naturalWidth / devicePixelRatio}px` : '';
    setText(toggle, isZoomed ? 'Fit' : 'Actual size');
    stage.scrollTo(across * stage.scrollWidth - stage.clientWidth / 2, down * stage.scrollHeight - stage.clientHeight / 2);
  }
  let dragged = 0;
  image.addEventListener('pointerdown', () => (dragged = 0));
  image.addEventListener('pointermove', ({buttons, pointerType, movementX, movementY}) => {
    if (buttons !== 1 || pointerType !== 'mouse') return;
    dragged += Math.hypot(movementX, movementY);
    stage.scrollBy(-movementX, -movementY);
  });
  image.addEventListener('click', ({offsetX, offsetY}) => dragged < 5 && zoom(offsetX / image.clientWidth, offsetY / image.clientHeight));
  show('');
}
