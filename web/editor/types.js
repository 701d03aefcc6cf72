// What the editor's server sends. editor/catalogue.cpp and editor/preview.h are the other side.

/** @typedef {any} Json A value as the user wrote it, which may be wrong in any way. */
/** @typedef {[number, number]} Pair */
/** @typedef {(string | number)[]} Path */

/**
 * @typedef {object} Parameter
 * @property {string} name
 * @property {string} type
 * @property {'one' | 'list' | 'named'} count
 * @property {boolean} required
 * @property {string} unit
 * @property {(string | number | boolean)[]} choices
 * @property {Declaration[]} family
 * @property {string} help
 * @property {Json} [fallback]
 * @property {number} [min]
 * @property {number} [max]
 * @property {Declaration} [object]
 */

/** @typedef {{name: string, help: string, parameters: Parameter[]}} Declaration */

/**
 * @typedef {Declaration & {signal: number, results: string[], takes_color: string[], takes_points: string,
 *   measures_ground: boolean}} NodeType
 */

/** @typedef {{job: Declaration, nodes: NodeType[], looks: Record<string, Record<string, Json>>}} Catalogue */

/** @typedef {{node: string, place: string, cause: string}} Fault */

/**
 * A window of a grid that covers the map.
 * @typedef {{grid: Pair, start: Pair, size: Pair, extent: Pair}} GridWindow
 */

/**
 * A packet's head. `floats` gives what one of its [start, count] pairs stands for.
 * @typedef {Record<string, Json> & {kind: string, floats: (span: Pair) => Float32Array}} Packet
 */

export {};
