// Edits JSON as text, so that its comments, its spacing and the order of its keys stay as the user wrote them.

import {createScanner, findNodeAtLocation, getNodeValue, parseTree} from 'jsonc-parser';

/** @import {Node, ParseError} from 'jsonc-parser' */
/** @import {Json, Path} from '../types.js' */
/** @typedef {{start: number, end: number, text: string}} Edit */

/** @param {Json} value */
export const isObject = (value) => typeof value === 'object' && value !== null && !Array.isArray(value);

/** @param {Json} object */
export const keysOf = (object) => Object.keys(object).filter((key) => object[key] !== undefined);

/**
 * @param {Json} object
 * @param {string} key Which may be "constructor", or any other name of a user's.
 */
export const own = (object, key) => (Object.hasOwn(object, key) ? object[key] : undefined);

/**
 * The order of keys does not count.
 * @param {Json} a
 * @param {Json} b
 * @returns {boolean}
 */
export function equal(a, b) {
  if (Array.isArray(a) && Array.isArray(b)) return a.length === b.length && a.every((item, at) => equal(item, b[at]));
  if (!isObject(a) || !isObject(b)) return a === b;
  const keys = keysOf(a);
  return keys.length === keysOf(b).length && keys.every((key) => equal(a[key], own(b, key)));
}

/** @param {string} text */
function treeOf(text) {
  /** @type {ParseError[]} */
  const errors = [];
  const tree = parseTree(text, errors);
  if (tree?.type === 'object' && errors.length === 0) return tree;
  throw new Error(`line ${text.slice(0, errors[0]?.offset ?? 0).split('\n').length} is not valid JSON`);
}

/**
 * Its objects have no prototype, so any name can be a key. Throws unless the text is an object.
 * @param {string} text
 * @returns {Json}
 */
export const parse = (text) => getNodeValue(treeOf(text));

/**
 * On one line, with the spaces that a person would type.
 * @param {Json} value
 * @returns {string}
 */
export function inline(value) {
  if (Array.isArray(value)) return `[${value.map(inline).join(', ')}]`;
  if (!isObject(value)) return JSON.stringify(value);
  return `{${keysOf(value).map((key) => `${JSON.stringify(key)}: ${inline(value[key])}`).join(', ')}}`;
}

const endOf = (/** @type {Node} */ node) => node.offset + node.length;

/**
 * Where the first item is that one list has and a shorter one lacks. An item that was only changed is not such a one.
 * @param {Json[]} longer
 * @param {Json[]} shorter
 */
function firstExtra(longer, shorter) {
  const surplus = longer.length - shorter.length;
  let end = shorter.length;
  while (end > 0 && equal(shorter[end - 1], longer[end - 1 + surplus])) --end;
  /** @type {Map<string, Json[]>} */
  const unmatched = new Map();
  for (const item of shorter.slice(0, end)) unmatched.set(inline(item), [...unmatched.get(inline(item)) ?? [], item]);
  const extras = [...longer.slice(0, end + surplus).entries()].filter(([, item]) => unmatched.get(inline(item))?.pop() === undefined);
  const changed = [...unmatched.values()].flat().filter(isObject);
  const likeness = (/** @type {Json} */ item) => (
    isObject(item) ? Math.max(0, ...changed.map((other) => keysOf(item).filter((key) => equal(item[key], own(other, key))).length)) : 0);
  const ranked = extras.map(([at, item]) => [at, likeness(item)]).sort((a, b) => a[1] - b[1] || b[0] - a[0]);
  return ranked.slice(0, surplus).reduce((first, [at]) => Math.min(first, at), Infinity);
}

/**
 * The key that a value had before it was renamed. A node may also have been edited since.
 * @param {Node[][]} gone Keys that are no longer wanted, with their values.
 * @param {Json} value
 */
function formerKey(gone, value) {
  const isAlike = (/** @type {Json} */ old) => typeof value?.type === 'string' && old?.type === value.type;
  return (gone.find(([, item]) => equal(getNodeValue(item), value)) ?? gone.find(([, item]) => isAlike(getNodeValue(item))))?.[0];
}

