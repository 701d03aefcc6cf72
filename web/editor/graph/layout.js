import {Graph as LayoutGraph, layout} from '@dagrejs/dagre';

/** @import {Graph} from '../job/graph.js' */
/** @import {Pair} from '../types.js' */
/** @typedef {{x: number, y: number, height: number, neighbours: Card[]}} Card */

// These match graph.css.
export const CARD_WIDTH = 196;
const [HEAD_HEIGHT, ROW_HEIGHT, LEAST_ROWS] = [38, 18, 4];
export const GAP = 44;

/**
 * @param {Graph} graph
 * @param {string} name
 */
export function cardHeight(graph, name) {
  return HEAD_HEIGHT + ROW_HEIGHT * Math.max(LEAST_ROWS, graph.inputs(name).length, 1 + graph.results(name).length);
}

/**
 * The library leaves lanes for long wires, which strews a large graph. This keeps its columns and their order, and moves
 * each card as near to its neighbours as the others in its column allow. `y` becomes the card's top.
 * @param {Card[]} cards
 */
function drawTogether(cards) {
  const columns = [...new Set(cards.map(({x}) => x))].map((x) => cards.filter((card) => card.x === x).sort((a, b) => a.y - b.y));
  for (const card of cards) card.y = 0;
  for (let round = 0; round < 30; ++round) {
    for (const column of columns) {
      /** @type {{sum: number, cards: [Card, number][]}[]} Cards that touch, each with the room that those above it take. */
      const runs = [];
      let above = 0;
      for (const card of column) {
        const wanted = card.neighbours.reduce((sum, {y}) => sum + y, 0) / (card.neighbours.length || 1);
        let run = {sum: wanted - above, cards: [/** @type {[Card, number]} */ ([card, above])]};
        for (let last; (last = runs.at(-1)) && last.sum / last.cards.length > run.sum / run.cards.length; runs.pop()) {
          run = {sum: last.sum + run.sum, cards: [...last.cards, ...run.cards]};
        }
        runs.push(run);
        above += card.height + GAP * 0.7;
      }
      for (const run of runs) for (const [card, room] of run.cards) card.y = run.sum / run.cards.length + room;
    }
  }
}

/**
 * Lays out every node, so that the wires run from left to right.
 * @param {Graph} graph
 * @returns {Map<string, Pair>}
 */
export function arrange(graph) {
  const names = [...graph.nodes.keys()];
  // Numbers stand for the names, some of which would mean something else to the library.
  const ids = new Map(names.map((name, index) => [name, `n${index}`]));
  const idOf = (/** @type {string} */ name) => /** @type {string} */ (ids.get(name));
  const drawing = new LayoutGraph().setGraph({rankdir: 'LR', nodesep: 22, ranksep: GAP, edgesep: 4});
  for (const name of names) drawing.setNode(idOf(name), {width: CARD_WIDTH, height: cardHeight(graph, name)});
  for (const name of names) {
    for (const input of graph.inputs(name)) {
      const weight = input === graph.mainInput(name) ? 4 : 1;
      for (const source of input.sources) drawing.setEdge(idOf(graph.owner(source) ?? name), idOf(name), {weight});
    }
    drawing.removeEdge(idOf(name), idOf(name));
  }
  layout(drawing);
  const cards = new Map(names.map((name) => [idOf(name), /** @type {Card} */ (drawing.node(idOf(name)))]));
  for (const [id, card] of cards) card.neighbours = (drawing.neighbors(id) ?? []).map((other) => /** @type {Card} */ (cards.get(other)));
  drawTogether([...cards.values()]);
  return new Map(names.map((name) => {
    const {x, y} = /** @type {Card} */ (cards.get(idOf(name)));
    return [name, [Math.round(x - CARD_WIDTH / 2), Math.round(y)]];
  }));
}

/**
 * The nearest place below `wanted` where a card covers no other.
 * @param {Graph} graph
 * @param {Map<string, Pair>} places
 * @param {Pair} wanted
 * @returns {Pair}
 */
export function freePlace(graph, places, [x, wanted], height = HEAD_HEIGHT + ROW_HEIGHT * LEAST_ROWS) {
  let y = wanted;
  for (const [name, [left, top]] of [...places].sort((a, b) => a[1][1] - b[1][1])) {
    const bottom = top + cardHeight(graph, name) + GAP / 2;
    if (Math.abs(left - x) < CARD_WIDTH + GAP / 4 && y < bottom && top < y + height + GAP / 4) y = bottom;
  }
  return [Math.round(x), Math.round(y)];
}

/**
 * A place for every node. One that has none, because it was typed into the file, goes beside what it reads.
 * @param {Graph} graph
 * @param {Record<string, Pair>} chosen
 * @param {Map<string, Pair>} earlier
 */
export function placeNodes(graph, chosen, earlier) {
  /** @type {Map<string, Pair>} */
  const places = new Map();
  for (const name of graph.nodes.keys()) {
    const place = Object.hasOwn(chosen, name) ? chosen[name] : earlier.get(name);
    if (place) places.set(name, place);
  }
  if (2 * places.size < graph.nodes.size) return arrange(graph);
  for (const name of [...graph.nodes.keys()].filter((each) => !places.has(each))) {
    const source = places.get(graph.owner(graph.inputs(name).flatMap(({sources}) => sources)[0]) ?? '');
    const reader = places.get(graph.readers(name)[0]?.node);
    const step = CARD_WIDTH + GAP;
    const [x, y] = source ? [source[0] + step, source[1]] : [(reader?.[0] ?? step) - step, reader?.[1] ?? 0];
    places.set(name, freePlace(graph, places, [x, y]));
  }
  return places;
}
