/** @import {PickedFile} from '../parts/drop.js' */
/** @import {Contents, Form, JobOrder, Page, Results} from '../types.js' */
import {Refusal, call, read, reasonFor, send} from '../api.js';
import {button, html, setText} from '../dom.js';
import {count, counted, size} from '../format.js';
import {notify} from '../live.js';
import {bound, row} from '../parts/controls.js';
import {picked, receiveDrops} from '../parts/drop.js';
import {icon} from '../parts/icons.js';
import {jobForm} from '../parts/job_form.js';
import {preview} from '../parts/preview.js';
import {bar, emptyState} from '../parts/widgets.js';
import {hasFiles, person} from '../person.js';
import {lastJobList, parameter} from '../places.js';
import {upload} from '../upload.js';

/** @typedef {{source: JobOrder, contents: {jobs: Contents['jobs'], panoramas?: string[]}}} Opened */

const BLEND = /\.blend\d*$/i;
const NO_BLEND = 'the gateway does not open .blend files; send it from Blender, with Kiln’s add-on and a link from your name above';

/**
 * @param {string} name
 * @param {AbortSignal} signal
 * @returns {Promise<Opened>}
 */
async function openUpload(name, signal) {
  return {source: {upload: name}, contents: await (await call('contents', {upload: name}, {signal, isSlow: true})).json()};
}

/**
 * @param {string} job
 * @param {Form} form It gets the job's choices.
 * @param {AbortSignal} signal
 * @returns {Promise<Opened>}
 */
async function openEarlier(job, form, signal) {
  /** @type {Results} */
  const {request, kind, file, name, own} = await read('results', {job}, signal);
  Object.assign(form, {name}, request?.form);
  if (request?.form && request.order.upload) return openUpload(request.order.upload, signal);
  return {source: {earlier_job: Number(job)}, contents: {jobs: [{path: file, kind, own}]}};
}

/** @param {(files: PickedFile[]) => void} onPick */
function dropZone(onPick) {
  const chooser = (/** @type {string} */ label, /** @type {string} */ attribute) => {
    const input = html('input', {type: 'file', [attribute]: '', hidden: ''});
    input.addEventListener('change', () => {
      if (input.files?.length) onPick(picked(input.files));
      input.value = '';
    });
    return [input, button('button', () => input.click(), label)];
  };
  const [title, state, progress] = [html('h2'), html('p', {'aria-live': 'polite'}), bar('Upload')];
  const element = html('section', {class: 'drop panel', 'data-state': 'running'}, icon('upload'), html('div', {}, title, state, progress.element),
    html('div', 'actions', ...chooser('Choose files', 'multiple'), ...chooser('Choose a folder', 'webkitdirectory')));
  /**
   * @param {string} heading
   * @param {string} text
   * @param {{part?: number, isTrouble?: boolean}} options
   */
  function say(heading, text, {part, isTrouble} = {}) {
    setText(title, heading);
    setText(state, text);
    state.className = isTrouble ? 'trouble' : 'soft';
    progress.element.toggleAttribute('hidden', part === undefined);
    progress.update(part ?? 0);
  }
  say('Drop a model, a job, a folder or a zip', 'Bring its textures with it. A model needs nothing else: Kiln frames and lights it.');
  return {element, say};
}

/**
 * @param {PickedFile[]} dropped
 * @param {ReturnType<typeof dropZone>} zone
 * @param {AbortSignal} signal
 */