/** Finds the edits that bring one text nearer to a value. Each list or object gains or loses one item at a time. */
class Patch {
  /** @type {Edit[]} */
  edits = [];

  /** @param {string} text */
  constructor(text) {
    this.text = text;
    this.newline = text.includes('\r\n') ? '\r\n' : '\n';
  }

  /**
   * @param {Node} node
   * @param {Json} value
   */
  compare(node, value) {
    const items = node.children ?? [];
    if (node.type === 'object' && isObject(value)) {
      this.#compareKeys(node, value);
    } else if (node.type === 'array' && Array.isArray(value)) {
      if (items.length > value.length) {
        this.#remove(node, firstExtra(items.map(getNodeValue), value));
      } else if (items.length < value.length) {
        const at = firstExtra(value, items.map(getNodeValue));
        this.#insert(node, at, inline(value[at]));
      } else {
        items.forEach((item, at) => this.compare(item, value[at]));
      }
    } else if (node.children || node.value !== value) {
      this.#replace(node.offset, endOf(node), inline(value));
    }
  }

  /**
   * @param {Node} node
   * @param {Json} value
   */
  #compareKeys(node, value) {
    const pairs = (node.children ?? []).map((property) => /** @type {Node[]} */ (property.children));
    const written = pairs.map(([key]) => key.value);
    const gone = written.findIndex((key) => own(value, key) === undefined);
    const known = new Set(written);
    const added = keysOf(value).find((key) => !known.has(key));
    const renamed = added === undefined ? undefined : formerKey(pairs.filter(([key]) => own(value, key.value) === undefined), value[added]);
    if (renamed) {
      this.#replace(renamed.offset, endOf(renamed), JSON.stringify(added));
    } else if (added !== undefined) {
      // A job's own long lists start empty, and so get a line for each item.
      const isLong = !node.parent && Array.isArray(value[added]) && isObject(value[added][0]);
      this.#insert(node, pairs.length, `${JSON.stringify(added)}: ${isLong ? '[]' : inline(value[added])}`);
    } else if (gone >= 0) {
      this.#remove(node, gone);
    } else {
      for (const [key, item] of pairs) this.compare(item, value[key.value]);
    }
  }

  /**
   * @param {number} start
   * @param {number} end
   */
  #replace(start, end, text = '') {
    this.edits.push({start, end, text});
  }

  /**
   * Where the next token that passes the test starts. A comment is one token.
   * @param {number} from
   * @param {RegExp} test
   */
  #find(from, test) {
    const scanner = createScanner(this.text);
    scanner.setPosition(from);
    do scanner.scan();
    while (scanner.getTokenOffset() < this.text.length && !test.test(this.text[scanner.getTokenOffset()]));
    return scanner.getTokenOffset();
  }

  /** @param {number} offset */
  #lineStart(offset) {
    return this.text.lastIndexOf('\n', offset - 1) + 1;
  }

  /** @param {number} offset */
  #indent(offset) {
    return /^[ \t]*/.exec(this.text.slice(this.#lineStart(offset), offset))?.[0] ?? '';
  }

  /** @param {number} offset */
  #startsLine(offset) {
    return this.#lineStart(offset) + this.#indent(offset).length === offset;
  }

  /**
   * @param {Node} parent
   * @param {number} index
   * @param {string} item
   */
  #insert(parent, index, item) {
    const items = parent.children ?? [];
    if (items.length === 0) {
      const isOfJob = !parent.parent?.parent?.parent;
      const outer = this.#indent(parent.offset);
      const inside = this.text.slice(parent.offset + 1, endOf(parent) - 1);
      const line = this.newline + outer + (outer || '  ');
      const text = isOfJob ? `${inside.trimEnd()}${line}${item}${this.newline}${outer}` : inside + item;
      this.#replace(parent.offset + 1, endOf(parent) - 1, text);
      return;
    }
    const gap = this.#startsLine(items[0].offset) ? this.newline + this.#indent(items[0].offset) : ' ';
    if (index === 0) {
      this.#replace(items[0].offset, items[0].offset, `${item},${gap}`);
      return;
    }
    // A comment at the end of a line stays with the item on that line.
    const before = endOf(items[index - 1]);
    const isLast = index === items.length;
    const after = isLast ? before : this.#find(before, /,/) + 1;
    const lineEnd = this.#find(after, /[^ \t/]/);
    const at = gap !== ' ' && /[\r\n]/.test(this.text[lineEnd]) ? lineEnd : after;
    this.#replace(before, at, `${isLast ? ',' : ''}${this.text.slice(before, at)}${gap}${item}${isLast ? '' : ','}`);
  }

  /**
   * @param {Node} parent
   * @param {number} index
   */
  #remove(parent, index) {
    const {text} = this;
    const items = /** @type {Node[]} */ (parent.children);
    let start = items[index].offset;
    let end = endOf(items[index]);
    const isBlank = (/** @type {number} */ from, /** @type {number} */ to) => text.slice(from, to).trim() === '';
    const lineEnd = () => this.#find(end, /[^ \t]/);
    if (items.length === 1 && isBlank(parent.offset + 1, start) && isBlank(end, endOf(parent) - 1)) {
      this.#replace(parent.offset + 1, endOf(parent) - 1);
      return;
    }
    const isLast = index === items.length - 1;
    if (items.length > 1) {
      const comma = this.#find(isLast ? endOf(items[index - 1]) : end, /,/);
      if (isLast && isBlank(comma + 1, start) && text[lineEnd()] !== '/') {
        this.#replace(comma, end);
        return;
      }
      if (!isLast && isBlank(end, comma)) end = comma + 1;
      else this.#replace(comma, comma + 1);
    }
    end = lineEnd();
    if (/[\r\n]/.test(text[end])) {
      if (this.#startsLine(start)) end += text[end] === '\r' ? 2 : 1;
      while (/[ \t]/.test(text[start - 1])) --start;
    }
    this.#replace(start, end);
  }

  apply() {
    let {text} = this;
    for (const edit of this.edits.sort((a, b) => b.start - a.start)) {
      text = text.slice(0, edit.start) + edit.text + text.slice(edit.end);
    }
    return text;
  }
}

