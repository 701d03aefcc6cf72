import {addNode, connect, disconnect, freeName, pasteNodes, redirect, removeNodes, takeOverReaders, tidy} from '../job/edits.js';
import {Graph} from '../job/graph.js';
import {isObject, parse, patchText, renameKey} from '../job/json_text.js';
import {CARD_WIDTH, GAP, arrange, freePlace, placeNodes} from './layout.js';

/** @import {Session} from '../session.js' */
/** @import {Json, Pair} from '../types.js' */
/** @typedef {{source: string, node: string, key: string}} Wire */

/**
 * Where a new node goes.
 * @typedef {object} Site
 * @property {Pair} [place] By default, beside its source.
 * @property {string} [source] What it reads.
 * @property {string} [near] With neither, it goes below this node.
 * @property {{node: string, key: string}} [reader] The input that it feeds.
 * @property {boolean} [takesOver] Whether all that read the source are to read it instead.
 */

/** What the user can do to the graph. Each is one step to undo, with the moves on the canvas that it needs. */
export class GraphCommands {
  /** @type {Map<string, Pair>} */
  #places = new Map();
  /** @type {unknown} */
  #placesOf;
  /** @type {Map<string, Pair>} Where the nodes that were last copied lay. */
  #copied = new Map();

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
  }

  get places() {
    const {doc, graph} = this.session;
    if (this.#placesOf !== doc.now) this.#places = placeNodes(graph, doc.now.layout, this.#automatic);
    this.#placesOf = doc.now;
    for (const [name, place] of this.#places) if (!Object.hasOwn(doc.now.layout, name)) this.#automatic.set(name, place);
    return this.#places;
  }

  /** @type {Map<string, Pair>} The places that the user did not choose. They last, so that nodes do not jump. */
  #automatic = new Map();

  /** @param {Iterable<[string, Pair]>} moved */
  #layoutWith(moved) {
    return Object.fromEntries([...this.places, ...moved]);
  }

  /** @param {Iterable<[string, Pair]>} moved */
  move(moved) {
    this.session.doc.replace({layout: this.#layoutWith(moved)});
  }

  arrange() {
    this.move(arrange(this.session.graph));
  }

  /**
   * @param {string} wanted Its name, or the start of that.
   * @param {Json} start
   * @param {Site} site
   * @param {{gesture?: string, keepsSelection?: boolean}} options
   */
  add(wanted, start, {place, source, near, reader, takesOver}, {gesture, keepsSelection} = {}) {
    const {session} = this;
    const {graph} = session;
    const name = freeName(graph.nodes, wanted);
    const step = CARD_WIDTH + GAP;
    const beside = this.places.get(graph.owner(source) ?? '');
    const places = new Map(this.places);
    // What follows makes room.
    const isBetween = beside && (reader || (takesOver && graph.readers(graph.owner(source) ?? '').length > 0));
    for (const [each, [x, y]] of isBetween ? places : []) if (x > (beside?.[0] ?? 0) + step / 2) places.set(each, [x + step, y]);
    /** @type {Pair} */
    const corner = beside && (isBetween || !place) ? [beside[0] + step, beside[1]] : place ?? places.get(near ?? '') ?? [0, 0];
    places.set(name, freePlace(graph, places, corner));

    const fed = reader && graph.inputs(reader.node).find(({key}) => key === reader.key);
    const feedsHeights = !reader || fed?.parameter?.unit === 'm' || fed === graph.mainInput(reader.node) ||
      (reader.key === 'b' && graph.nodes.get(reader.node).type !== 'multiply');
    const relief = feedsHeights ? tidy(Math.max(...session.map.extent) / 12, 1) : undefined;
    session.edit((copy) => {
      addNode(copy, name, start, {source, relief, range: session.ranges.get(source ?? '')});
      const grown = new Graph(copy.job, copy.catalogue, copy.included);
      if (reader && !grown.refusal(name, reader.node, reader.key)) {
        if (source) disconnect(grown, source, reader.node, reader.key, name);
        else connect(grown, name, reader.node, reader.key);
      }
      if (takesOver && source) takeOverReaders(copy, source, name);
    }, {gesture, layout: Object.fromEntries(places)});
    if (!keepsSelection) session.select([name]);
  }

  /**
   * @param {Wire[]} cut
   * @param {Wire} [joined]
   */
  rewire(cut, joined) {
    this.session.edit((graph) => {
      for (const {source, node, key} of cut) disconnect(graph, source, node, key);
      if (joined) connect(graph, joined.source, joined.node, joined.key);
    });
  }

  /** @param {string[]} names */
  remove(names) {
    const {layout} = this.session.doc.now;
    this.session.edit((graph) => removeNodes(graph, names),
      {layout: Object.fromEntries(Object.entries(layout).filter(([name]) => !names.includes(name)))});
  }

  /**
   * @param {string} name
   * @param {string} wanted
   * @returns {string} Why it cannot have that name, or nothing.
   */
  rename(name, wanted) {
    const {session} = this;
    if (wanted === name) return '';
    if (!/^[^#$.][^.]*$/.test(wanted)) return 'A name cannot be empty, hold a dot, or start with # or $.';
    if (session.graph.nodes.has(wanted)) return `There is already a node named ${wanted}.`;
    const {text, layout} = session.doc.now;
    const copy = new Graph(parse(text), session.catalogue, session.included);
    redirect(copy, name, (reference) => wanted + reference.slice(name.length));
    this.#automatic.set(wanted, /** @type {Pair} */ (this.places.get(name)));
    if (session.pinned === name) session.pinned = wanted;
    session.doc.replace({
      text: renameKey(patchText(text, copy.job), ['nodes', name], wanted),
      layout: Object.fromEntries(Object.entries(layout).map(([each, place]) => [each === name ? wanted : each, place])),
    });
    session.select([wanted]);
    return '';
  }

  /** The selected nodes, as a job would hold them. */
  copy() {
    const {selection, doc} = this.session;
    this.#copied = new Map([...this.places].filter(([name]) => selection.includes(name)));
    return patchText('{}', Object.fromEntries(selection.map((name) => [name, doc.job.nodes[name]])));
  }

  /**
   * @param {string} text From copy(), or from a job in a text editor. Anything else is ignored.
   * @param {Pair} [place]
   */
  paste(text, place) {
    const {session} = this;
    let nodes;
    try {
      nodes = parse(text.trim().startsWith('{') ? text : `{${text.trim().replace(/,$/, '')}\n}`);
    } catch {
      return;
    }
    if (isObject(nodes.nodes) && !nodes.nodes.type) nodes = nodes.nodes;
    const pasted = new Graph({nodes}, session.catalogue, session.included);
    if (pasted.nodes.size === 0 || [...pasted.nodes.keys()].some((name) => !pasted.typeOf(name))) return;
    const from = placeNodes(pasted, {}, this.#copied);
    const [left, top] = [0, 1].map((axis) => Math.min(...[...from.values()].map((each) => each[axis])));
    const [x, y] = freePlace(session.graph, this.places, place ?? [left, top]);
    const names = pasteNodes(new Graph(parse(session.doc.now.text), session.catalogue, session.included), nodes);
    const layout = this.#layoutWith([...from].map(([name, [oldX, oldY]]) => [names.get(name) ?? name, [oldX - left + x, oldY - top + y]]));
    session.edit((graph) => pasteNodes(graph, nodes), {layout});
    session.select([...names.values()]);
  }
}
