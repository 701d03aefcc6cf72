import {existsSync} from 'node:fs';
import {join} from 'node:path';
import {parse} from '../../web/editor/job/json_text.js';
import {HILLS, expect, test} from './support/fixtures.js';

async function expectBakeToMatch(artist, editor) {
  const shown = await artist.shownHeights();
  await artist.save();
  await editor.run('bake', 'job.json', '--set', 'outputs.0.file=height.tif', '-o', 'check');
  expect(shown.equals(await editor.heightsIn('check/height.tif'))).toBe(true);
  return shown;
}

test('a terrain that is built from nothing with the mouse bakes to the heights that were shown', async ({artist, editor, page}) => {
  await artist.open(await editor.start());
  await artist.press('Nothing');
  await artist.type('size 1', 129);
  await page.mouse.dblclick(...await artist.pointOn(artist.pane, 0.08, 0.4));
  await artist.pick('fbm');
  await artist.drag(artist.port('fbm'), await artist.pointOn(artist.pane, 0.36, 0.4));
  await artist.pick('erode');
  await artist.type('resolution', 65);
  const before = await artist.shownHeights();
  const slider = artist.inspector.getByLabel('strength slider');
  await artist.drag(slider, await artist.pointOn(slider, 0.2));
  expect((await artist.shownHeights()).equals(before)).toBe(false);

  await artist.press('Draw');
  await artist.pick('road');
  await artist.clickGround([0.4, 0.6], [0.5, 0.5], [0.62, 0.55]);
  await artist.press('Done');
  await artist.settle();
  await artist.drag(page.getByLabel('Point 2', {exact: true}), await artist.pointOn(artist.view, 0.5, 0.62));
  const unsculpted = await artist.shownHeights();

  await artist.press('Sculpt');
  await page.getByLabel('Brush radius', {exact: true}).waitFor();
  await artist.drag(await artist.pointOn(artist.view, 0.45, 0.45), await artist.pointOn(artist.view, 0.58, 0.45));
  await artist.save();
  const sculpted = await expectBakeToMatch(artist, editor);
  const rises = Array.from({length: 129 ** 2}, (item, at) => sculpted.readFloatLE(4 * at) - unsculpted.readFloatLE(4 * at));
  expect(Math.max(...rises)).toBeGreaterThan(5);
  expect(rises.filter((rise) => Math.abs(rise) > 0.001).length).toBeLessThan(rises.length / 10);
  expect(parse(editor.read())).toMatchObject({
    nodes: {erode: {input: 'fbm'}, road: {input: 'erode'}, strokes: {file: 'job.strokes.png'}, sculpted: {a: 'road', b: 'strokes'}},
    height: 'sculpted',
  });

  // Undoing a stroke that has been saved brings back the earlier picture.
  await artist.press('Undo');
  const undone = await expectBakeToMatch(artist, editor);
  expect(Math.max(...rises.map((rise, at) => Math.abs(undone.readFloatLE(4 * at) - unsculpted.readFloatLE(4 * at))))).toBeLessThan(0.001);
});

test('nodes are wired, renamed, copied, deleted and brought back, and a wire that cannot work is refused', async ({artist, editor, page}) => {
  editor.write('job.json', HILLS.replace('"steep":', '"paint": {"type": "color", "color": "#ff8000"},\n    "steep":'));
  await artist.open(await editor.start());
  const opened = editor.read();
  await artist.settle();
  for (const [source, port, reason] of [['worn', ['hills', 'amplitude'], /loop/], ['paint', ['worn', 'strength'], /not a colour/]]) {
    await artist.drag(artist.port(source), artist.port(...port), () => expect(page.locator('.hint')).toHaveText(reason));
    await expect(page.locator('#saved')).toHaveText('Saved');
  }
  await artist.drag(artist.port('hills'), artist.port('steep', 'input'));
  await artist.select('hills');
  await artist.type('Name', 'land');
  await artist.save();
  expect(editor.read()).toBe(opened.replace('"input": "worn"', '"input": "hills"').replaceAll('"hills"', '"land"'));
  expect(existsSync(join(editor.folder, 'job.layout.json'))).toBe(false);

  await artist.select('worn');
  await page.keyboard.press('Control+d');
  await expect(artist.card('worn_2')).toBeVisible();
  await page.keyboard.press('Control+f');
  await artist.pick('worn');
  await page.keyboard.press('Delete');
  await artist.save();
  expect(parse(editor.read())).toMatchObject({nodes: {worn_2: {input: 'land', resolution: 33}}, height: 'land', outputs: [{node: 'land'}]});
  for (let step = 0; step < 4; ++step) await page.keyboard.press('Control+z');
  await artist.save();
  expect(editor.read()).toBe(opened);
});

test('a fault shows on its node, and the last good picture stays', async ({artist, editor, page}) => {
  editor.write('job.json', HILLS.replace('"steep":', '"half": {"type": "divide", "a": "worn", "b": 2},\n    "steep":'));
  await artist.open(await editor.start());
  await artist.select('half');
  const good = await artist.shownHeights();
  await artist.type('b', 0);
  await expect(artist.card('half').locator('.fault')).toContainText('half');
  expect((await artist.shownHeights()).equals(good)).toBe(true);
  await artist.press('Undo');
  await expect(page.locator('.fault')).toHaveCount(0);
});

test('curves, ramps and painted masks are edited by hand, and the map reads out the bake’s heights', async ({artist, editor, page}) => {
  editor.write('job.json', HILLS.replace('"steep":', `"bent": {"type": "curve", "input": "hills", "points": [[-300, 0], [300, 1]]},
    "tint": {"type": "ramp", "input": "bent", "colors": ["#000000", "#ffffff"]},\n    "steep":`));
  await artist.open(await editor.start());
  await artist.select('bent');
  await page.mouse.click(...await artist.pointOn(artist.inspector.getByLabel('Curve'), 0.5, 0.2));
  await artist.select('tint');
  await page.mouse.click(...await artist.pointOn(artist.inspector.getByLabel('Colour ramp'), 0.5, 0.2));
  await artist.press('Map');
  await artist.press('Paint mask');
  await page.getByLabel('Brush radius', {exact: true}).waitFor();
  await artist.drag(await artist.pointOn(artist.view, 0.45), await artist.pointOn(artist.view, 0.55));
  await artist.save();
  const {nodes} = parse(editor.read());
  expect(nodes.bent.points[1]).toEqual([expect.closeTo(0, -1), expect.closeTo(0.84, 1)]);
  expect(nodes.tint.colors[1]).toEqual({position: expect.closeTo(0.5, 1), color: expect.stringMatching(/^#(b.)\1\1$/)});

  await artist.settle();
  await page.mouse.move(...await artist.pointOn(artist.view));
  await editor.run('bake', 'job.json', '--set', 'outputs.1={"node": "painted", "file": "mask.tif"}');
  const [height, mask] = [await editor.heightsIn('job/height.tif'), await editor.heightsIn('job/mask.tif')].map((map) => map.readFloatLE(4 * (32 * 65 + 32)));
  expect(mask).toBeGreaterThan(0.5);
  await expect(page.getByLabel('Under the pointer')).toHaveText(new RegExp(`^x 0.0 · z 0.0 · height ${height.toFixed(2)} m · .* painted ${Number(mask.toPrecision(4))}$`));
});
