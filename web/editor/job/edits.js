// Changes to a job's graph. Each takes a Graph of the copy that is being edited, and changes that copy.

import {Graph, NUMBER, LIKE_INPUTS, POINTS, asObject} from './graph.js';
import {isObject} from './json_text.js';

/** @import {Json, NodeType, Pair, Parameter} from '../types.js' */

// These read the ground to make a mask, which their declarations cannot say.
const MASK_MAKERS = ['smoothstep', 'equal', 'occlusion', 'normalize'];
const STILL_WATERS = ['lakes', 'sea'];
const NEUTRAL_AT_ONE = ['multiply', 'divide', 'power'];

/** @param {Graph} graph The same job, as it is after a change. */
const afresh = (graph) => new Graph(graph.job, graph.catalogue, graph.included);

/** @param {Json} list */
const objectsIn = (list) => (Array.isArray(list) ? list.filter(isObject) : []);

/**
 * To two or three figures.
 * @param {number} value
 */
export const tidy = (value, figures = 3) => Number(value.toPrecision(figures));

/**
 * @param {{has: (name: string) => boolean}} taken
 * @param {string} wanted
 */
export function freeName(taken, wanted) {
  const stem = wanted.replace(/_\d+$/, '');
  let name = wanted;
  for (let number = 2; taken.has(name); ++number) name = `${stem}_${number}`;
  return name;
}

/**
 * What a parameter starts as, where it has no default or is being given a value.
 * @param {Parameter} parameter
 * @param {Pair} range Of the node's input.
 * @returns {Json}
 */
export function startingValue(parameter, [low, high] = [0, 1]) {
  if (parameter.fallback !== undefined) return parameter.fallback;
  const number = Math.min(Math.max(0, parameter.min ?? 0), parameter.max ?? Infinity);
  const at = (/** @type {number} */ share) => tidy(low + share * (high - low));
  if (parameter.count === 'list' && parameter.type === 'vector2') return [[at(0), at(0)], [at(1), at(1)]];
  return {
    ramp: ['#3f5a2a', '#8a7d55', '#f2f2f0'].map((color, index) => ({position: at(index / 2), color})),
    color: '#6f7a3a', vector2: [number, Math.max(number, 1)], vector3: number, size: 513, boolean: true,
    choice: parameter.choices[0], text: '', file: '', object: {}, variant: {type: parameter.family[0]?.name},
  }[parameter.type] ?? number;
}

/** @param {NodeType} type */
const shapesGround = (type) => (
  (type.signal === NUMBER || type.signal === LIKE_INPUTS) && !type.measures_ground && !MASK_MAKERS.includes(type.name));

/**
 * The job's "height", or else what its first preset or output writes.
 * @param {Json} job
 * @returns {string | undefined}
 */
export function groundOf(job) {
  const outputs = objectsIn(job.outputs);
  return job.height ?? (outputs.find((output) => output.preset) ?? outputs[0])?.node;
}

/**
 * Makes a node the finished ground. The files of heights and the scattered models follow.
 * @param {Graph} graph
 * @param {string} name
 */
export function makeGround(graph, name) {
  const {job} = graph;
  const old = groundOf(job);
  const outputs = objectsIn(job.outputs).filter(({node, file}) => node === old && !/\.(csv|geojson)$/i.test(file ?? ''));
  for (const output of old === undefined ? [] : outputs) output.node = name;
  if (objectsIn(job.outputs).length === 0) job.outputs = [{node: name, file: 'height.exr'}];
  for (const [each, node] of graph.nodes) {
    if (graph.signal(each) === POINTS && node.input === old) node.input = name;
  }
  job.height = name;
}

/**
 * @param {Graph} graph
 * @param {string} name
 * @param {string} key
 * @returns {[Json, string]} The object that holds an input, and its key there.
 */
