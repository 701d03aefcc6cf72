import {button, html} from '../dashboard/dom.js';
import {call, causeOf, packets, sentence} from './api.js';
import {dropDown, openDialog} from './widgets.js';

/** @import {Session} from './session.js' */
/** @import {Json} from './types.js' */
/** @import {Viewport} from './view/viewport.js' */

const ENGINE_SIZES = {unreal: [505, 1009, 2017, 4033, 8129], unity: [513, 1025, 2049, 4097], godot: [513, 1025, 2049, 4097, 8193]};
const ENGINES = /** @type {[string, string][]} */ ([['', 'The job’s own outputs'], ['unreal', 'For Unreal'], ['unity', 'For Unity'], ['godot', 'For Godot']]);
const QUALITIES = /** @type {[[number, number], string][]} */ ([
  [[640, 8], 'Quick: 640 wide, 8 samples'], [[1280, 24], 'Good: 1280 wide, 24 samples'], [[1920, 64], 'Fine: 1920 wide, 64 samples'], [[3840, 128], 'Print: 3840 wide, 128 samples']]);

/**
 * @param {string} label
 * @param {HTMLElement} control
 */
const row = (label, control) => html('div', 'row set', html('span', 'label', label), control);

/** The dialogs that bake and render, and the cards that follow each run while the editing goes on. */
export class Exports {
  running = 0;
  #onFarm = false;
  #preset = '';
  #quality = QUALITIES[0][0];

  /**
   * @param {HTMLElement} tray
   * @param {Session} session
   * @param {{hasFarm: boolean, save: () => Promise<boolean>}} services
   */
  constructor(tray, session, {hasFarm, save}) {
    this.tray = tray;
    this.session = session;
    this.hasFarm = hasFarm;
    this.save = save;
  }

  #where() {
    const choice = dropDown('Where', [[false, 'On this machine'], [true, this.hasFarm ? 'On the farm' : 'On a farm: start with --farm']], this.#onFarm,
      (onFarm) => this.#onFarm = onFarm);
    choice.options[1].disabled = !this.hasFarm;
    return row('Where', choice);
  }

