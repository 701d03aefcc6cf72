import {causeOf, get, post} from '../api.js';
import {Signal} from '../signal.js';
import {equal, merge, parse, patchText} from './json_text.js';

/** @import {JobDocument, Version} from './document.js' */
/** @typedef {{base: string, version: Version}} Draft */

const POLL_MS = 400;
const DRAFT_MS = 250;

/** Keeps a document and its file in step: it saves, follows the changes of other programs, and keeps a draft. */
export class FileLink {
  /** Its `trouble` or its `clash` has changed, or it has saved. */
  changed = new Signal();
  /** Another file that the job reads has changed. */
  inputsChanged = new Signal();
  /** Why the file cannot be followed or the draft kept. */
  trouble = '';
  /** @type {{places: string[], theirs: string, merged: string} | undefined} Nothing is saved until it is settled. */
  clash;
  #version = '';
  /** The file's text, which is ahead of the document's saved one while it is half typed or clashes. */
  #onDisk;
  #draftTimer = 0;
  /** Of the draft that this page last read or wrote. Any other is another page's. */
  #draftVersion;
  #draftTrouble = '';
  #fileTrouble = '';
  #queue = Promise.resolve();

  /**
   * @param {JobDocument} doc
   * @param {Draft | null} draft
   * @param {string} draftVersion
   */
  constructor(doc, draft, draftVersion) {
    this.doc = doc;
    this.#onDisk = doc.saved.text;
    this.#draftVersion = draftVersion;
    if (draft) {
      // Undoing then leads back to the text that the draft began from.
      doc.now = doc.saved = {...doc.saved, text: draft.base};
      doc.replace(draft.version);
      this.#follow();
    }
    doc.changed.listen(() => {
      if (this.clash) this.#follow();
      this.#keepDraftSoon();
    });
    this.#poll();
  }

  /** Whether the page holds anything that the files do not. */
  get isUnsaved() {
    return this.doc.isChanged || (this.isMissing && this.doc.now.text !== '');
  }

  /** Whether closing the page now would lose anything. */
  get isAtRisk() {
    return this.isUnsaved && (this.#draftTimer !== 0 || this.trouble !== '');
  }

  /**
   * One at a time, so that no answer is older than one before it.
   * @template Result
   * @param {() => Promise<Result>} action
   */
  #inTurn(action) {
    const done = this.#queue.then(action);
    this.#queue = done.then(() => {}, () => {});
    return done;
  }

  async #poll() {
    await this.#inTurn(() => this.#read());
    setTimeout(() => this.#poll(), POLL_MS);
  }

  async #read() {
    try {
      const {version, text, is_stale: isStale, draft_version: draftVersion} = await get(`file?known=${this.#version}`);
      this.#version = version;
      if (isStale) this.inputsChanged.send();
      // Another page has replaced this one's draft, or has made way for it.
      if (this.isUnsaved && (draftVersion === '' || (draftVersion !== this.#draftVersion && !this.#draftTrouble))) this.#keepDraftSoon();
      if (text === undefined) return;
      const wasMissing = this.isMissing;
      this.#onDisk = text;
      if (this.isMissing !== wasMissing) this.#keepDraftSoon();
      this.#follow();
    } catch (error) {
      this.#version = '';
      this.#report(causeOf(error));
    }
  }

  #report(fileTrouble = this.#fileTrouble) {
    this.#fileTrouble = fileTrouble;
    this.trouble = fileTrouble || this.#draftTrouble;
    this.changed.send();
  }

  /** Brings the file's changes into the document, beside the page's own. */
  #follow() {
    const {doc} = this;
    const theirs = this.#onDisk;
    const base = doc.saved.text;
    this.clash = undefined;
    // Some programs remove a file before they write it again, so the work stays, as unsaved.
    if (theirs === base || theirs.trim() === '') return this.#report('');
    try {
      /** @type {string[]} */
      const places = [];
      const joined = merge(base.trim() ? parse(base) : undefined, doc.now.text ? doc.job : undefined, parse(theirs), places);
      const merged = patchText(theirs, joined);
      if (places.length > 0) this.clash = {places, theirs, merged};
      else this.#adopt(theirs, merged);
      return this.#report('');
    } catch (error) {
      return this.#report(`The file has changed, but cannot be read yet. ${causeOf(error)}`);
    }
  }

  /**
   * @param {string} theirs
   * @param {string} text
   */
  #adopt(theirs, text) {
    this.clash = undefined;
    this.doc.adopt(theirs, text);
    this.#keepDraftSoon();
  }

  /**
   * Settles a clash. What does not clash is kept from both sides.
   * @param {'mine' | 'theirs'} winner
   * @returns {Promise<string>} The name of the file that holds the other side.
   */
  settle(winner) {
    return this.#inTurn(async () => {
      if (!this.clash) return '';
      const {doc} = this;
      const {theirs, merged} = this.clash;
      const {name} = await post('keep', winner === 'mine' ? {} : {text: doc.now.text});
      const base = doc.saved.text.trim() ? parse(doc.saved.text) : undefined;
      this.#adopt(theirs, winner === 'mine' ? merged : patchText(theirs, merge(base, parse(theirs), doc.job, [])));
      this.#report('');
      return name;
    });
  }

  get isMissing() {
    return this.#onDisk.trim() === '';
  }

  /** Throws if it cannot. */
  save() {
    return this.#inTurn(async () => {
      const {doc} = this;
      for (let saved = false; !saved;) {
        await this.#read();
        if (this.clash) throw new Error('first choose between your changes and the file’s');
        if (this.#fileTrouble) throw new Error(this.#fileTrouble);
        const version = doc.now;
        const layout = equal(version.layout, doc.saved.layout) ? undefined : version.layout;
        const pictures = doc.unsavedPictures;
        ({saved} = await post('save', {text: version.text, base: this.#onDisk, layout, pictures}));
        this.#version = '';
        if (!saved) continue;
        doc.saved = {...version, pictures: {...doc.saved.pictures, ...pictures}};
        this.#onDisk = version.text;
      }
      await this.#keepDraft();
    });
  }

  #keepDraftSoon() {
    this.#draftTimer ||= setTimeout(() => this.#inTurn(() => this.#keepDraft()), DRAFT_MS);
  }

  async #keepDraft() {
    const {doc} = this;
    const kept = doc.now;
    const draft = this.isUnsaved ? {base: doc.saved.text, version: {...kept, pictures: doc.unsavedPictures}} : null;
    try {
      const {version} = await post('draft', {draft, known: this.#draftVersion});
      this.#draftVersion = version ?? '';
      if (draft && !version) throw new Error('another page has unsaved work on this job, so save yours soon');
      this.#draftTrouble = '';
    } catch (error) {
      this.#draftTrouble = `Unsaved work would not survive a crash. ${causeOf(error)}`;
    }
    clearTimeout(this.#draftTimer);
    this.#draftTimer = 0;
    if (doc.now !== kept) this.#keepDraftSoon();
    this.#report();
  }
}