function holderOf(graph, name, key) {
  const node = graph.job.nodes[name] = asObject(graph.job.nodes[name]);
  return key.startsWith('with.') ? [node.with ??= {}, key.slice('with.'.length)] : [node, key];
}

/**
 * A node that is wired onto the end of the ground becomes the ground.
 * @param {Graph} graph
 * @param {string} source
 * @param {string} name
 * @param {string} key
 */
export function connect(graph, source, name, key) {
  const [holder, own] = holderOf(graph, name, key);
  const isList = graph.inputs(name).find((input) => input.key === key)?.parameter?.count === 'list';
  holder[own] = isList ? [...new Set([holder[own] ?? [], source].flat())] : source;
  const type = graph.typeOf(name);
  const isOperand = key === graph.mainInput(name)?.key || key === 'b';
  const ground = groundOf(graph.job);
  // Erosion, a road and the like surely make ground, so they take over from anywhere after it. Still water changes none.
  const isSure = Boolean(type?.results.length) && graph.upstream(graph.owner(source) ?? source).has(ground ?? '');
  const follows = type && isOperand && shapesGround(type) && !STILL_WATERS.includes(type.name) && (source === ground || isSure) &&
    graph.readers(name).length === 0;
  if (follows && afresh(graph).signal(name) === NUMBER) makeGround(afresh(graph), name);
}

/**
 * @param {Graph} graph
 * @param {string} source
 * @param {string} name
 * @param {string} key
 * @param {string} [replacement]
 */
export function disconnect(graph, source, name, key, replacement) {
  const [holder, own] = holderOf(graph, name, key);
  const parameter = graph.inputs(name).find((input) => input.key === key)?.parameter;
  if (Array.isArray(holder[own])) {
    const left = holder[own].flatMap((/** @type {Json} */ item) => (item === source ? replacement ?? [] : item));
    holder[own] = left.length > 0 ? left : undefined;
  } else {
    const needsNumber = parameter?.required && parameter.type !== 'node';
    holder[own] = replacement ?? (needsNumber ? Number(NEUTRAL_AT_ONE.includes(holder.type)) : undefined);
  }
}

/**
 * Adds a node with values that show something at once.
 * @param {Graph} graph
 * @param {string} name
 * @param {Json} start Its type, and any values.
 * @param {{source?: string, range?: Pair, relief?: number}} surroundings What it reads and the range of that. With a
 *   relief in metres, noise and shapes are made as heights, and without one as masks.
 */
export function addNode(graph, name, start, {source, range, relief}) {
  const {job} = graph;
  const type = /** @type {NodeType} */ (graph.typeNamed(start.type));
  const node = (job.nodes ??= {})[name] = {...start};
  const grown = afresh(graph);
  const input = grown.mainInput(name) ?? (source ? grown.inputs(name).find(({key}) => key === 'with.ground') : undefined);
  if (source && input && !grown.refusal(source, name, input.key)) connect(grown, source, name, input.key);
  for (const parameter of type.parameters.filter((each) => node[each.name] === undefined)) {
    if (parameter.name === 'amplitude' && relief) node.amplitude = relief;
    if (parameter.name === 'seed' && [...graph.nodes.values()].some((other) => other.type === type.name)) {
      node.seed = 1 + Math.max(...[...graph.nodes.values()].map((other) => (other.type === type.name && Number(other.seed)) || 0));
    }
    if (!parameter.required || parameter.type === 'node' || parameter.type === 'file') continue;
    node[parameter.name] = NEUTRAL_AT_ONE.includes(type.name) ? 1 : startingValue(parameter, range);
  }
  if (type.name === 'smoothstep' && range && range[1] > range[0]) {
    [node.from, node.to] = [0.4, 0.6].map((share) => tidy(range[0] + share * (range[1] - range[0]), 2));
  }
  if (groundOf(job) === undefined && shapesGround(type) && !start.range) makeGround(afresh(graph), name);
}

/**
 * Makes whatever reads `source` read `name` instead, apart from what `name` is made from.
 * @param {Graph} graph
 * @param {string} source
 * @param {string} name
 */