  /** What was drawn or sculpted on the ground is in no file unless an output names it. */
  #groundWarning() {
    const {graph, doc: {job}, ground} = this.session;
    const isWritten = (/** @type {Json} */ output) => graph.owner(output?.node) === graph.owner(ground);
    if (!ground || (Array.isArray(job.outputs) && job.outputs.some(isWritten))) return '';
    return html('p', 'trouble small', `None of the job’s outputs is ${ground}, the finished ground that you see. Select it and press Export to add one.`);
  }

  offerBake() {
    const {size: own} = this.session.map;
    /** @type {number | undefined} */
    let size;
    const sizes = html('div', 'boxes');
    const showSizes = () => {
      const listed = /** @type {Record<string, number[]>} */ (ENGINE_SIZES)[this.#preset] ?? ENGINE_SIZES.godot;
      // A map that is not square keeps its own size, and the preset is cut or resampled to suit.
      const offered = own[0] === own[1] ? listed.filter((side) => side !== own[0]) : [];
      const fits = !this.#preset || this.#preset === 'godot' || offered.length !== listed.length;
      size = fits ? undefined : offered.reduce((best, side) => (Math.abs(side - own[0]) < Math.abs(best - own[0]) ? side : best));
      /** @type {[number | undefined, string][]} */
      const choices = offered.map((side) => [side, `${side} × ${side}`]);
      sizes.replaceChildren(dropDown('Size', fits ? [[undefined, `The job’s: ${own.join(' × ')}`], ...choices] : choices, size, (side) => size = side));
    };
    showSizes();
    const engine = dropDown('Files', ENGINES, this.#preset, (preset) => {
      this.#preset = preset;
      showSizes();
    });
    const start = button('button primary', async () => {
      dialog.close();
      const options = {on_farm: this.#onFarm, preset: this.#preset || undefined, size: size ?? (this.#preset ? own : undefined)};
      if (await this.save()) this.#run('Bake', 'bake', {options});
    }, this.session.doc.isChanged ? 'Save and bake' : 'Bake');
    const folder = `${this.session.name.replace(/\.\w+$/, '')}/`;
    const dialog = openDialog('Bake', row('Files', engine), row('Size', sizes), this.#where(), this.#groundWarning(),
      html('footer', {}, html('span', 'soft small', `The files go into ${folder}, beside the job.`), start));
    start.focus();
  }

  /** @param {Viewport} viewport */
  offerRender(viewport) {
    const {doc, map} = this.session;
    const preview = viewport.whole.heights?.size ?? map.size;
    let size = viewport.detail.object.visible ? map.size : preview;
    const start = button('button primary', () => {
      dialog.close();
      viewport.showMap(false);
      const {perspective: camera, orbit, sun} = viewport;
      const [width, samples] = this.#quality;
      const options = {
        on_farm: this.#onFarm, ground: viewport.whole.node, terrain_size: size, samples, size: [width, Math.round(width / camera.aspect)],
        position: camera.position.toArray(), look_at: orbit.target.toArray(), fov: camera.fov, sun_azimuth: 180 - sun.azimuth, sun_elevation: sun.elevation,
      };
      this.#run('Render', 'render', {text: doc.now.text, pictures: doc.unsavedPictures, options});
    }, 'Render');
    const dialog = openDialog('Path trace this view', row('Quality', dropDown('Quality', QUALITIES, this.#quality, (quality) => this.#quality = quality)),
      row('Terrain', dropDown('Terrain', [[preview, `The preview’s: ${preview.join(' × ')}`], [map.size, `The job’s: ${map.size.join(' × ')}`]], size, (chosen) => size = chosen)),
      this.#where(), html('footer', {}, html('span', 'soft small', 'The picture goes into renders/, beside the job.'), start));
    start.focus();
  }

  /**
   * @param {string} title
   * @param {string} path
   * @param {Json} body
   */
  async #run(title, path, body) {
    const stopping = new AbortController();
    /** @type {Json} */
    let status = {};
    const [state, bar, notes] = [html('span', 'soft small figure', 'Starting…'), html('div', 'bar'), html('div', 'notes small')];
    const close = button('button quiet', async () => {
      card.remove();
      stopping.abort();
      if (!body.options.on_farm || !status.id || card.dataset.state !== 'running') return;
      for await (const {line} of packets('cancel', {job: status.id})) if (line) this.session.notice.send(line);
    }, 'Cancel');
    const card = html('section', {class: 'panel run', 'data-state': 'running', 'aria-label': title}, html('header', {}, html('h2', {}, title), state, close), bar, notes);
    this.tray.append(card);
    ++this.running;
    let succeeded = false;
    try {
      for await (const packet of packets(path, body, stopping.signal)) {
        if (packet.kind === 'log') notes.append(html('p', {}, sentence(packet.line.replace(/^(kiln: )?(error: )?/, ''))));
        if (packet.kind === 'exit') ({succeeded} = packet);
        if (packet.kind !== 'status') continue;
        status = JSON.parse(packet.line);
        bar.style.setProperty('--part', status.progress);
        state.textContent = status.note ?? `${Math.floor(100 * status.progress)}%${status.seconds_left ? `, ${Math.ceil(status.seconds_left)} s left` : ''}`;
      }
      if (succeeded) notes.prepend(path === 'render' ? await this.#picture(status.files[0]) : this.#files(status.files));
    } catch (error) {
      notes.append(html('p', {}, causeOf(error)));
    }
    --this.running;
    card.dataset.state = succeeded ? 'done' : 'failed';
    state.textContent = succeeded ? `Done in ${status.seconds.toFixed(1)} s` : 'Failed';
    close.textContent = 'Close';
  }

  /** @param {string[]} files */
  #files(files) {
    const folder = files.find((file) => file.endsWith('/manifest.json'))?.slice(0, -'manifest.json'.length) ?? '';
    return html('details', {}, html('summary', {}, `${files.length} files in ${folder}`), ...files.map((file) => html('p', 'soft', file.slice(folder.length))));
  }

  /** @param {string} file */
  async #picture(file) {
    const name = file.slice(file.lastIndexOf('/') + 1);
    const src = URL.createObjectURL(await (await call(`render?name=${encodeURIComponent(name)}`)).blob());
    const enlarge = () => openDialog(`renders/${name}`, html('img', {src, alt: 'The render'})).classList.add('wide');
    return button({class: 'picture', title: `renders/${name}`}, enlarge, html('img', {src, alt: 'The render'}));
  }
}
