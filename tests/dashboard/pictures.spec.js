import {readFileSync} from 'node:fs';
import {join} from 'node:path';
import {colorsAt, endless, expect, expectColor, sky, test} from './support/fixtures.js';

// The sRGB curve's values for 0.8, 0.2 and 0.05.
const SKY = [231, 124, 63];

const pictureOf = (page) => page.getByRole('img', {name: 'The job’s picture so far'});

async function openJob(page, id) {
  await page.locator(`a[href="#/jobs/${id}"]`).click();
  await expect(page.getByRole('region', {name: 'Progress'})).toBeVisible();
}

/** The colour in the middle of a picture file. */
async function colorOfFile(browser, path) {
  const page = await browser.newPage();
  await page.setContent(`<img src="data:image/png;base64,${readFileSync(path).toString('base64')}">`);
  const [color] = await colorsAt(page.locator('img'), [0.5, 0.5]);
  await page.close();
  return color;
}

test('a draft fills the picture at once, and its tiles appear as they land', async ({farm, dashboard}) => {
  await openJob(dashboard, await farm.submit('sky.json', endless()));
  await expect(dashboard.getByText('Waiting for the first tile')).toBeVisible();
  await farm.addWorker();
  for (const corner of [0.005, 0.99]) await expectColor(pictureOf(dashboard), [corner, corner], SKY);

  const tally = async () => (await dashboard.locator('.tally').textContent()).replaceAll(',', '').match(/\d+/g).map(Number);
  const [before, all] = await tally();
  expect(before).toBeLessThan(all);
  await expect.poll(async () => (await tally())[0]).toBeGreaterThan(before);
});

test('the overlays say who made each tile and how long it took, even after a restart', async ({farm, dashboard}) => {
  const worker = await farm.addWorker();
  const id = await farm.submit('sky.json', sky({post: [{type: 'vignette'}]}), '--tile', 64);
  await farm.ask('watch', id);
  await farm.killServer();
  await farm.startServer();
  await openJob(dashboard, id);

  await dashboard.getByRole('button', {name: 'Workers'}).click();
  await expect(dashboard.locator('.legend')).toHaveText(`${worker.name}6`);
  await dashboard.getByRole('button', {name: 'Time'}).click();
  await expect(dashboard.locator('.legend')).toContainText(/Median [\d.]+ m?s/);
  await dashboard.getByRole('application').focus();
  for (const key of ['ArrowRight', 'ArrowRight', 'ArrowDown']) await dashboard.keyboard.press(key);
  await expect(dashboard.getByText(`Tile at 64, 64: made by ${worker.name} in`)).toBeVisible();
  await expect(dashboard.locator('.stages li .wrapped')).toHaveText(['trace', 'vignette']);
});

test('a picture is tone-mapped as its file is', async ({farm, dashboard, browser}) => {
  await farm.addWorker();
  const id = await farm.submit('sky.json', sky({tonemap: {type: 'aces', exposure: 'auto'}}), '-o', 'sky.png');
  await farm.ask('fetch', id);
  const expected = await colorOfFile(browser, join(farm.folder, 'sky.png'));
  expect(Math.abs(expected[0] - SKY[0])).toBeGreaterThan(10);
  await expectColor(dashboard.locator('.thumbnail img'), [0.5, 0.5], expected);
  await openJob(dashboard, id);
  await expectColor(pictureOf(dashboard), [0.5, 0.5], expected);
});

test('an animation has a strip of frames, exposed as their files are', async ({farm, dashboard, browser}) => {
  await farm.addWorker();
  const job = sky({size: [48, 32], tonemap: {type: 'standard', exposure: 'auto'}});
  const id = await farm.submit('sky.json', job, '--frames', '101-114', '-o', 'sky_###.png');
  await farm.ask('fetch', id);
  await openJob(dashboard, id);
  await expect(dashboard.locator('.frames li')).toHaveCount(12);
  await dashboard.getByRole('button', {name: 'Frame 103'}).click();
  await expect(dashboard.getByText('3 of 14')).toBeVisible();
  await dashboard.getByRole('slider', {name: 'Frame'}).press('End');
  await expect(dashboard.locator('.frames li')).toHaveText(['113', '114']);
  const expected = await colorOfFile(browser, join(farm.folder, 'sky_114.png'));
  await expectColor(dashboard.locator('.frames li img').last(), [0.5, 0.5], expected);
});

test('a bake that fails shows the hillshade that it has, and the reason beside the tile', async ({farm, dashboard}) => {
  await farm.addWorker();
  const id = await farm.submit('cone.json', {
    kind: 'terrain', size: 257, extent: 1000, height: 'cone',
    nodes: {
      cone: {type: 'radial', radius: 500, amplitude: 300, smooth: false},
      soft: {type: 'blur', input: 'cone', radius: 8},
      // It lies in the second tile of the third row.
      pit: {type: 'radial', radius: 20, center: [-125, 125], amplitude: -1},
      depth: {type: 'multiply', a: 'soft', b: 'pit'},
      broken: {type: 'power', a: 'depth', b: 0.5},
    },
    outputs: [{node: 'cone', file: 'cone.exr'}, {node: 'broken', file: 'broken.exr'}],
  }, '--tile', 64);
  await openJob(dashboard, id);
  await expect(dashboard.locator('.callout')).toContainText('The node "broken" makes NaN');
  await expect(dashboard.locator('path.failed')).toHaveAttribute('d', `M${64 / 257} ${128 / 257}H${128 / 257}V${192 / 257}H${64 / 257}z`);
  const contrast = async () => {
    const [[northWest], [southEast]] = await colorsAt(pictureOf(dashboard), [0.35, 0.35], [0.65, 0.65]);
    return southEast > 40 ? northWest - southEast : 0;
  };
  await expect.poll(contrast).toBeGreaterThan(80);
});
