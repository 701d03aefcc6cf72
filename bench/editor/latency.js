// Times the terrain editor in a real page: from a change in a control until its heights have arrived, at 513 samples a side.
// It then pans a graph of 200 nodes and drags one of them. Exits with 1 if a median misses its target.
//
// The view is not drawn meanwhile. With no GPU, drawing it would take the cores that are being measured.

import {readFileSync} from 'node:fs';
import {chromium} from '@playwright/test';
import {Artist} from '../../tests/editor/support/artist.js';
import {launchOptions} from '../../tests/editor/support/chromium.js';
import {Editor} from '../../tests/editor/support/editor.js';

const ROUNDS = Number(process.argv[2] ?? 11);
const AFTER = {measure: 'exact heights', target: 50};
const BEFORE = {measure: 'first answer', target: 150};

const median = (values) => [...values].sort((a, b) => a - b)[values.length >> 1];

function report(label, values, target, more = '') {
  const misses = target !== undefined && median(values) > target;
  if (misses) process.exitCode = 1;
  console.log(`${label.padEnd(56)} median ${median(values).toFixed(0).padStart(4)} ms, worst ${Math.max(...values).toFixed(0).padStart(4)} ms`,
    target === undefined ? '' : `(target ${target}${misses ? ', MISSED' : ''})`, more);
}

function serverMilliseconds({pid}) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(' ');
  return 10 * (Number(fields[13]) + Number(fields[14]));
}

function largeGraph() {
  const nodes = {n0: {type: 'fbm', amplitude: 600}, n1: {type: 'erode', input: 'n0'}};
  for (let at = 2; at < 200; at += 3) {
    nodes[`n${at}`] = {type: 'gradient', wavelength: 100 + at, amplitude: 3, seed: at};
    nodes[`n${at + 1}`] = {type: 'adjust', input: `n${at}`, scale: 1};
    nodes[`n${at + 2}`] = {type: 'add', a: `n${at - 1}`, b: `n${at + 1}`};
  }
  return {kind: 'terrain', size: 513, nodes, height: 'n199'};
}

async function withEditor(browser, job, use) {
  const editor = new Editor();
  const page = await browser.newPage({viewport: {width: 1400, height: 900}});
  try {
    editor.write('job.json', job);
    await page.addInitScript(() => {
      for (const name of ['drawElements', 'drawElementsInstanced']) WebGL2RenderingContext.prototype[name] = () => {};
    });
    const artist = new Artist(page);
    await artist.open(await editor.start());
    await artist.settle();
    await artist.press('Pin');
    await use(artist, editor);
  } finally {
    await page.close();
    await editor.close();
  }
}

/** Returns a function that gives the processor time of the page's main thread: script, style and layout. */
async function pageClock(page) {
  const session = await page.context().newCDPSession(page);
  await session.send('Performance.enable', {timeDomain: 'threadTicks'});
  return async () => 1000 * (await session.send('Performance.getMetrics')).metrics.find(({name}) => name === 'TaskDuration').value;
}

async function timeChange(artist, editor, label, [node, parameter, start], {measure, target}) {
  const {page} = artist;
  const pageMilliseconds = await pageClock(page);
  const box = artist.inspector.getByLabel(parameter, {exact: true});
  await artist.press('Find a node (Ctrl+F)');
  await artist.pick(node);
  const rounds = [];
  for (let round = 0; round <= ROUNDS; ++round) {
    await box.fill(String(start + round + 1));
    await page.evaluate(() => performance.clearMeasures());
    const before = [serverMilliseconds(editor), await pageMilliseconds()];
    await page.keyboard.press('Enter');
    await page.waitForFunction(() => performance.getEntriesByName('whole preview').length > 0, null, {polling: 100});
    const cpu = [serverMilliseconds(editor) - before[0], await pageMilliseconds() - before[1]];
    if (round > 0) rounds.push([await page.evaluate((name) => performance.getEntriesByName(name).at(-1).duration, measure), ...cpu]);
  }
  const [times, inServer, inPage] = [0, 1, 2].map((part) => rounds.map((round) => round[part]));
  report(`${label}: ${measure}`, times, target, `CPU with paint, points and thumbnails: ${median(inServer)} ms, and ${median(inPage).toFixed(0)} in the page`);
}

/** The page's own work for each move of the pointer. */
async function timeDrag(artist, label, from) {
  const {page} = artist;
  const busy = await pageClock(page);
  await page.mouse.move(...from);
  await page.mouse.down();
  const times = [];
  for (let step = 1; step <= 40; ++step) {
    const before = await busy();
    await page.mouse.move(from[0] + 4 * step, from[1] + step);
    await page.evaluate(() => new Promise(requestAnimationFrame));
    times.push(await busy() - before);
  }
  await page.mouse.up();
  report(label, times, 16);
}

const browser = await chromium.launch(launchOptions);
const example = (name) => readFileSync(`examples/terrain/${name}.json`, 'utf8');
await withEditor(browser, example('island'), async (artist, editor) => {
  await timeChange(artist, editor, 'island, after erosion', ['ground', 'b', 14], AFTER);
  await timeChange(artist, editor, 'island, before erosion', ['relief', 'amplitude', 1100], BEFORE);
});
await withEditor(browser, example('level'), async (artist, editor) => {
  await timeChange(artist, editor, 'level, its road', ['road', 'cut_angle', 25], AFTER);
  await timeChange(artist, editor, 'level, under its lake, river and road', ['knolls', 'amplitude', 50], {measure: AFTER.measure});
  await timeChange(artist, editor, 'level, before erosion', ['uplift', 'scale', 1350], BEFORE);
});
await withEditor(browser, largeGraph(), async (artist, editor) => {
  await timeChange(artist, editor, '200 nodes, after erosion', ['n101', 'wavelength', 700], {measure: AFTER.measure});
  await timeDrag(artist, '200 nodes, a frame of dragging one', await artist.pointOn(artist.card('n101').locator('header')));
  await artist.press('Show all nodes (F)');
  await timeDrag(artist, '200 nodes, a frame of panning them all', await artist.pointOn(artist.pane, 0.4, 0.9));
});
await browser.close();
