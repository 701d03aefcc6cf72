import {readFileSync} from 'node:fs';
import {dirname, join} from 'node:path';
import {readFolder, readZip, writeZip} from './support/archives.js';
import {colorsAt, download, drop, expect, expectColor, sky, test, texturedModel} from './support/fixtures.js';
import {renderDroppedModel} from './support/main_path.js';

const button = (page, name) => page.getByRole('button', {name, exact: true});
const bytesOf = (...path) => readFileSync(join(...path), 'hex');

async function queue(page) {
  await button(page, 'Queue the job').click();
  await expect(page.locator('.badge')).toHaveText('Done');
}

test('a dropped model becomes the file of `kiln render`, and can be run again or refined', async ({farm, desk}) => {
  await farm.addWorker();
  const expected = await renderDroppedModel(farm, desk);
  await expect.poll(() => farm.ask('jobs'), 'previews leave no job').toMatchObject([{name: 'café.obj', fetched: false}]);
  const saved = await download(desk, button(desk, 'PNG'));
  expect(saved.name).toBe('café.png');
  expect(readFileSync(saved.path).equals(expected)).toBe(true);
  await expect.poll(() => farm.ask('jobs')).toMatchObject([{fetched: true}]);

  await button(desk, 'More samples').click();
  await expect(desk.getByRole('status')).toContainText('with 16 samples');
  await desk.getByRole('link', {name: 'Run again'}).click();
  await expect(desk.getByLabel('Samples')).toHaveValue('16');
  await desk.getByLabel('Environment').selectOption('Sky and sun');
  await desk.getByLabel('Elevation').fill('10');
  await desk.getByLabel('Tone map').selectOption('agx');
  await desk.getByLabel('Vignette').check();
  await desk.getByRole('group', {name: 'Passes'}).getByLabel('Motion').check();
  await expect(desk.getByText('A preview: small')).toBeVisible();
  await queue(desk);
  await farm.run('embedded', 'render', 'model/café.obj', '--size', '96x64', '--samples', '16', '-o', 'again.jpg',
    '--set', 'environment.sky.elevation=10', '--set', 'tonemap=agx', '--set', 'post.0.type=vignette');
  expect(bytesOf((await download(desk, button(desk, 'JPG'))).path)).toBe(bytesOf(farm.folder, 'again.jpg'));
  const isFetched = async () => (await farm.ask('jobs')).at(-1).fetched;
  expect(await isFetched(), 'its pass is in the EXR alone').toBe(false);
  await download(desk, button(desk, 'EXR'));
  await expect.poll(isFetched).toBe(true);
});

test('a zip becomes a turntable, which plays, and is saved as frames or a video', async ({farm, desk}) => {
  await farm.addWorker();
  const entries = texturedModel(farm).map((file) => ({file, name: `a  folder\\${file.split('/').at(-1)}`}));
  await drop(desk, writeZip(join(farm.folder, 'prop.zip'), [...entries, {name: '__MACOSX/._café.obj', text: 'twin'}]));
  await desk.getByLabel('Width').fill('64');
  await desk.getByLabel('Samples').fill('1');
  await desk.getByRole('combobox', {name: 'Motion'}).selectOption('Turntable');
  await desk.getByLabel('Turntable').fill('4');
  await queue(desk);
  const render = (...words) => farm.run('embedded', 'render', 'model/café.obj', '--size', '64x36', '--samples', '1', '--turntable', '4', ...words);

  await button(desk, 'Play').click();
  await expect.poll(() => desk.locator('video').evaluate((video) => video.currentTime > 0 && video.videoWidth)).toBe(64);
  await desk.keyboard.press('Escape');
  await render('-o', 'turn.mp4');
  await desk.getByLabel('Frames to download').fill('9');
  await button(desk, 'PNG zip').click();
  await expect(desk.getByRole('status')).toHaveText('The job has none of these frames.');
  await desk.getByLabel('Frames to download').fill('2-3');
  await render('--frames', '2-3', '-o', 'frames/café_####.png');
  expect(readZip((await download(desk, button(desk, 'PNG zip'))).path)).toEqual(readFolder(join(farm.folder, 'frames')));
  expect(await farm.ask('jobs'), 'looking, or saving a part, frees nothing').toMatchObject([{fetched: false}]);
  await desk.getByLabel('Frames to download').clear();
  expect(bytesOf((await download(desk, button(desk, 'MP4'))).path)).toBe(bytesOf(farm.folder, 'turn.mp4'));
});

test('a folder with a terrain job is baked for an engine, and saved as its folder', async ({farm, desk}) => {
  await farm.addWorker();
  farm.write('project/package.json', {name: 'no job'});
  const job = farm.write('project/maps/isle.json', {kind: 'terrain', size: 65, extent: 500, height: 'hills', nodes: {hills: {type: 'fbm'}}});
  // A page cannot make up a drop of a folder.
  const browser = await desk.context().newCDPSession(desk);
  const data = {items: [], files: [join(farm.folder, 'project')], dragOperationsMask: 1};
  for (const type of ['dragEnter', 'dragOver', 'drop']) await browser.send('Input.dispatchDragEvent', {type, x: 300, y: 300, data});
  await expect(desk.getByRole('heading', {name: '2 files'})).toBeVisible();
  await expect(desk.getByAltText('A preview of the job')).toBeVisible();
  await desk.getByLabel('Engine').selectOption('Unity');
  await queue(desk);
  await farm.run('embedded', 'bake', job, '--preset', 'unity', '-o', 'baked/isle');
  expect(readZip((await download(desk, button(desk, 'Zip'))).path)).toEqual(readFolder(join(farm.folder, 'baked')));
});

