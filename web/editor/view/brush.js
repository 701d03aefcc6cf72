import {call, causeOf, get, packets} from '../api.js';
import {freeName, tidy} from '../job/edits.js';
import {Signal} from '../signal.js';
import {drag} from '../widgets.js';
import {Painting, WHITE} from './painting.js';

/** @import {GraphCommands} from '../graph/commands.js' */
/** @import {Session} from '../session.js' */
/** @import {Pair} from '../types.js' */
/** @import {Stroke} from './painting.js' */
/** @import {Viewport} from './viewport.js' */

const LARGEST_SIDE = 1025;
// Steps of 2 cm, one of which is 0.
const SCULPTED_RANGE = [-655.36, 655.34];
const HOLD_MS = 50;

/** Paints the picture of the selected import node, or the one that the selected node adds to its ground. */
export class Brush {
  changed = new Signal();
  isOn = false;
  /** @type {Stroke} */
  stroke = 'raise';
  /** In metres. */
  radius = 0;
  strength = 0.4;
  /** Resolves once the document has every dab so far. */
  settled = Promise.resolve();
  /** @type {{file: string, hash: string, painting: Painting} | undefined} */
  #open;
  /** @type {string[]} Pictures from the middle of a stroke. */
  #passing = [];
  #queued = '';
  #strokes = 0;

  /**
   * @param {Session} session
   * @param {GraphCommands} commands
   * @param {Viewport} viewport
   */
  constructor(session, commands, viewport) {
    this.session = session;
    this.commands = commands;
    this.viewport = viewport;
    const follow = () => this.isOn && this.turn(true);
    session.selected.listen(follow);
    session.doc.changed.listen((source) => source !== this && follow());
    const {canvas} = viewport;
    canvas.parentElement?.addEventListener('pointerdown', (press) => {
      if (this.isOn && press.target === canvas && press.button === 0 && !press.altKey) this.#paint(press);
    }, {capture: true});
    canvas.addEventListener('pointermove', (event) => {
      const point = this.isOn ? viewport.pick(event) : undefined;
      viewport.showBrush(point ? [point.x, point.z, this.radius] : [0, 0, 0]);
    });
    canvas.addEventListener('pointerleave', () => viewport.showBrush([0, 0, 0]));
  }

  /** @returns {{file: string, range: Pair, isMask: boolean, isAdded: boolean} | undefined} */
  get target() {
    const {graph, current} = this.session;
    const selected = graph.nodes.get(current ?? '');
    const isAdded = selected?.type === 'add';
    const node = isAdded ? graph.nodes.get(selected.b) : selected;
    const [file, ...others] = [node?.file].flat();
    const isPlain = node?.type === 'import' && Object.keys(node).every((key) => ['type', 'file', 'range', 'detail'].includes(key));
    if (!isPlain || others.length > 0 || !/^[^*?]+\.png$/i.test(file) || !Array.isArray(node.range)) return undefined;
    return {file, range: node.range, isMask: Math.min(...node.range) >= 0 && Math.max(...node.range) <= 1, isAdded};
  }

