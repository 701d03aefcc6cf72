// What can be taken away from a job, and made of it.

/** @import {JobDetail, JobRequest, Results} from '../types.js' */
import {linkTo, read, reasonFor, send} from '../api.js';
import {button, html, setText} from '../dom.js';
import {count, nameOf, stateOf} from '../format.js';
import {notify} from '../live.js';
import {hasFiles} from '../person.js';
import {playVideo, zoomStill} from './full_view.js';
import {icon} from './icons.js';
import {actionButton} from './widgets.js';

// It halves the noise.
const MORE_SAMPLES = 4;
const MOST_SAMPLES = 1 << 20;

/**
 * @param {string} label
 * @param {() => import('../api.js').Query} query
 */
function downloadButton(label, query) {
  return actionButton('button', async () => {
    try {
      const asked = {...query(), save: ''};
      // A download that fails shows no reason.
      await read('download', {...asked, check: ''});
      // Chromium would not trust a self-signed certificate for a link with the attribute "download".
      location.assign(await linkTo('download', asked));
    } catch (error) {
      notify(reasonFor(error));
    }
  }, icon('download'), label);
}

/**
 * @param {string} job
 * @param {Results} offer
 */
function moreSamplesButton(job, {own, request, name}) {
  const samples = Math.min(MORE_SAMPLES * (own?.samples ?? 0), MOST_SAMPLES);
  const {order, form} = request ?? /** @type {JobRequest} */ ({order: {earlier_job: Number(job), name}});
  const element = actionButton({class: 'button', title: `A new job with ${count(samples)} samples`}, async () => {
    try {
      notify('Submitting…');
      const more = {order: {...order, set: [...order.set ?? [], `samples=${samples}`]}, form: form && {...form, samples: String(samples)}};
      const {id} = await (await send('submit', more)).json();
      notify(`Job ${id} is queued, with ${count(samples)} samples.`);
      if (element.isConnected) location.hash = `#/jobs/${id}`;
    } catch (error) {
      notify(reasonFor(error));
    }
  }, icon('add'), 'More samples');
  element.hidden = !own;
  return element;
}

/**
 * @param {string} job
 * @param {Results} offer
 * @param {() => JobDetail} latest
 */
function offered(job, offer, latest) {
  const isAnimation = latest().viewCount > 1;
  const frame = () => latest().views[latest().view - latest().firstView];
  const still = () => ({job, frames: isAnimation ? frame().frame : undefined});
  const formats = offer.hasToneMapFile ? ['exr'] : ['png', 'jpg', 'exr'];
  const line = (/** @type {string | Node} */ label, /** @type {Element[]} */ ...buttons) => html('div', 'offer', label, html('div', 'actions', ...buttons));
  const each = (/** @type {() => import('../api.js').Query} */ query, suffix = '') =>
    formats.map((format) => downloadButton(format.toUpperCase() + suffix, () => ({...query(), format})));

  const stillLabel = html('span', 'soft');
  const range = html('input', {class: 'field', 'aria-label': 'Frames to download', placeholder: `Frames ${latest().status.frames}`});
  const one = line(stillLabel, ...each(still));
  const all = offer.kind === 'terrain'
    ? line(html('span', 'soft', 'The bake’s folder'), downloadButton('Zip', () => ({job})))
    : line(range, ...each(() => ({job, frames: range.value.trim()}), ' zip'),
      ...(offer.hasToneMapFile ? [] : [downloadButton('MP4', () => ({job, frames: range.value.trim(), format: 'mp4'}))]));
  const remarks = [
    offer.hasToneMapFile && `Its tone map is in a file that only “kiln fetch ${job}” opens.`,
    offer.hasCompositor && 'These are without Blender’s compositor, which stays on the machine that submitted the job.',
  ].flatMap((remark) => (remark ? [html('p', 'soft small', remark)] : []));
  const again = html('div', 'actions again', html('a', {class: 'button', href: `#/new?from=${job}`}, icon('retry'), 'Run again'), moreSamplesButton(job, offer));

  const title = () => nameOf(latest().status);
  const zoom = button('button', () => zoomStill(`${title()}${isAnimation ? `, frame ${frame().frame}` : ''}`, still(), offer.passes ?? []), icon('expand'), 'Full size');
  const play = button('button', () => playVideo(title(), job), icon('resume'), 'Play');
  return {
    rows: [one, all, ...remarks, again],
    tools: [play, zoom],
    update() {
      const {status} = latest();
      const isDone = stateOf(status) === 'done';
      const isPicture = offer.kind !== 'terrain';
      setText(stillLabel, isAnimation ? `Frame ${frame().frame}` : 'The picture');
      one.hidden = !isPicture || !(isDone || (isAnimation && frame().finishedTiles === frame().tiles));
      all.hidden = isPicture ? !isAnimation || status.framesDone === 0 : !isDone;
      zoom.hidden = one.hidden || offer.hasToneMapFile;
      play.hidden = !isAnimation || !isDone || offer.hasToneMapFile;
    },
  };
}

/** @param {string} job */
export function results(job) {
  const element = html('section', {class: 'card panel', 'aria-label': 'Results', hidden: ''});
  const tools = html('div', 'actions');
  /** @type {JobDetail} */
  let latest;
  /** @type {ReturnType<typeof offered> | undefined} */
  let parts;
  let isAsking = false;
  return {
    element,
    tools,
    /** @param {JobDetail} detail */
    async update(detail) {
      latest = detail;
      if (hasFiles() && !parts && !isAsking) {
        isAsking = true;
        // After a failure, the next update asks again.
        const offer = await read('results', {job}).catch(() => {});
        isAsking = false;
        if (!offer) return;
        parts = offered(job, offer, () => latest);
        element.replaceChildren(html('h2', {}, 'Results'), ...parts.rows);
        tools.replaceChildren(...parts.tools);
        element.hidden = false;
      }
      parts?.update();
    },
  };
}