export function takeOverReaders(graph, source, name) {
  const now = afresh(graph);
  for (const reader of now.readers(now.owner(source) ?? source)) {
    if (reader.source === source && !now.upstream(name).has(reader.node)) disconnect(now, source, reader.node, reader.key, name);
  }
}

/**
 * Replaces every reference to a node, wherever in the job it is.
 * @param {Graph} graph
 * @param {string} name
 * @param {(reference: string) => string | undefined} replace With nothing, whatever needs the node goes too.
 */
export function redirect(graph, name, replace) {
  const {job} = graph;
  for (const {node, key, source} of graph.readers(name)) disconnect(graph, source, node, key, replace(source));
  const follow = (/** @type {Json} */ holder, /** @type {string[]} */ keys) => keys.map((key) => {
    const one = (/** @type {Json} */ value) => (
      graph.owner(value) === name && (holder !== job.parameters || graph.isReadable(value)) ? replace(value) : value);
    const old = holder[key];
    holder[key] = Array.isArray(old) ? old.map(one).filter((item) => item !== undefined) : one(old);
    return old === undefined || (holder[key] !== undefined && (!old.length || holder[key].length > 0));
  });
  follow(job, ['height', 'color']);
  if (isObject(job.parameters) && replace(name) !== undefined) follow(job.parameters, Object.keys(job.parameters));
  if (Array.isArray(job.outputs)) {
    job.outputs = job.outputs.filter((/** @type {Json} */ output) => {
      if (!isObject(output)) return true;
      const [hasNode, hasLayers] = follow(output, ['node', 'layers', 'color', 'points']);
      if (!hasLayers) output.layers = undefined;
      return hasNode && (hasLayers || output.node !== undefined);
    });
  }
  if (Array.isArray(job.layers)) job.layers = job.layers.filter((/** @type {Json} */ layer) => !isObject(layer) || follow(layer, ['mask'])[0]);
}

/**
 * The chain closes up behind each, where what flows in can stand for what flowed out.
 * @param {Graph} graph
 * @param {string[]} names
 */
export function removeNodes(graph, names) {
  for (const name of names) {
    const now = afresh(graph);
    const type = now.typeOf(name);
    const source = now.mainInput(name)?.sources[0];
    const passes = source && type && shapesGround(type) && now.signal(source) === now.signal(name);
    // Only a line has a course to write.
    if (Array.isArray(now.job.outputs)) {
      now.job.outputs = now.job.outputs.filter((/** @type {Json} */ output) => output?.node !== name || !/\.(csv|geojson)$/i.test(output.file));
    }
    redirect(now, name, (reference) => (passes && reference === name ? source : undefined));
    delete now.job.nodes[name];
  }
}

/**
 * The copies read each other where their originals did.
 * @param {Graph} graph
 * @param {Record<string, Json>} nodes
 * @returns {Map<string, string>} The new name of each.
 */
export function pasteNodes(graph, nodes) {
  const taken = new Set(graph.nodes.keys());
  const names = new Map(Object.keys(nodes).map((name) => {
    const free = freeName(taken, name);
    taken.add(free);
    return [name, free];
  }));
  const copies = new Graph({nodes: structuredClone(nodes)}, graph.catalogue, graph.included);
  for (const name of names.keys()) {
    for (const {key, sources} of copies.inputs(name)) {
      const [holder, own] = holderOf(copies, name, key);
      const renamed = (/** @type {string} */ source) => {
        const owner = copies.owner(source);
        return owner && sources.includes(source) ? names.get(owner) + source.slice(owner.length) : source;
      };
      if (sources.length > 0) holder[own] = Array.isArray(holder[own]) ? holder[own].map(renamed) : renamed(holder[own]);
    }
    (graph.job.nodes ??= {})[/** @type {string} */ (names.get(name))] = copies.job.nodes[name];
  }
  return names;
}