  /** @param {boolean} isOn */
  async turn(isOn) {
    const {target, session} = this;
    this.isOn = isOn && target !== undefined;
    this.radius ||= tidy(Math.max(...session.map.extent) / 25, 2);
    if (target?.isMask && (this.stroke === 'flatten' || this.stroke === 'lower')) this.stroke = 'raise';
    this.changed.send();
    if (!this.isOn) this.viewport.showBrush([0, 0, 0]);
    if (!this.isOn || !target) return;
    const {file} = target;
    const hash = session.doc.unsavedPictures[file];
    // A saved file is read again, since another program may have changed it.
    if (hash && this.#open?.file === file && this.#open.hash === hash) return;
    this.#open = undefined;
    try {
      for await (const packet of packets('painting', {name: file, hash})) {
        if (!hash) session.doc.notePicture(file, packet.hash);
        if (session.doc.now.pictures[file] !== packet.hash) continue;
        this.#open = {file, hash: packet.hash, painting: new Painting(packet.size, packet.floats(packet.samples))};
      }
    } catch (error) {
      session.notice.send(causeOf(error));
      this.turn(false);
    }
  }

  /**
   * Starts on the selected picture if it is of this kind, and otherwise on a new one.
   * @param {'sculpt' | 'mask'} kind
   */
  async start(kind) {
    const {session, commands} = this;
    const {doc, graph, map} = session;
    const ground = this.viewport.whole.node;
    // Ground that ends in sculpting is sculpted further.
    if (kind === 'sculpt' && !session.current && graph.nodes.get(ground)?.type === 'add') session.select([ground]);
    if (this.target?.isMask === (kind === 'mask')) return this.turn(true);
    const share = Math.min((LARGEST_SIDE - 1) / (Math.max(...map.size) - 1), 1);
    const size = /** @type {Pair} */ (map.size.map((side) => 1 + Math.max(Math.round((side - 1) * share), 1)));
    const painting = new Painting(size, new Float32Array(size[0] * size[1]).fill(kind === 'mask' ? 0 : (WHITE + 1) / 2));
    const files = new Set([...await get('files'), ...Object.keys(doc.now.pictures)]);
    const fileOf = (/** @type {string} */ name) => `${session.name.replace(/\.\w+$/, '')}.${name}.png`;
    const name = freeName({has: (each) => graph.nodes.has(each) || files.has(fileOf(each))}, kind === 'mask' ? 'painted' : 'strokes');
    const [file, hash] = [fileOf(name), await this.#store(painting)];
    const gesture = `new ${name}`;
    doc.edit((job) => {
      // A picture has no size on the ground, and must not give the map its own.
      for (const key of /** @type {const} */ (['size', 'extent'])) job[key] ??= map[key][0] === map[key][1] ? map[key][0] : map[key];
    }, {gesture, pictures: {...doc.now.pictures, [file]: hash}});
    const picture = {type: 'import', file, range: kind === 'mask' ? [0, 1] : SCULPTED_RANGE};
    commands.add(name, picture, {near: ground}, {gesture, keepsSelection: kind === 'sculpt'});
    if (kind === 'sculpt') commands.add('sculpted', {type: 'add', a: 0, b: name}, {source: ground || undefined, takesOver: true}, {gesture});
    this.#open = {file, hash, painting};
    this.stroke = 'raise';
    return this.turn(true);
  }

  /**
   * @param {Painting} painting
   * @returns {Promise<string>}
   */
  async #store(painting) {
    // A preview may still be reading the last few.
    const old = this.#passing.length > 8 ? this.#passing.shift() : undefined;
    const forget = old && !this.#passing.includes(old) && !this.session.doc.needsPicture(old) ? old : '';
    const query = `width=${painting.size[0]}&height=${painting.size[1]}&forget=${forget}`;
    return (await (await call(`paint?${query}`, {method: 'POST', body: painting.encode()})).json()).hash;
  }

  /** @param {string} gesture */
  #sendSoon(gesture) {
    const open = this.#open;
    if (this.#queued === gesture || !open) return;
    this.#queued = gesture;
    this.settled = this.settled.then(async () => {
      const {doc} = this.session;
      this.#queued = '';
      open.hash = await this.#store(open.painting);
      this.#passing.push(open.hash);
      doc.replace({pictures: {...doc.now.pictures, [open.file]: open.hash}, gesture, source: this});
    }).catch((error) => this.session.notice.send(causeOf(error)));
  }

  /** @param {PointerEvent} press */
  #paint(press) {
    const {viewport, target} = this;
    const start = viewport.pick(press);
    const painting = this.#open?.painting;
    if (!start || !painting || !target) return;
    const gesture = `stroke ${++this.#strokes}`;
    const isOnGround = target.isAdded && viewport.whole.node === this.session.current;
    painting.beginStroke(isOnGround ? viewport.whole.heights : undefined, start.y);
    let last = start;
    let keys = press;
    const dab = (/** @type {number} */ x, /** @type {number} */ z, /** @type {number} */ weight) => {
      const opposite = this.stroke === 'raise' ? 'lower' : 'raise';
      const stroke = (keys.shiftKey && 'smooth') || ((keys.ctrlKey || keys.metaKey) && opposite) || this.stroke;
      painting.dab({stroke, place: [x, z], radius: this.radius, strength: this.strength * weight}, {...target, extent: viewport.extent});
      this.#sendSoon(gesture);
    };
    dab(start.x, start.z, 1);
    // A brush that is held still goes on working.
    const hold = setInterval(() => dab(last.x, last.z, 0.15), HOLD_MS);
    drag(press, (event) => {
      keys = event;
      const point = viewport.pick(event, true);
      const count = point ? Math.floor(4 * Math.hypot(point.x - last.x, point.z - last.z) / this.radius) : 0;
      if (!point || count === 0) return;
      for (let at = 1; at <= count; ++at) dab(last.x + (point.x - last.x) * at / count, last.z + (point.z - last.z) * at / count, 1);
      last = point;
    }, () => clearInterval(hold));
  }
}
