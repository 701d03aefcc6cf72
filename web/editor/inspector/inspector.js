import {button, html} from '../../dashboard/dom.js';
import {get, sentence} from '../api.js';
import {freeName, groundOf, makeGround} from '../job/edits.js';
import {NUMBER, POINTS} from '../job/graph.js';
import {Form} from './form.js';

/** @import {GraphCommands} from '../graph/commands.js' */
/** @import {Thumbnails} from '../graph/thumbnails.js' */
/** @import {Session} from '../session.js' */
/** @import {Json} from '../types.js' */

/** The panel that shows the selected node's parameters, or else the job's. */
export class Inspector {
  #body = html('div', 'body');
  #faults = html('div', {class: 'faults', role: 'status'});
  #help = html('p', 'help soft small');
  #files = html('datalist', {id: 'files'});
  /** @type {Set<string>} */
  #opened = new Set();
  /** @type {Form | undefined} */
  #form;
  #isStale = false;
  #hadSamples = false;

  /**
   * @param {HTMLElement} element
   * @param {Session} session
   * @param {GraphCommands} commands
   * @param {Thumbnails} thumbnails
   */
  constructor(element, session, commands, thumbnails) {
    this.session = session;
    this.commands = commands;
    this.thumbnails = thumbnails;
    element.append(this.#body, this.#help, this.#files);
    session.doc.changed.listen((source) => source !== this.#form && this.#buildSoon());
    session.selected.listen(() => this.#buildSoon());
    session.checked.listen(() => this.#showFaults());
    thumbnails.arrived.listen(() => {
      if (!this.#hadSamples && this.#hasSamples() && !element.matches(':focus-within, :active')) this.#buildSoon();
      for (const update of this.#form?.onSampled ?? []) update();
    });
    for (const kind of ['pointerover', 'focusin']) {
      element.addEventListener(kind, ({target}) => {
        this.#help.textContent = /** @type {Element} */ (target).closest('[data-help]')?.getAttribute('data-help') ?? '';
      });
    }
    element.addEventListener('focusin', async ({target}) => {
      if (!(/** @type {Element} */ (target).matches('[list]'))) return;
      const names = await get('files').catch(() => []);
      this.#files.replaceChildren(...names.map((/** @type {string} */ value) => html('option', {value})));
    });
    this.#build();
  }

  /** Sliders and curves fit themselves to the values of the node's input. */
  #hasSamples() {
    return this.session.ranges.has(this.#form?.source ?? '');
  }

  /** Once for an edit and the selection that follows it. */
  #buildSoon() {
    this.#isStale = true;
    queueMicrotask(() => this.#isStale && this.#build());
  }

  #build() {
    // What was being typed belongs to the old form.
    if (document.activeElement instanceof HTMLElement && this.#body.contains(document.activeElement)) document.activeElement.blur();
    this.#isStale = false;
    const {session} = this;
    const {current, selection} = session;
    const scrolled = this.#form?.node === current ? this.#body.scrollTop : 0;
    const form = this.#form = new Form(session, this.thumbnails, current, this.#opened);
    this.#hadSamples = this.#hasSamples();
    if (current !== undefined) {
      const type = session.graph.typeOf(current);
      this.#body.replaceChildren(...this.#heading(current), this.#faults, ...(type ? form.rows(type) : []));
    } else if (selection.length > 1) {
      this.#body.replaceChildren(html('h1', {}, `${selection.length} nodes`), html('div', 'actions',
        button('button', () => this.commands.paste(this.commands.copy()), 'Duplicate'),
        button('button', () => this.commands.remove(selection), 'Delete')));
    } else {
      this.#body.replaceChildren(html('h1', {}, 'The terrain'), this.#faults, ...form.rows(session.catalogue.job, [], ['kind', 'nodes']));
    }
    this.#body.scrollTop = scrolled;
    this.#showFaults();
  }

  /** @param {string} name */
  #heading(name) {
    const {session, commands} = this;
    const {graph, doc, focus} = session;
    const box = html('input', {class: 'name', 'aria-label': 'Name', spellcheck: 'false', title: 'Rename (F2)'});
    box.value = name;
    box.addEventListener('keydown', ({key}) => {
      if (key === 'Escape') box.value = name;
      if (key === 'Enter' || key === 'Escape') box.blur();
    });
    box.addEventListener('change', () => {
      const refusal = commands.rename(name, box.value.trim());
      if (refusal) session.notice.send(refusal);
      if (refusal) box.value = name;
    });
    const signal = graph.signal(focus);
    const isGround = groundOf(doc.job) === name;
    /** @type {[boolean, string, string, () => void][]} */
    const actions = [
      [signal === NUMBER && focus === name && !isGround, 'Make ground', 'Bakes and renders take this node as the finished ground.',
        () => session.edit((copy) => makeGround(copy, name))],
      [signal !== NUMBER && signal !== POINTS && doc.job.color !== focus, 'Make colour', 'Colours the finished ground, unless it has layers.',
        () => doc.edit((job) => job.color = focus)],
      [signal === NUMBER && !(isGround && focus === name), 'Add layer', 'Paints grass, rock or the like where this mask is.', () => this.#addLayer(focus)],
      [true, 'Export', 'Adds a file of this to the job’s outputs.', () => this.#addOutput(focus)],
      [true, 'Delete', 'Removes the node, and closes the chain behind it.', () => commands.remove([name])],
    ];
    return [box, html('p', 'soft small', html('strong', {}, `${graph.nodes.get(name).type} `), graph.typeOf(name)?.help.replaceAll('NAME', name) ?? ''),
      html('div', 'actions', ...actions.filter(([applies]) => applies).map(([, label, help, act]) => button({class: 'button', 'data-help': help}, act, label)))];
  }

  /**
   * @param {'outputs' | 'layers'} key
   * @param {Json[]} items
   */
  #append(key, ...items) {
    const {doc} = this.session;
    doc.edit((job) => job[key] = [...(Array.isArray(job[key]) ? job[key] : []), ...items]);
    this.#opened.clear();
    this.#opened.add(String([key, doc.job[key].length - 1]));
    this.session.select([]);
    this.#build();
    this.#body.querySelector(`[data-place="${key}[${doc.job[key].length - 1}]"]`)?.scrollIntoView({block: 'nearest'});
  }

  /** @param {string} mask */
  #addLayer(mask) {
    const first = this.session.doc.job.layers ? [] : [{type: 'grass'}, {type: 'rock', slope: [34, 46]}];
    this.#append('layers', ...first, {type: 'soil', mask});
  }

  /** @param {string} node */
  #addOutput(node) {
    const {graph, doc, ranges} = this.session;
    const signal = graph.signal(node);
    const isHeights = signal === NUMBER && Math.max(...(ranges.get(node) ?? [0]).map(Math.abs)) > 1;
    const extension = (signal === POINTS && 'csv') || (node.endsWith('.water') && 'glb') || (isHeights && 'exr') || 'png';
    const taken = {has: (/** @type {string} */ stem) => doc.job.outputs?.some?.((/** @type {Json} */ {file}) => file === `${stem}.${extension}`)};
    this.#append('outputs', {node, file: `${freeName(taken, node.replace(/[^\p{L}\p{N}-]/gu, '_'))}.${extension}`});
  }

  #showFaults() {
    const {session} = this;
    const name = session.current ?? '';
    const faults = session.faultsOf(name);
    const lines = faults.map(({place, cause}) => html('p', 'fault', place ? `${place}: ${cause}` : sentence(cause)));
    if (session.blocked.has(name)) lines.push(html('p', 'warning', 'It waits for a node before it, which has a fault.'));
    if (!name) lines.push(...session.warnings.map((warning) => html('p', 'warning', warning)));
    this.#faults.replaceChildren(...lines);
    for (const row of this.#body.querySelectorAll('[data-place]')) {
      const own = row.getAttribute('data-place');
      row.classList.toggle('faulty', faults.some(({place}) => place === own || place.startsWith(`${own}[`) || place.startsWith(`${own}.`)));
    }
  }
}
