import {Signal} from '../signal.js';
import {equal, parse, patchText} from './json_text.js';

/** @import {Json, Pair} from '../types.js' */

/**
 * All that undoing restores. None of it is ever changed in place.
 * @typedef {object} Version
 * @property {string} text Empty until a new job has been started.
 * @property {Record<string, Pair>} layout Where the nodes lie on the canvas.
 * @property {Record<string, string>} pictures For each file that the brush has opened, the hash of its picture.
 */

const MOST_STEPS = 500;

/** The job that is being edited, and its history. */
export class JobDocument {
  /** @type {Signal<unknown>} It gives whatever the edit named as its source. */
  changed = new Signal();
  /** @type {Version[]} */
  #past = [];
  /** @type {Version[]} */
  #future = [];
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

  get unsavedPictures() {
    return Object.fromEntries(Object.entries(this.now.pictures).filter(([name, hash]) => hash !== this.saved.pictures[name]));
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
    if ((!gesture || gesture !== this.#gesture) && this.now.text) this.#past = [...this.#past.slice(-MOST_STEPS), this.now];
    this.#gesture = gesture;
    this.#future = [];
    this.now = next;
    this.changed.send(source);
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
   * @param {Version[]} from
   * @param {Version[]} to
   */
  #travel(from, to) {
    const version = from.pop();
    if (!version) return;
    to.push(this.now);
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
    this.#past = this.#past.map(noted);
    this.#future = this.#future.map(noted);
    this.now = noted(this.now);
    this.saved = noted(this.saved);
  }

  /** @param {string} hash */
  needsPicture(hash) {
    return [this.saved, this.now, ...this.#past, ...this.#future].some(({pictures}) => Object.values(pictures).includes(hash));
  }
}
