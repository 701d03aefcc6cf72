// Makes the controls of any declaration, so that a new node or parameter needs no code here.

import {button, html} from '../../dashboard/dom.js';
import {sentence} from '../api.js';
import {toLinear} from '../color.js';
import {searchNodes} from '../graph/search.js';
import {connect, freeName, startingValue} from '../job/edits.js';
import {NUMBER, POINTS, asObject, takesNode} from '../job/graph.js';
import {inline, isObject, keysOf} from '../job/json_text.js';
import {dropDown, icon, iconButton} from '../widgets.js';
import {CurveControl} from './curve.js';
import {numberBox, numberSlider} from './number.js';
import {colorWell, rampControl} from './ramp.js';

/** @import {Thumbnails} from '../graph/thumbnails.js' */
/** @import {Session} from '../session.js' */
/** @import {Declaration, Json, Pair, Parameter, Path} from '../types.js' */
/** @typedef {{parameter: Parameter, path: Path, value: Json}} Slot */

/** @type {Record<string, string>} */
const SHORT_UNITS = {degrees: '°', 'square metres': 'm²', 'square kilometres': 'km²'};

const isNumbers = (/** @type {Json} */ value) => Array.isArray(value) && value.every((item) => typeof item === 'number');
const labelOf = (/** @type {string} */ name) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll('_', ' ');

/**
 * As the server writes one: "outputs[0].file".
 * @param {Path} path
 */
const placeOf = (path) => path.map((step, at) => (typeof step === 'number' ? `[${step}]` : `${at ? '.' : ''}${step}`)).join('');

/** The controls of one node, or of the job itself. */
export class Form {
  /** @type {(() => void)[]} Each is called when new thumbnails have come. */
  onSampled = [];

  /**
   * @param {Session} session
   * @param {Thumbnails} thumbnails
   * @param {string | undefined} node
   * @param {Set<string>} opened The places of the lists' items that are unfolded. It outlasts the form.
   */
  constructor(session, thumbnails, node, opened) {
    this.session = session;
    this.thumbnails = thumbnails;
    this.node = node;
    this.opened = opened;
    /** @type {Path} */
    this.root = node === undefined ? [] : ['nodes', node];
    this.source = node === undefined ? undefined : session.graph.mainInput(node)?.sources[0];
  }

