import {Signal} from '../signal.js';
import {equal, merge, parse, patchText} from './json_text.js';

/** @import {Json, Pair} from '../types.js' */

/**
 * All that undoing restores. None of it is ever changed in place.
 * @typedef {object} Version
 * @property {string} text Empty until a new job has been started.
 * @property {Record<string, Pair>} layout Where the nodes lie on the canvas.
 * @property {Record<string, string>} pictures For each file that the brush has opened, the hash of its picture.
 */

/** @typedef {{version: Version, seen: number}} Step `seen` counts the changes from outside that it already has. */

const MOST_STEPS = 500;

/**
 * @param {Json} value
 * @param {string} text
 * @returns {boolean}
 */
const holds = (value, text) => value === text || (value !== null && typeof value === 'object' && Object.values(value).some((item) => holds(item, text)));

/** The job that is being edited, and its history. */
export class JobDocument {
  /** @type {Signal<unknown>} It gives whatever the edit named as its source. */
  changed = new Signal();
  /** @type {Step[]} */
  #past = [];
  /** @type {Step[]} */
  #future = [];
  /** @type {{base: string, theirs: string}[]} What other programs have done to the file. No undoing takes it back. */
  #outside = [];
  #gesture = '';
  #parsed = {text: '', job: /** @type {Json} */ ({nodes: Object.create(null)})};

  /** @param {Version} saved */
  constructor(saved) {
    /** What is on the disk. */
    this.saved = saved;
    this.now = saved;
  }

  /** Read it, and change it only through edit(). */
  get job() {
    const {text} = this.now;
    if (text !== this.#parsed.text) this.#parsed = {text, job: text ? parse(text) : {nodes: Object.create(null)}};
    return this.#parsed.job;
  }

  /** Strokes on a file that the job no longer names are kept only for undoing. */
  get unsavedPictures() {
    return Object.fromEntries(Object.entries(this.now.pictures).filter(([name, hash]) => hash !== this.saved.pictures[name] && holds(this.job, name)));
  }

  get isChanged() {
    const {now, saved} = this;
    return now.text !== saved.text || !equal(now.layout, saved.layout) || Object.keys(this.unsavedPictures).length > 0;
  }

  get canUndo() {
    return this.#past.length > 0;
  }

  get canRedo() {
    return this.#future.length > 0;
  }

  /**
   * @param {(job: Json) => void} change Is given a copy to change.
   * @param {Partial<Version> & {gesture?: string, source?: unknown}} options `text` is the text to start from.
   */
  edit(change, {text = this.now.text, ...options} = {}) {
    const job = parse(text);
    change(job);
    this.replace({...options, text: patchText(text, job)});
  }

  /** @param {Partial<Version> & {gesture?: string, source?: unknown}} parts The steps of one gesture are undone together. */
  replace({gesture = '', source, ...parts}) {
    const next = {...this.now, ...parts};
    if (equal(next, this.now)) return;
    // There is no going back to before a new job was started.
    if ((!gesture || gesture !== this.#gesture) && this.now.text) this.#past = [...this.#past.slice(-MOST_STEPS), this.#step];
    this.#gesture = gesture;
    this.#future = [];
    this.now = next;
    this.changed.send(source);
  }

  get #step() {
    return {version: this.now, seen: this.#outside.length};
  }

  /**
   * Takes in another program's change to the file, which is no step to undo.
   * @param {string} theirs The file's text.
   * @param {string} text That, with the page's own changes.
   */
  adopt(theirs, text) {
    this.#outside.push({base: this.saved.text, theirs});
    this.saved = {...this.saved, text: theirs};
    if (text === this.now.text) return;
    this.now = {...this.now, text};
    this.changed.send(undefined);
  }

  /** @param {Step} step */
  #upToDate({version, seen}) {
    let {text} = version;
    for (const {base, theirs} of this.#outside.slice(seen)) {
      text = patchText(theirs, merge(base.trim() ? parse(base) : undefined, parse(theirs), parse(text), []));
    }
    return {...version, text};
  }

  endGesture() {
    this.#gesture = '';
  }

  undo() {
    this.#travel(this.#past, this.#future);
  }

  redo() {
    this.#travel(this.#future, this.#past);
  }

  /**
   * @param {Step[]} from
   * @param {Step[]} to
   */
  #travel(from, to) {
    if (from.length === 0) return;
    let version = this.now;
    // A change from outside may have left nothing of a step.
    while (from.length > 0 && equal(version, this.now)) version = this.#upToDate(/** @type {Step} */ (from.pop()));
    if (!equal(version, this.now)) to.push(this.#step);
    this.now = version;
    this.endGesture();
    this.changed.send(undefined);
  }

  /**
   * Notes what a file holds before the brush touches it, so that undoing can lead back to that even after a save.
   * @param {string} name
   * @param {string} hash
   */
  notePicture(name, hash) {
    const old = this.saved.pictures[name];
    const noted = (/** @type {Version} */ version) => (
      version.pictures[name] === old ? {...version, pictures: {...version.pictures, [name]: hash}} : version);
    for (const step of [...this.#past, ...this.#future]) step.version = noted(step.version);
    this.now = noted(this.now);
    this.saved = noted(this.saved);
  }

  /** @param {string} hash */
  needsPicture(hash) {
    const others = [...this.#past, ...this.#future].map(({version}) => version);
    return [this.saved, this.now, ...others].some(({pictures}) => Object.values(pictures).includes(hash));
  }
}
