/** @import {JobOrder} from '../types.js' */
import {reasonFor, send} from '../api.js';
import {html, setText} from '../dom.js';

// Typing a number makes one preview, and not one for each digit.
const DELAY = 500;

/** A quick picture of a job that is yet to be queued. The farm renders it, ahead of other work. */
export function preview() {
  const image = html('img', {alt: 'A preview of the job', hidden: ''});
  const [state, warnings] = [html('p', {class: 'small', 'aria-live': 'polite'}), html('ul', 'warnings small')];
  const element = html('section', {class: 'preview panel', 'aria-label': 'Preview'},
    html('div', 'easel', image), html('div', 'caption', state, warnings));
  let running = new AbortController();
  let [timer, asked, isBusy, hasWorkers] = [0, '', false, true];

  /**
   * @param {string} text
   * @param {boolean} isTrouble
   */
  function say(text, isTrouble = false) {
    setText(state, text);
    state.className = isTrouble ? 'trouble wrapped' : 'soft small';
    image.classList.toggle('outdated', isBusy || isTrouble);
  }
  const sayBusy = () => say(hasWorkers ? 'Rendering a preview…' : 'No worker is connected, so the preview waits. You can queue the job all the same.');

  /**
   * @param {JobOrder} order
   * @param {AbortSignal} signal
   */
  async function render(order, signal) {
    try {
      const bytes = new Uint8Array(await (await send('preview', {order}, signal)).arrayBuffer());
      const lineEnd = bytes.indexOf('\n'.charCodeAt(0));
      /** @type {string[]} */
      const said = JSON.parse(new TextDecoder().decode(bytes.subarray(0, lineEnd)));
      warnings.replaceChildren(...said.map((warning) => html('li', 'wrapped', warning)));
      URL.revokeObjectURL(image.src);
      image.src = URL.createObjectURL(new Blob([bytes.subarray(lineEnd + 1)], {type: 'image/png'}));
      image.hidden = isBusy = false;
      say('A preview: small, with few samples, and of the first frame.');
    } catch (error) {
      if (signal.aborted) return;
      [isBusy, asked] = [false, ''];
      say(reasonFor(error), true);
    }
  }

  function stop() {
    clearTimeout(timer);
    running.abort();
    if (isBusy) asked = '';
    isBusy = false;
  }

  return {
    element,
    stop,
    /** @param {JobOrder} order */
    show({upload, earlier_job, file, set}) {
      const order = {upload, earlier_job, file, set};
      if (JSON.stringify(order) === asked) return;
      stop();
      [asked, isBusy, running] = [JSON.stringify(order), true, new AbortController()];
      sayBusy();
      timer = setTimeout(render, image.hidden ? 0 : DELAY, order, running.signal);
    },
    /** @param {number} workers */
    noteWorkers(workers) {
      hasWorkers = workers > 0;
      if (isBusy) sayBusy();
    },
  };
}
