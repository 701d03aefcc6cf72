// Reads a job's nodes as a graph: their ports, their wires, and what flows along them.

import {isObject} from './json_text.js';

/** @import {Catalogue, Json, NodeType, Parameter} from '../types.js' */

/**
 * @typedef {object} Input
 * @property {string} key Such as "input", or "with.ground" for a parameter of an included graph.
 * @property {Parameter} [parameter]
 * @property {string[]} sources What it reads, each as "node" or "node.result".
 */

// As in shaders/terrain_node.h.
export const NUMBER = 0;
export const COLOR = 1;
export const LIKE_INPUTS = 3;
export const POINTS = 4;

/** @param {Parameter} parameter */
export const takesNode = ({type}) => type === 'node' || type === 'number_or_node' || type === 'color_or_node';

/** @param {Json} value */
const isReference = (value) => typeof value === 'string' && !value.startsWith('#') && !value.startsWith('$');

/** @param {Json} value */
const isColor = (value) => (
  (typeof value === 'string' && /^#(?!(..)\1\1$)/.test(value)) || (Array.isArray(value) && new Set(value).size > 1));

/**
 * A node may be written as the name of its type alone.
 * @param {Json} node
 * @returns {Json}
 */
export const asObject = (node) => (isObject(node) ? node : {type: node});

export class Graph {
  /** @type {Map<string, Input[]>} */
  #inputs = new Map();
  /** @type {Map<string, number>} */
  #signals = new Map();
  /** @type {Map<string, Set<string>>} */
  #upstream = new Map();

  /**
   * @param {Json} job
   * @param {Catalogue} catalogue
   * @param {Map<string, {type: string, signal: number}>} included The nodes of included graphs, by their full names.
   */
  constructor(job, catalogue, included) {
    this.job = job;
    this.catalogue = catalogue;
    this.included = included;
    /** @type {Map<string, Json>} */
    this.nodes = new Map(Object.entries(isObject(job.nodes) ? job.nodes : {}).map(([name, node]) => [name, asObject(node)]));
  }

  /** @param {string} type */
  typeNamed(type) {
    return this.catalogue.nodes.find(({name}) => name === type);
  }

  /** @param {string} name */
  typeOf(name) {
    return this.typeNamed(this.nodes.get(name)?.type);
  }

  /**
   * The node that "node", "node.result" or "include.node" leads to.
   * @param {Json} reference
   */
  owner(reference) {
    if (typeof reference !== 'string') return undefined;
    for (let end = reference.length; end > 0; end = reference.lastIndexOf('.', end - 1)) {
      if (this.nodes.has(reference.slice(0, end))) return reference.slice(0, end);
    }
    return undefined;
  }

  /**
   * Whether a value that might be any text is a node or a result. "land.tif" is not, even beside a node named land.
   * @param {Json} value
   */
  isReadable(value) {
    const owner = this.owner(value);
    if (owner === undefined) return false;
    const inner = [...this.included.keys()].filter((name) => name.startsWith(`${owner}.`));
    // What an include holds is unknown while it has a fault.
    if (inner.length === 0 && this.nodes.get(owner).type === 'include') return true;
    return [owner, ...inner].some((name) => value === name || this.results(name).includes(value));
  }

  /** @param {string} name */
  inputs(name) {
    let inputs = this.#inputs.get(name);
    if (inputs) return inputs;
    const node = this.nodes.get(name);
    const sourcesIn = (/** @type {Json} */ value) => [value].flat().filter(isReference);
    inputs = /** @type {Input[]} */ ((this.typeOf(name)?.parameters ?? []).filter(takesNode).map(
      (parameter) => ({key: parameter.name, parameter, sources: sourcesIn(node[parameter.name])})));
    if (node?.type === 'include') {
      const given = isObject(node.with) ? node.with : {};
      for (const [key, value] of Object.entries({...this.catalogue.looks[node.look], ...given})) {
        const sources = sourcesIn(given[key]).filter((source) => this.isReadable(source));
        if (sources.length > 0 || (node.look && isReference(value))) inputs.push({key: `with.${key}`, sources});
      }
    }
    this.#inputs.set(name, inputs);
    return inputs;
  }

  /**
   * The input that carries the ground through a node.
   * @param {string} name
   */
  mainInput(name) {
    return this.inputs(name).find(({key}) => key === 'input' || key === 'a');
  }

  /**
   * A node's further results, as references.
   * @param {string} name
   */
  results(name) {
    const type = this.typeNamed(this.included.get(name)?.type ?? this.nodes.get(name)?.type);
    const results = (type?.results ?? []).map((result) => `${name}.${result}`);
    return this.included.has(`${name}.color`) ? [...results, `${name}.color`] : results;
  }

  /** Everything that can be read. */
  references() {
    return [...new Set([...[...this.nodes.keys()].flatMap((name) => [name, ...this.results(name)]), ...this.included.keys()])];
  }

  /**
   * @param {string} reference
   * @returns {number}
   */
  signal(reference) {
    let signal = this.included.get(reference)?.signal ?? this.#signals.get(reference);
    if (signal !== undefined) return signal;
    // This ends a cycle that was typed into the file.
    this.#signals.set(reference, NUMBER);
    const type = this.typeOf(reference);
    signal = type?.signal ?? NUMBER;
    if (type?.signal === LIKE_INPUTS) {
      const given = this.inputs(reference).flatMap(({sources}) => sources).map((source) => this.signal(source) % POINTS);
      signal = Math.max(...given, type.takes_color.some((key) => isColor(this.nodes.get(reference)[key])) ? COLOR : NUMBER);
    }
    this.#signals.set(reference, signal);
    return signal;
  }

  /**
   * A node, and all that it is made from.
   * @param {string} name
   */
  upstream(name) {
    let found = this.#upstream.get(name);
    if (found) return found;
    found = new Set([name]);
    for (const each of found) {
      for (const source of this.inputs(each).flatMap(({sources}) => sources)) found.add(this.owner(source) ?? name);
    }
    this.#upstream.set(name, found);
    return found;
  }

  /**
   * The inputs that read any of a node's results.
   * @param {string} name
   */
  readers(name) {
    return [...this.nodes.keys()].flatMap((node) => this.inputs(node).flatMap(({key, sources}) => (
      sources.filter((source) => this.owner(source) === name).map((source) => ({node, key, source})))));
  }

  /**
   * Why a wire cannot work, or else nothing.
   * @param {string} source
   * @param {string} node
   * @param {string} key
   */
  refusal(source, node, key) {
    if (this.upstream(this.owner(source) ?? source).has(node)) return 'That would make a loop.';
    return this.#mismatch(this.signal(source), node, key, new Set());
  }

  /**
   * @param {number} signal
   * @param {string} node
   * @param {string} key
   * @param {Set<string>} seen
   * @returns {string}
   */
  #mismatch(signal, node, key, seen) {
    const type = /** @type {NodeType} */ (this.typeOf(node));
    if (key === type.takes_points) return signal === POINTS ? '' : `“${key}” takes a scatter node.`;
    if (signal === NUMBER || key.startsWith('with.')) return '';
    if (signal === POINTS) return `“${key}” cannot take points.`;
    if (!type.takes_color.includes(key)) return `“${key}” of ${node} takes numbers, and not a colour.`;
    if (type.signal !== LIKE_INPUTS || this.signal(node) !== NUMBER || seen.has(node)) return '';
    // The colour would flow on.
    seen.add(node);
    if (this.job.height === node) return `${node} is the ground, which cannot be a colour.`;
    return this.readers(node).map((reader) => this.#mismatch(signal, reader.node, reader.key, seen)).find(Boolean) ?? '';
  }
}