async function sendFiles(dropped, zone, signal) {
  const files = dropped.filter(({path}) => !BLEND.test(path) && !/(^|\/)\.[^/]*\//.test(path));
  if (files.length === 0) throw new Refusal(dropped.some(({path}) => BLEND.test(path)) ? NO_BLEND : 'there are no files in it', 400);
  const total = files.reduce((sum, {file}) => sum + file.size, 0);
  const title = files.length === 1 ? files[0].path : counted(files.length, 'file');
  if (total > (person.uploadBytes ?? Infinity)) {
    throw new Refusal(`these files take ${size(total)}, and the gateway takes ${size(person.uploadBytes ?? 0)} at most`, 413);
  }
  if (files.length > (person.uploadFiles ?? Infinity)) {
    throw new Refusal(`these are ${title}, and the gateway takes ${count(person.uploadFiles ?? 0)} at most`, 413);
  }
  zone.say(title, 'Sending…', {part: 0});
  const name = await upload(files, ({bytes, isStalled}) => signal.aborted || zone.say(title,
    isStalled ? 'The connection is lost. This carries on when it is back.' : `Sent ${size(bytes)} of ${size(total)}`, {part: bytes / (total || 1)}), signal);
  zone.say(title, 'Looking inside…', {part: 1});
  const opened = await openUpload(name, signal);
  zone.say(title, `${size(total)}. Drop again to replace ${files.length === 1 ? 'it' : 'them'}; only what changed is sent.`);
  return opened;
}

/**
 * The choices for what was opened, and the button that queues it.
 * @param {Opened} opened
 * @param {Form} form
 * @param {Record<string, any>} schema
 * @param {ReturnType<typeof preview>} picture
 */
function settings({source, contents: {jobs, panoramas}}, form, schema, picture) {
  // An option without a value of its own would lose a name's repeated spaces.
  const files = bound(html('select', 'field', ...jobs.map(({path}) => new Option(path, path))), form, 'file');
  const [sections, trouble] = [html('div', 'sections'), html('p', {class: 'trouble wrapped', role: 'alert'})];
  const queue = html('button', 'button primary', 'Queue the job');
  const element = html('form', 'settings panel', ...(jobs.length > 1 ? [row('File', undefined, files)] : []), sections, html('footer', {}, trouble, queue));
  /** @type {() => JobOrder} */
  let order;
  function build() {
    const chosen = jobForm(form, schema, jobs[files.selectedIndex], panoramas);
    sections.replaceChildren(...chosen.elements);
    order = () => ({...source, file: files.value, ...chosen.order()});
  }
  const showPreview = () => element.checkValidity() && picture.show(order());
  files.addEventListener('change', build);
  for (const type of ['input', 'change']) element.addEventListener(type, showPreview);
  // Enter confirms a value, and must not queue the job.
  element.addEventListener('keydown', (event) => event.key === 'Enter' && event.target instanceof HTMLInputElement && event.preventDefault());
  element.addEventListener('submit', async (event) => {
    event.preventDefault();
    if (queue.ariaDisabled === 'true') return;
    [queue.ariaDisabled, queue.textContent, trouble.textContent] = ['true', 'Importing…', ''];
    picture.stop();
    try {
      const {id, warnings} = await (await send('submit', {order: order(), form: {...form, file: files.value}})).json();
      notify([`Job ${id} is queued.`, ...warnings.slice(0, 1)].join(' '));
      if (element.isConnected) location.hash = `#/jobs/${id}`;
    } catch (error) {
      [queue.ariaDisabled, queue.textContent, trouble.textContent] = ['false', 'Queue the job', reasonFor(error)];
      if (element.isConnected) showPreview();
      else notify(reasonFor(error));
    }
  });
  build();
  showPreview();
  return element;
}

function refusal() {
  return person.role === 'viewer'
    ? emptyState('upload', 'Viewers cannot submit jobs', 'Ask one of the farm’s admins to make you an artist.')
    : emptyState('upload', 'This page is the coordinator’s own', 'The coordinator never opens your files. This command serves the same dashboard, with uploads and downloads.',
      'kiln dashboard --listen 127.0.0.1:0');
}

/** @returns {Page} */
export function newJobPage() {
  document.title = 'New job · Kiln';
  const earlier = parameter('from');
  /** @type {Form} */
  const form = {};
  let work = new AbortController();
  const picture = preview();
  const zone = dropZone((files) => take(Promise.resolve(files)));
  const [left, right] = [html('div', {}, hasFiles() ? zone.element : refusal()), html('div')];

  /** @param {(signal: AbortSignal) => Promise<Opened>} begin */
  async function open(begin) {
    work.abort();
    picture.stop();
    right.replaceChildren();
    picture.element.remove();
    const {signal} = (work = new AbortController());
    try {
      const opened = await begin(signal);
      const schema = await (await call('schema', {}, {signal, isSlow: true})).json();
      left.append(picture.element);
      right.append(settings(opened, form, schema, picture));
    } catch (error) {
      if (!signal.aborted) zone.say('That did not work', reasonFor(error), {isTrouble: true});
    }
  }
  const take = (/** @type {Promise<PickedFile[]>} */ files) => open(async (signal) => sendFiles(await files, zone, signal));

  if (hasFiles() && earlier) {
    open(async (signal) => {
      const opened = await openEarlier(earlier, form, signal);
      zone.say(`Job ${earlier} again`, opened.source.upload ? 'Its files are still here. Drop newer ones to replace them.' : 'To change more than this, drop its files.');
      return opened;
    });
  }
  if (hasFiles()) receiveDrops(take);
  return {
    element: html('div', 'page', html('a', {class: 'back', href: lastJobList()}, icon('previous'), 'All jobs'),
      html('h1', {}, 'New job'), html('div', 'columns new', left, right)),
    refresh: async (signal) => picture.noteWorkers((await read('jobs', {count: 0}, signal)).workers),
    close() {
      work.abort();
      picture.stop();
      receiveDrops(undefined);
    },
  };
}