/**
 * Changes as little of the text as will make it hold the value. New keys come last in their object.
 * @param {string} text
 * @param {Json} value
 */
export function patchText(text, value) {
  // As JSON, since what it cannot hold would never be reached.
  const wanted = JSON.parse(JSON.stringify(value));
  for (;;) {
    const patch = new Patch(text);
    patch.compare(treeOf(text), wanted);
    if (patch.edits.length === 0) return text;
    text = patch.apply();
  }
}

/**
 * The key keeps its place among the others.
 * @param {string} text
 * @param {Path} path
 * @param {string} name
 */
export function renameKey(text, path, name) {
  const key = findNodeAtLocation(treeOf(text), path)?.parent?.children?.[0];
  return key ? text.slice(0, key.offset) + JSON.stringify(name) + text.slice(endOf(key)) : text;
}

/**
 * Joins two sets of changes to one value. Where they differ, mine win, and the place is added to `clashes`.
 * @param {Json} base
 * @param {Json} mine
 * @param {Json} theirs
 * @param {string[]} clashes
 * @returns {Json}
 */
export function merge(base, mine, theirs, clashes, place = '') {
  if (equal(mine, base)) return theirs;
  if (equal(theirs, base) || equal(theirs, mine)) return mine;
  const sides = [base, mine, theirs];
  if (sides.every(isObject)) {
    return Object.fromEntries([...new Set([...keysOf(theirs), ...keysOf(mine)])].map((key) => [key,
      merge(own(base, key), own(mine, key), own(theirs, key), clashes, place ? `${place}.${key}` : key)]));
  }
  clashes.push(place || 'the whole job');
  return mine;
}