test('a still from the command line zooms, with its passes, and is left for `kiln fetch`', async ({farm, desk}) => {
  await farm.addWorker();
  const ball = {shape: 'sphere', position: [0, 0, -3]};
  const id = await farm.submit('wide.json', sky({size: [2400, 64], objects: [ball], passes: ['albedo', 'normal', 'depth', 'cryptomatte']}), '-o', 'wide.exr');
  await desk.getByRole('link', {name: 'wide.json'}).click();
  await button(desk, 'Full size').click();
  const image = desk.getByAltText('The picture at full size');
  await expectColor(image, [0, 0], [231, 124, 63]);
  await image.click();
  expect((await image.boundingBox()).width).toBe(2400);
  await button(desk, 'Normal').click();
  await expectColor(image, [0.5, 0.5], [128, 128, 255]);
  await button(desk, 'Depth').click();
  await expectColor(image, [0.5, 0.5], [255, 255, 255]);
  await button(desk, 'CryptoObject00').click();
  await expect.poll(async () => (await colorsAt(image, [0.5, 0.5]))[0]).not.toEqual([255, 255, 255]);
  await expectColor(image, [0, 0], [0, 0, 0]);
  await desk.keyboard.press('Escape');

  const saved = await download(desk, button(desk, 'EXR'));
  expect(await farm.ask('jobs')).toMatchObject([{fetched: false}]);
  await farm.ask('fetch', id);
  expect(bytesOf(saved.path)).toBe(bytesOf(farm.folder, 'wide.exr'));

  await button(desk, 'More samples').click();
  await expect(desk.getByRole('status')).toHaveText('Job 2 is queued, with 4 samples.');
  await farm.run('embedded', 'render', 'wide.json', '--samples', '4', '-o', 'finer.exr');
  await expect(desk.getByText('Render #2')).toBeVisible();
  expect(bytesOf((await download(desk, button(desk, 'EXR'))).path)).toBe(bytesOf(farm.folder, 'finer.exr'));
});

test('an upload outlasts its gateway, and no chunk is sent twice', async ({farm, gateway, desk}) => {
  const model = farm.write('large.obj', `v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n${Array.from({length: 1_300_000}, (_, line) => `# ${line}\n`).join('')}`);
  const stored = [];
  desk.on('response', (response) => response.url().includes('/api/chunk') && response.ok() && stored.push(response.url()));
  let passed = 0;
  await desk.route('**/api/chunk?*', (route) => (++passed === 1 ? route.continue() : route.abort()));
  await desk.getByRole('link', {name: 'New job'}).click();
  await desk.locator('input[multiple]').setInputFiles(model);
  await expect(desk.getByText('This carries on when it is back')).toBeVisible();
  await expect.poll(() => stored.length).toBe(1);
  await gateway.kill();
  await desk.unrouteAll();
  await farm.startGateway({listen: new URL(gateway.origin).host});
  await expect(desk.getByText('No worker is connected, so the preview waits')).toBeVisible();
  // Three chunks, and their list.
  expect([stored.length, new Set(stored).size]).toEqual([4, 4]);
});

test('what cannot be rendered says why, and queues nothing', async ({farm, desk}) => {
  await drop(desk, farm.write('shot.blend', 'BLENDER'));
  await expect(desk.getByText('The gateway does not open .blend files')).toBeVisible();
  await desk.locator('input[webkitdirectory]').setInputFiles(dirname(farm.write('notes/a.txt', 'hello')));
  await expect(desk.getByText('There is no job here, and no model ending in .gltf')).toBeVisible();
  // So many that they are listed in parts.
  const notes = Array.from({length: 1000}, (_, index) => farm.write(`notes/${index}.txt`, ''));
  await drop(desk, ...notes, farm.write('shot.json', {scene: 'absent.glb'}));
  await expect(desk.getByRole('region', {name: 'Preview'})).toContainText('absent.glb: there is no such file');
  await button(desk, 'Queue the job').click();
  await expect(desk.locator('footer')).toContainText('absent.glb: there is no such file');
  expect(await farm.ask('jobs')).toEqual([]);
});

test('a job that was cancelled gives the frames that it has, and says why not the others', async ({farm, desk}) => {
  await farm.addWorker();
  const id = await farm.submit('long.json', sky({samples: 64, animated_seed: true}), '--frames', '1-2000');
  await desk.getByRole('link', {name: 'long.json'}).click();
  await desk.getByLabel('Frames to download').fill('1-2');
  const frames = async () => Object.keys(readZip((await download(desk, button(desk, 'EXR zip'))).path));
  expect(await frames()).toEqual(['long_0001.exr', 'long_0002.exr']);
  await farm.ask('cancel', id);
  expect(await frames()).toEqual(['long_0001.exr', 'long_0002.exr']);
  await desk.getByLabel('Frames to download').clear();
  await button(desk, 'EXR zip').click();
  await expect(desk.getByRole('status')).toHaveText('Job 1 was cancelled before all of this was made.');
});