  /** @param {Path} path */
  #get(path) {
    return [...this.root, ...path].reduce((value, step) => (typeof value === 'object' ? value?.[step] : undefined), this.session.doc.job) ?? undefined;
  }

  /**
   * @param {Path} path
   * @param {Json} value
   * @param {boolean} [isFinal] Given by a control that already shows the value, so that the form is left as it is.
   */
  #set(path, value, isFinal) {
    if (this.node !== undefined && !this.session.graph.nodes.has(this.node)) return;
    const whole = [...this.root, ...path];
    this.session.doc.edit((job) => {
      const holder = whole.slice(0, -1).reduce((outer, step) => (
        outer[step] = typeof outer[step] === 'string' ? asObject(outer[step]) : outer[step] ?? {}), job);
      const last = whole[whole.length - 1];
      if (value === undefined && typeof last === 'number') holder.splice(last, 1);
      else holder[last] = value;
    }, isFinal === undefined ? {} : {gesture: String(whole), source: value === undefined ? undefined : this});
    if (isFinal) this.session.doc.endGesture();
  }

  /**
   * @param {Declaration} declaration
   * @param {Path} path
   * @param {string[]} skipped
   * @returns {HTMLElement[]}
   */
  rows({parameters}, path = [], skipped = []) {
    return parameters.filter(({name}) => !skipped.includes(name)).map((parameter) => this.#row(parameter, [...path, parameter.name]));
  }

  /**
   * @param {Parameter} parameter
   * @param {Path} path
   */
  #row(parameter, path) {
    const {name, unit, help, required} = parameter;
    const control = this.#control({parameter, path, value: this.#get(path) ?? parameter.fallback});
    const row = html('div', {class: `row${control.matches('.stack') ? ' tall' : ''}`, 'data-place': placeOf(path), 'data-help': help && sentence(help)},
      html('span', 'label', labelOf(name), html('span', 'soft', SHORT_UNITS[unit] ?? unit)), control,
      required ? '' : iconButton('reset', `Reset ${name}`, () => this.#set(path, undefined)));
    if (takesNode(parameter) && parameter.count === 'one' && this.node !== undefined) row.firstChild?.appendChild(this.#wireButton(name));
    const mark = () => row.classList.toggle('set', this.#get(path) !== undefined);
    for (const kind of ['input', 'change', 'keyup', 'pointerleave']) row.addEventListener(kind, mark);
    mark();
    return row;
  }

  /**
   * In a large graph, the other end of a wire is often far out of sight.
   * @param {string} key
   */
  #wireButton(key) {
    const wire = iconButton('wire', `Wire ${key} to a node`, () => {
      const {graph} = this.session;
      const offers = this.#readable(key).map((name) => ({name, help: graph.nodes.get(name)?.type ?? '', start: name}));
      searchNodes(offers, wire.getBoundingClientRect(), ({name}) => this.session.edit((copy) => connect(copy, name, this.node ?? '', key)));
    });
    return wire;
  }

  /**
   * @param {Slot} slot
   * @returns {HTMLElement}
   */
  #control(slot) {
    const {parameter: {count, type}, value} = slot;
    if (typeof value === 'string' && value.startsWith('$')) return this.#anything(slot);
    if (count === 'named') return this.#named({...slot, value: isObject(value) ? value : {}});
    const isOneFile = type === 'file' && !Array.isArray(value);
    return count === 'list' && !isOneFile ? this.#list(slot, value === undefined ? [] : [value].flat()) : this.#single(slot);
  }

  /**
   * @param {Slot} slot
   * @returns {HTMLElement}
   */
  #single(slot) {
    const {parameter, path, value} = slot;
    const {type, name, choices} = parameter;
    const set = (/** @type {Json} */ next, isFinal = true) => this.#set(path, next, isFinal);
    const isWired = takesNode(parameter) && typeof value === 'string' && !value.startsWith('#');
    // A layer's mask is declared as text, since on a mesh it names an attribute.
    if (type === 'node' || isWired || (name === 'mask' && type === 'text')) return this.#reference(slot);
    if (type === 'choice' || (choices.length > 0 && type === 'integer' && typeof value !== 'number')) {
      /** @type {[Json, string][]} */
      const listed = choices.map((choice) => [choice, String(choice).replaceAll('_', ' ')]);
      return dropDown(name, parameter.fallback === undefined ? [[undefined, '–'], ...listed] : listed, value, (choice) => this.#set(path, choice));
    }
    if (type === 'boolean') {
      const box = html('input', {type: 'checkbox', 'aria-label': name});
      box.checked = value === true;
      box.addEventListener('change', () => set(box.checked));
      return box;
    }
    if (type === 'color_or_node' && typeof value === 'number') {
      return html('div', 'boxes', this.#number(slot), iconButton('color', `Make ${name} a colour`, () => this.#set(path, '#6f7a3a')));
    }
    if (type.startsWith('color')) {
      return (parameter.max ?? 1) > 1 ? this.#vector({...slot, parameter: {...parameter, type: 'vector3'}, value: value?.startsWith ? toLinear(value) : value}) : colorWell(name, value, set);
    }
    if (['number', 'integer', 'number_or_node', 'any'].includes(type) && typeof (value ?? (type === 'any' ? '' : 0)) === 'number') return this.#number(slot);
    if (['vector2', 'vector3', 'size'].includes(type) && [value ?? 0].flat().every(Number.isFinite)) return this.#vector(slot);
    if (type === 'ramp' && Array.isArray(value) && value.length > 0) return rampControl(parameter, value, this.#samples(this.source), set);
    if (type === 'text' || type === 'file') return this.#text(slot);
    if (parameter.object && value === undefined) return button('button', () => this.#set(path, {}), 'Add');
    if (parameter.object) return html('div', 'stack', ...this.rows(parameter.object, path));
    return type === 'variant' ? this.#variant({...slot, value: asObject(value)}) : this.#anything(slot);
  }

  /** @param {string | undefined} node */
  #samples(node) {
    return node === undefined ? undefined : this.thumbnails.of(node).values;
  }

  /** @param {Slot} slot */
  #number({parameter, path, value}) {
    const {name, help, unit, max, required} = parameter;
    const set = (/** @type {number | undefined} */ next, isFinal = true) => this.#set(path, next ?? (required ? 0 : undefined), isFinal);
    if (name === 'seed') {
      const {box, show} = numberBox(parameter, value, set);
      return html('div', 'boxes', box, iconButton('dice', 'Try another seed', () => {
        const seed = 1 + Math.floor(Math.random() * 9999);
        show(seed);
        set(seed);
      }));
    }
    // With no unit and no range, a number is a share, or else it is in the unit of the node's input.
    const isBare = !unit && max === undefined && parameter.type !== 'integer';
    const input = this.session.ranges.get(this.source ?? '');
    /** @type {Pair | undefined} */
    const range = (isBare && /\b0 to 1\b/.test(help) && [0, 1]) || (isBare && /\binput that\b/.test(help) && input) || undefined;
    const isFactor = name === 'scale' || ['multiply', 'divide', 'power'].includes(this.#get(['type']));
    const isMetres = isBare && !isFactor && input && input[1] - input[0] > 20;
    return numberSlider(isMetres ? {...parameter, unit: 'm'} : parameter, value, {extent: Math.max(...this.session.map.extent), range}, set);
  }

  /**
   * One number for a size stands for all its sides, and stays one until they are made to differ.
   * @param {Slot} slot
   */
  #vector({parameter, path, value}) {
    const length = parameter.type === 'vector3' ? 3 : 2;
    /** @type {(number | undefined)[]} */
    let parts = isNumbers(value) ? [...value] : Array(length).fill(value);
    const isSize = ['radius', 'size', 'extent'].includes(parameter.name) || (parameter.name === 'scale' && length === 3);
    let isLinked = isSize && !Array.isArray(value);
    const boxes = parts.map((part, axis) => numberBox(parameter, part, (next, isFinal) => {
      isLinked &&= axis === 0;
      parts = parts.map((other, at) => (at === axis || isLinked ? next : other ?? next));
      boxes.forEach(({show}, at) => show(parts[at]));
      this.#set(path, isLinked || next === undefined ? next : parts, isFinal);
    }, `${parameter.name} ${axis + 1}`));
    return html('div', 'boxes', ...boxes.map(({box}) => box));
  }

  /** @param {Slot} slot */
  #text({parameter: {name, type}, path, value}) {
    const box = html('input', {class: 'field', 'aria-label': name, spellcheck: 'false', ...(type === 'file' ? {list: 'files'} : {})});
    box.value = value ?? '';
    box.addEventListener('change', () => this.#set(path, box.value || undefined, true));
    return box;
  }

  /**
   * JSON, or else plain text.
   * @param {Slot} slot
   */
  #anything({parameter, path, value}) {
    const box = html('input', {class: 'field', 'aria-label': parameter.name, spellcheck: 'false'});
    box.value = value === undefined || typeof value === 'string' ? value ?? '' : inline(value);
    box.addEventListener('change', () => {
      try {
        this.#set(path, JSON.parse(box.value));
      } catch {
        this.#set(path, box.value || undefined);
      }
    });
    return box;
  }

  /**
   * The nodes and results that a parameter could name.
   * @param {string} name
   */
  #readable(name) {
    const {graph} = this.session;
    const fitsJob = (/** @type {number} */ signal) => ({points: signal === POINTS, color: signal !== POINTS, node: true}[name] ?? signal === NUMBER);
    return graph.references().filter((each) => (this.node === undefined ? fitsJob(graph.signal(each)) : !graph.refusal(each, this.node, name))).sort();
  }

  /** @param {Slot} slot */
  #reference({parameter: {name, type, required}, path, value}) {
    const names = [...new Set([...this.#readable(name), ...(value === undefined ? [] : [value])])];
    /** @type {[Json, string]} */
    const none = [required && type !== 'node' ? 0 : undefined, type.includes('_or_') ? 'A value' : '–'];
    return dropDown(name, [none, ...names.map((each) => /** @type {[Json, string]} */ ([each, String(each)]))], value, (choice) => this.#set(path, choice));
  }

  /** @param {Slot} slot */
  #variant({parameter: {family}, path, value}) {
    const member = family.find(({name}) => name === value.type);
    const type = dropDown('type', family.map(({name}) => [name, name]), value.type, (next) => {
      const kept = family.find(({name}) => name === next)?.parameters.map(({name}) => name).filter((name) => name !== 'color');
      this.#set(path, {...Object.fromEntries(Object.entries(value).filter(([key]) => kept?.includes(key))), type: next});
    });
    return html('div', 'stack', html('div', {class: 'row set', 'data-help': member?.help ?? ''}, html('span', 'label', 'Type'), type),
      ...(member ? this.rows(member, path) : []));
  }

  /** @param {Slot} slot */
  #named({parameter, path, value}) {
    const defaults = this.session.catalogue.looks[this.#get(['look'])] ?? {};
    const rows = keysOf({...defaults, ...value}).map((name) => this.#row(
      {...parameter, name, count: 'one', fallback: typeof defaults[name] === 'string' ? undefined : defaults[name]}, [...path, name]));
    const box = html('input', {class: 'field', placeholder: 'Add a name', 'aria-label': `Add to ${parameter.name}`});
    box.addEventListener('change', () => box.value && this.#set([...path, freeName(new Set(keysOf(value)), box.value)], 0));
    return html('div', rows.length > 0 ? 'stack' : 'boxes', ...rows, keysOf(defaults).length > 0 ? '' : box);
  }

  /**
   * @param {Slot} slot
   * @param {Json[]} items
   */
  #list({parameter, path}, items) {
    const {type, unit, name} = parameter;
    if (type === 'vector2' && !unit && items.length > 0 && items.every(isNumbers)) {
      const sample = () => [this.#samples(this.source), this.#get(['mask']) === undefined ? this.#samples(this.node) : undefined];
      const curve = new CurveControl(parameter, /** @type {Pair[]} */ (items), sample, (points, isFinal) => this.#set(path, points, isFinal));
      this.onSampled.push(() => curve.retrace());
      return curve.element;
    }
    const one = {...parameter, count: /** @type {const} */ ('one'), fallback: undefined};
    // The items are read afresh, since a control changes its own without a new form.
    const change = (/** @type {(now: Json[]) => Json[]} */ edit) => {
      const next = edit([this.#get(path) ?? []].flat());
      this.#set(path, next.length > 0 ? next : undefined);
    };
    const rows = () => items.map((value, at) => {
      const remove = iconButton('remove', `Remove ${name} ${at + 1}`, () => change((now) => now.filter((other, index) => index !== at)));
      const control = () => this.#single({parameter: one, path: [...path, at], value: this.#get([...path, at]) ?? value});
      if (type !== 'object' && type !== 'variant') return html('div', 'boxes', control(), remove);
      const raise = iconButton('up', `Move ${name} ${at + 1} up`, () => change((now) => [...now.slice(0, at - 1), now[at], now[at - 1], ...now.slice(at + 1)]));
      return this.#folded([...path, at], value, control, ...(at > 0 ? [raise] : []), remove);
    });
    const unused = type === 'node' ? ['', ...this.#readable(name).filter((each) => !items.includes(each))] : undefined;
    const add = unused ? dropDown(`Add to ${name}`, unused.map((each) => [each, each || 'Add…']), '', (each) => change((now) => [...now, each])) :
      button({class: 'button', 'aria-label': `Add to ${name}`}, () => {
        this.opened.add(String([...this.root, ...path, items.length]));
        change((now) => [...now, this.#newItem(one, now)]);
      }, icon('add'), 'Add');
    if (type !== 'vector2' || items.length === 0) return html('div', items.length > 0 ? 'stack' : 'boxes', ...rows(), add);
    return html('div', 'stack', this.#folded(path, `${items.length} points`, () => html('div', 'stack', ...rows(), add)));
  }

  /**
   * @param {Parameter} parameter
   * @param {Json[]} items
   */
  #newItem(parameter, items) {
    if (parameter.object?.name !== 'output') return parameter.type === 'vector2' ? [0, 0] : startingValue(parameter);
    return {node: this.session.ground, file: `${freeName(new Set(items.map((item) => String(item.file).replace(/\.\w+$/, ''))), 'map')}.png`};
  }

  /**
   * An item of a list, whose controls are made when it is unfolded.
   * @param {Path} path
   * @param {Json} item
   * @param {() => HTMLElement} makeContent
   * @param {HTMLElement[]} buttons
   */
  #folded(path, item, makeContent, ...buttons) {
    const titleOf = (/** @type {Json} */ now) => (isObject(now) ? Object.values(now) : [item]).filter(
      (value) => typeof value === 'string' && !value.startsWith('#')).join(' · ') || `Item ${Number(path.at(-1)) + 1}`;
    const title = html('span', 'clipped', titleOf(item));
    const details = html('details', {'data-place': placeOf(path)}, html('summary', {}, title, ...buttons));
    const key = String([...this.root, ...path]);
    const follow = () => {
      if (details.isConnected) this.opened[details.open ? 'add' : 'delete'](key);
      if (details.open && details.children.length === 1) details.append(makeContent());
    };
    details.addEventListener('toggle', follow);
    details.addEventListener('change', () => title.textContent = titleOf(this.#get(path)));
    details.open = this.opened.has(key);
    follow();
    return details;
  }
}
