import {readFileSync} from 'node:fs';
import {expect, test} from '@playwright/test';
import {JobDocument} from '../../web/editor/job/document.js';
import {redirect} from '../../web/editor/job/edits.js';
import {Graph} from '../../web/editor/job/graph.js';
import {merge, parse, patchText, renameKey} from '../../web/editor/job/json_text.js';
import {HILLS} from './support/fixtures.js';

const plain = (value) => JSON.parse(JSON.stringify(value));

function edited(text, change) {
  const job = parse(text);
  change(job);
  return patchText(text, job);
}

test('an edit changes only its own text', () => {
  const cases = [
    [(job) => job.nodes.hills.amplitude = 450.5, '300', '450.5'],
    [(job) => job.nodes.hills.seed = 2, '300}', '300, "seed": 2}'],
    [(job) => delete job.nodes.hills.wavelength, '"wavelength": 900, ', ''],
    [(job) => delete job.nodes.hills.amplitude, ', "amplitude": 300', ''],
    [(job) => delete job.extent, '  "extent": 2000,\n', ''],
    [(job) => delete job.size, '"size": 65,   ', ''],
    [(job) => job.nodes.sea = {type: 'sea', input: 'worn'}, '"worn"}\n', '"worn"},\n    "sea": {"type": "sea", "input": "worn"}\n'],
    [(job) => delete job.nodes.steep, ', /* the valleys */\n    "steep": {"type": "slope", "input": "worn"}', ' /* the valleys */'],
    [(job) => job.outputs.unshift({node: 'hills'}), '    {"node": "worn"', '    {"node": "hills"},\n    {"node": "worn"'],
    [(job) => job.layers = [{type: 'grass'}, {type: 'rock'}], '  ]\n', '  ],\n  "layers": [\n    {"type": "grass"},\n    {"type": "rock"}\n  ]\n'],
  ];
  for (const [change, before, after] of cases) {
    const expected = HILLS.replace(before, after);
    expect(edited(HILLS, change)).toBe(expected);
    expect(edited(HILLS.replaceAll('\n', '\r\n'), change)).toBe(expected.replaceAll('\n', '\r\n'));
  }
  expect(renameKey(HILLS, ['nodes', 'steep'], 'a "b"')).toBe(HILLS.replace('"steep"', '"a \\"b\\""'));
});

test('a renamed node keeps its place and its comments, even if it was edited too', () => {
  const text = HILLS.replace('900, ', '900, // wide\n      ');
  for (const amplitude of [300, 450]) {
    const expected = text.replaceAll('"hills"', '"land"').replace('300', amplitude);
    expect(patchText(text, parse(expected))).toBe(expected);
  }
});

test('the items that stay in a list keep their own text', () => {
  const list = (...items) => `{"outputs": [\n  ${items.join(',\n  ')}\n]}`;
  const [water, road, river] = ['{"node": "river.water"}', '{"file": "road.csv", /* for the cars */ "node": "road"}', '{"node": "river"}'];
  const moved = road.replace('"road"', '"lane"');
  for (const [before, after] of [[[water, road, river], [road]], [[road], [water, road, river]], [[road, river], [moved]], [[water, road], [moved]], [[water, road, water], [road, water]]]) {
    expect(patchText(list(...before), parse(list(...after)))).toBe(list(...after));
  }
});

test('a rename leaves alone a file that has the node’s name', () => {
  const job = (name) => ({
    parameters: {dem: 'land.tif', ground: name, wet: `${name}.flow`},
    nodes: {land: {type: 'erode'}, more: {type: 'include', with: {dem: 'land.tif', ground: name}}},
  });
  const graph = new Graph(job('land'), {nodes: [{name: 'erode', parameters: [], results: ['flow']}], looks: {}}, new Map());
  redirect(graph, 'land', (reference) => reference.replace('land', 'hills'));
  expect(graph.job).toEqual(job('hills'));
});

test('undoing never takes back what another program saved', () => {
  const doc = new JobDocument({text: HILLS, layout: {}, pictures: {}});
  doc.edit((job) => job.nodes.hills.amplitude = 450);
  const theirs = HILLS.replace('broad', 'new').replace('900', '1200');
  doc.adopt(theirs, theirs.replace('300', '450'));
  doc.undo();
  expect([doc.now.text, doc.canUndo]).toEqual([theirs, false]);
  const later = theirs.replace('valleys', 'dales');
  doc.adopt(later, later);
  doc.redo();
  expect(doc.now.text).toBe(later.replace('300', '450'));
});

test('numbers that are not edited keep their spelling', () => {
  const text = '{"seed": 12345678901234567890, "a": 1.50, "b": 1e3, "constructor": 1, "__proto__": 2}';
  expect(edited(text, (job) => job.constructor = 3)).toBe(text.replace('r": 1', 'r": 3'));
});

test('any series of edits gives the value, and keeps every comment between the nodes', () => {
  let state = 1;
  const random = (count) => (state = state * 48271 % 2147483647) % count;
  const anyValue = (depth) => [() => random(100) / 8, () => `a // b, "${random(9)}"]`, () => null,
    () => Array.from({length: random(4)}, () => anyValue(depth + 1)),
    () => Object.fromEntries(Array.from({length: random(4)}, () => [`k${random(6)}`, anyValue(depth + 1)]))][random(depth > 2 ? 3 : 5)]();
  const mutate = (holder, depth) => {
    const keys = Object.keys(holder);
    const key = keys[random(keys.length || 1)];
    if (holder[key] && typeof holder[key] === 'object' && random(3) > 0) mutate(holder[key], depth + 1);
    else if (Array.isArray(holder)) holder.splice(random(holder.length + 1), random(3), ...Array.from({length: random(3)}, () => anyValue(depth)));
    else if (random(2) === 0) delete holder[key];
    else holder[random(2) === 0 ? `n${random(50)}` : key ?? 'k'] = anyValue(depth);
  };
  const odd = '{"nodes": { /*a*/ "x" /*b*/ : 1 /*c*/ , // d,\n"y": 2 // e\n, "z": 3\n// f\n}}';
  for (const original of [readFileSync('examples/terrain/level.json', 'utf8'), HILLS, odd]) {
    const comments = (text) => text.replace(/"(\\.|[^"\\])*"(\s*\/\*b\*\/)?/g, '').match(/\/\/.*|\/\*.*?\*\//g).map((comment) => comment.trim());
    for (let round = 0; round < 6; ++round) {
      let text = original;
      for (let step = 0; step < 12; ++step) {
        const job = parse(text);
        for (let count = 1 + random(4); count > 0; --count) mutate(job.nodes, 0);
        text = patchText(text, job);
        expect(plain(parse(text))).toEqual(plain(job));
      }
      expect(comments(text)).toEqual(comments(original));
    }
  }
});

test('changes to different keys merge, and those to one key clash', () => {
  const base = {nodes: {a: {x: 1, y: 1}, b: {x: 1}, c: {x: 1}}};
  const clashes = [];
  const merged = merge(base, {nodes: {a: {x: 2, y: 1}, b: {x: 2}, c: {x: 2}, d: {}}}, {nodes: {a: {x: 1, y: 3}, b: {x: 3}}, size: 9}, clashes);
  expect(plain(merged)).toEqual({nodes: {a: {x: 2, y: 3}, b: {x: 2}, c: {x: 2}, d: {}}, size: 9});
  expect(clashes).toEqual(['nodes.b.x', 'nodes.c']);
});
