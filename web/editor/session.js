import {groundOf} from './job/edits.js';
import {Graph} from './job/graph.js';
import {Signal} from './signal.js';

/** @import {JobDocument, Version} from './job/document.js' */
/** @import {Catalogue, Fault, Pair} from './types.js' */

/** What the parts of the page share: the job, the selection, and what the server has said of the job. */
export class Session {
  /** The selection has changed, or how it is to be shown. */
  selected = new Signal();
  /** The faults, the map or the ground have changed. */
  checked = new Signal();
  /** @type {Signal<string>} Something to tell the user in passing. */
  notice = new Signal();

  /** @type {string[]} */
  selection = [];
  /** The node or result that the view shows. */
  focus = '';
  /** @type {string | undefined} The ground that stays in view, whatever is selected. An empty name is the job's own. */
  pinned;
  /** @type {boolean | undefined} Whether the focus is heights and not a mask, once the user has said. */
  isHeights;
  previewSize = 513;

  /** @type {Fault[]} */
  faults = [];
  /** @type {string[]} */
  warnings = [];
  /** @type {Set<string>} The nodes that read a faulty one. */
  blocked = new Set();
  /** @type {Map<string, {type: string, signal: number}>} */
  included = new Map();
  /** @type {{size: Pair, extent: Pair}} */
  map = {size: [1025, 1025], extent: [4096, 4096]};
  /** @type {string | undefined} */
  ground;
  /** @type {Map<string, Pair>} The lowest and the highest value of each node. */
  ranges = new Map();
  /** @type {Graph | undefined} */
  #graph;

  /**
   * @param {string} name The job file's.
   * @param {JobDocument} doc
   * @param {Catalogue} catalogue
   */
  constructor(name, doc, catalogue) {
    this.name = name;
    this.doc = doc;
    this.catalogue = catalogue;
    doc.changed.listen(() => {
      const {nodes} = this.graph;
      if (this.pinned && !this.graph.owner(this.pinned)) this.pinned = undefined;
      if (this.selection.some((node) => !nodes.has(node))) this.select(this.selection.filter((node) => nodes.has(node)));
    });
  }

  get graph() {
    if (!this.#graph || this.#graph.job !== this.doc.job || this.#graph.included !== this.included) {
      this.#graph = new Graph(this.doc.job, this.catalogue, this.included);
    }
    return this.#graph;
  }

  /** The one node that is selected, if there is just one. */
  get current() {
    return this.selection.length === 1 ? this.selection[0] : undefined;
  }

  /**
   * @param {(graph: Graph) => void} change Is given a copy of the job to change.
   * @param {Partial<Version> & {gesture?: string, source?: unknown}} [options]
   */
  edit(change, options) {
    const before = groundOf(this.doc.job);
    this.doc.edit((job) => change(new Graph(job, this.catalogue, this.included)), options);
    const ground = groundOf(this.doc.job);
    if (before !== undefined && ground !== undefined && ground !== before) this.notice.send(`The finished ground is now ${ground}.`);
  }

  /** @param {string[]} names */
  select(names, focus = names.length === 1 ? names[0] : '') {
    if (focus === this.focus && String(names) === String(this.selection)) return;
    this.selection = names;
    this.focus = focus;
    this.isHeights = undefined;
    this.doc.endGesture();
    this.selected.send();
  }

  /** @param {Partial<Pick<Session, 'pinned' | 'isHeights' | 'previewSize'>>} choices */
  show(choices) {
    Object.assign(this, choices);
    this.selected.send();
  }

  /** @param {string} name */
  faultsOf(name) {
    return this.faults.filter(({node}) => (this.graph.owner(node) ?? '') === name);
  }
}
