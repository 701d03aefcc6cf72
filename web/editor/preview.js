import {causeOf, packets} from './api.js';
import {groundOf} from './job/edits.js';
import {equal} from './job/json_text.js';
import {Signal} from './signal.js';

/** @import {Thumbnails} from './graph/thumbnails.js' */
/** @import {Session} from './session.js' */
/** @import {Json, Packet, Pair} from './types.js' */
/** @typedef {{start: Pair, size: Pair}} Area */

// While a slider moves, each request is left this long to give a picture before the next one cancels it.
const FIRST_ANSWER_MS = 400;
const PAINT_MS = 30;
// Full detail can take seconds, so it waits for a pause.
const DETAIL_MS = 300;

/** Asks the server for what the view shows, again at each change, and cancels what has gone stale. */
export class Previewer {
  /** @type {Signal<Packet>} Of the whole map. */
  overview = new Signal();
  /** @type {Signal<Packet | undefined>} Of the area that is seen closely. Nothing means that it has none now. */
  detail = new Signal();
  progressed = new Signal();
  /** @type {'working' | 'refining' | 'detailing' | 'ready' | 'too_large'} */
  state = 'working';
  /** From the last change to its exact heights. */
  milliseconds = 0;
  #request = new AbortController();
  #detailRequest = new AbortController();
  #asked = '';
  #changedAt = 0;
  /** @type {number | undefined} While it is set, changes wait. */
  #hold;
  #isWaiting = false;
  #hasPicture = false;
  #isShown = false;
  /** @type {Area | undefined} */
  #area;
  #detailTimer = 0;

  /**
   * @param {Session} session
   * @param {Thumbnails} thumbnails
   */
  constructor(session, thumbnails) {
    this.session = session;
    this.thumbnails = thumbnails;
    session.doc.changed.listen(() => this.refresh());
    session.selected.listen(() => this.refresh());
  }

  #question() {
    const {doc, focus, pinned, isHeights, previewSize} = this.session;
    const options = {selected: focus || undefined, pinned: pinned === '' ? groundOf(doc.job) : pinned, is_heights: isHeights};
    return {text: doc.now.text, pictures: doc.unsavedPictures, options: {...options, size: previewSize}};
  }

  /** @param {boolean} isForced Whether to ask even if the question is the same. */
  refresh(isForced = false) {
    if (isForced) this.#asked = '';
    if (!this.session.doc.now.text || JSON.stringify(this.#question()) === this.#asked) return;
    if (!this.#isWaiting) this.#changedAt = performance.now();
    this.#isWaiting = true;
    this.#isShown = false;
    this.#progress('working');
    // An edit and the selection that follows it make one request.
    if (this.#hold === undefined) queueMicrotask(() => this.#hold === undefined && this.#ask());
  }

  /** @param {number} milliseconds */
  #holdFor(milliseconds) {
    clearTimeout(this.#hold);
    this.#hold = setTimeout(() => {
      this.#hold = undefined;
      this.#ask();
    }, milliseconds);
  }

  /** @param {Previewer['state']} state */
  #progress(state) {
    this.state = state;
    this.progressed.send();
  }

  async #ask() {
    if (!this.#isWaiting) return;
    this.#isWaiting = false;
    this.#holdFor(FIRST_ANSWER_MS);
    this.#stopDetail();
    this.#request.abort();
    const {signal} = this.#request = new AbortController();
    const question = this.#question();
    const timing = {start: this.#changedAt, isAnswered: false};
    performance.clearMeasures();
    this.#asked = JSON.stringify(question);
    const options = {...question.options, is_first: !this.#hasPicture, thumbnails: this.thumbnails.keys()};
    try {
      for await (const packet of packets('preview', {...question, options}, signal)) this.#receive(packet, timing);
      performance.measure('whole preview', {start: timing.start});
    } catch (error) {
      if (signal.aborted) return;
      this.session.faults = [{node: '', place: '', cause: causeOf(error)}];
      this.session.checked.send();
    }
    this.#holdFor(0);
    if (!this.#isShown && !this.#isWaiting) this.#progress('ready');
  }

  /**
   * @param {Packet} packet
   * @param {{start: number, isAnswered: boolean}} timing
   */
  #receive(packet, timing) {
    if (packet.kind === 'graph') this.#noteGraph(packet);
    else if (packet.kind === 'fault') this.#noteFault(packet);
    else if (packet.kind === 'thumbnails') this.thumbnails.receive(packet);
    if (packet.kind === 'ground') {
      if (!timing.isAnswered) performance.measure('first answer', {start: timing.start});
      if (!packet.coarse) this.milliseconds = performance.measure('exact heights', {start: timing.start}).duration;
      if (!timing.isAnswered) this.#holdFor(PAINT_MS);
      timing.isAnswered = this.#hasPicture = true;
      this.detail.send(undefined);
      if (!this.#isWaiting) this.#progress('refining');
    }
    if (packet.kind === 'paint' || packet.kind === 'shown') this.#holdFor(0);
    this.overview.send(packet);
    if (packet.kind === 'shown' && !this.#isWaiting) {
      this.#isShown = timing.isAnswered;
      this.#askDetailSoon();
    }
  }

  /** @param {Packet} packet */
  #noteGraph({faults, blocked, warnings, size, extent, ground, included}) {
    const {session} = this;
    const known = () => [session.faults, session.warnings, [...session.blocked], session.ground, [...session.included]];
    const before = known();
    Object.assign(session, {faults, warnings, blocked: new Set(blocked), ground});
    if (size) session.map = {size, extent};
    const inner = new Map(included?.map((/** @type {Json} */ [name, type, signal]) => [name, {type, signal}]));
    if (included && !equal([...inner], [...session.included])) session.included = inner;
    if (!equal(known(), before)) session.checked.send();
  }

  /** @param {Packet} packet */
  #noteFault({node, place, cause}) {
    const {session} = this;
    if (session.faults.some((fault) => fault.node === node)) return;
    session.faults = [...session.faults, {node, place, cause}];
    const owner = session.graph.owner(node) ?? node;
    for (const name of session.graph.nodes.keys()) {
      if (name !== owner && session.graph.upstream(name).has(owner)) session.blocked.add(name);
    }
    session.checked.send();
  }

  /** @param {Area | undefined} area The samples of the job's own grid that the view is close to. */
  zoomTo(area) {
    if (equal(area, this.#area)) return;
    this.#area = area;
    this.#stopDetail();
    if (!area) this.detail.send(undefined);
    if (this.#isShown) this.#askDetailSoon();
  }

  #stopDetail() {
    clearTimeout(this.#detailTimer);
    this.#detailRequest.abort();
  }

  #askDetailSoon() {
    const isWanted = this.#area && this.#isShown;
    this.#progress(isWanted ? 'detailing' : 'ready');
    if (isWanted) this.#detailTimer = setTimeout(() => this.#askDetail(), DETAIL_MS);
  }

  async #askDetail() {
    const {signal} = this.#detailRequest = new AbortController();
    const question = this.#question();
    /** @type {Previewer['state']} */
    let outcome = 'ready';
    try {
      for await (const packet of packets('preview', {...question, options: {...question.options, window: this.#area}}, signal)) {
        if (packet.kind === 'too_large') outcome = packet.kind;
        if (packet.kind === 'fault') this.#noteFault(packet);
        this.detail.send(packet);
      }
    } catch (error) {
      if (signal.aborted) return;
      this.session.notice.send(causeOf(error));
    }
    if (this.#isShown) this.#progress(outcome);
  }
}
