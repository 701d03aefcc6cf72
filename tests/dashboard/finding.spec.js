// Finding a job, keeping one's place, and reading what is there.
import {endless, expect, rowOf, sky, test} from './support/fixtures.js';

const pictureOf = (page) => page.getByRole('img', {name: 'The job’s picture so far'});

/** A bake whose division by zero feeds another node. */
const brokenBake = (share) => ({
  kind: 'terrain', size: [129, 1025], extent: [128, 1024], height: 'sum',
  nodes: {hills: {type: 'fbm'}, [share]: {type: 'divide', a: 'hills', b: 0}, sum: {type: 'add', a: share, b: 'hills'}},
});

test('going back finds the same filter, page and scroll', async ({farm, dashboard}) => {
  farm.write('shot.json', sky());
  await Promise.all(Array.from({length: 40}, () => farm.ask('render', 'shot.json', '--detach')));
  await dashboard.getByRole('searchbox').fill('shot');
  await dashboard.getByRole('button', {name: 'Next page'}).click();
  await expect(dashboard.getByText('26–40 of 40')).toBeVisible();
  for (const goBack of [() => dashboard.goBack(), () => dashboard.getByRole('link', {name: 'All jobs'}).click()]) {
    const link = dashboard.locator('a[href="#/jobs/2"]');
    await link.scrollIntoViewIfNeeded();
    const scroll = await dashboard.evaluate(() => scrollY);
    expect(scroll).toBeGreaterThan(200);
    await link.click();
    await expect(dashboard.getByText('Render #2')).toBeVisible();
    await goBack();
    await expect(dashboard.getByText('26–40 of 40')).toBeVisible();
    await expect(dashboard.getByRole('searchbox')).toHaveValue('shot');
    expect(await dashboard.evaluate(() => scrollY)).toBe(scroll);
  }
});

test('a filter matches an id, a kind, a state, an output, and letters in any case', async ({farm, dashboard}) => {
  await farm.submit('Église.json', sky());
  await farm.submit('land.json', brokenBake('share'));
  await farm.submit('shot.json', sky(), '-o', 'poster.png');
  const filter = async (text, name) => {
    await dashboard.getByRole('searchbox').fill(text);
    await expect(dashboard.locator('.name')).toHaveText([name]);
  };
  for (const [text, name] of [['#3', 'shot'], ['terrain', 'land'], ['église', 'Église'], ['poster', 'shot']]) await filter(text, `${name}.json`);
  const [{name}] = [await farm.addWorker(), await farm.addWorker()];
  await farm.ask('drain', 1);
  await dashboard.getByRole('link', {name: 'Workers'}).click();
  await filter('Drained', name);
});

test('a division by zero in a narrow bake is legible, and names the node that divides', async ({farm, dashboard}) => {
  await farm.addWorker();
  await farm.submit('strip.json', brokenBake('share'));
  await dashboard.locator('.name').click();
  const callout = dashboard.locator('.callout');
  await expect(callout).toContainText('"share"');
  await expect(callout).not.toContainText('sum');
  const [box, easel] = [await callout.boundingBox(), await dashboard.locator('.easel').boundingBox()];
  expect(box.width).toBeGreaterThan(250);
  expect(box.x + box.width).toBeLessThan(easel.x + easel.width);
});

test('a frame that cannot be loaded says so, and a reload keeps the frame', async ({farm, dashboard}) => {
  await farm.addWorker();
  await farm.ask('watch', await farm.submit('sky.json', sky({size: [48, 32]}), '--frames', '1-3'));
  await dashboard.locator('.name').click();
  await expect(pictureOf(dashboard)).toBeVisible();
  await dashboard.route('**/api/picture?*', (route) => route.abort());
  await dashboard.getByRole('button', {name: 'Frame 3'}).click();
  await expect(dashboard.getByText('This picture could not be loaded')).toBeVisible();
  await expect(pictureOf(dashboard)).toBeHidden();
  await dashboard.unrouteAll();
  await expect(pictureOf(dashboard)).toBeVisible();
  await expect(dashboard.getByText('This picture could not be loaded')).toBeHidden();
  await dashboard.reload();
  await expect(dashboard.getByRole('button', {name: 'Frame 3'})).toHaveAttribute('aria-current', 'true');
});

/** Runs in the page. Lists the text that is off the screen, cut off, printed over other text, or too faint. */
function illegibleText() {
  const pixel = new OffscreenCanvas(1, 1).getContext('2d', {willReadFrequently: true});
  const luminance = (...colors) => {
    for (const color of colors) {
      pixel.fillStyle = color;
      pixel.fillRect(0, 0, 1, 1);
    }
    const [red, green, blue] = [...pixel.getImageData(0, 0, 1, 1).data].map((code) => (code < 11 ? code / 3294.6 : ((code / 255 + 0.055) / 1.055) ** 2.4));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
  };
  const [faults, seen] = [[], []];
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const {parentElement: element, data} = walker.currentNode;
    const range = new Range();
    range.selectNode(walker.currentNode);
    const boxes = [...range.getClientRects()].filter(({width}) => width > 0);
    if (!data.trim() || boxes.length === 0 || element.closest('.unseen, .notice, .picture, footer')) continue;
    const styles = [];
    for (let around = element; around; around = around.parentElement) styles.unshift(getComputedStyle(around));
    const grounds = styles.map(({backgroundColor}) => backgroundColor);
    const ratio = luminance(...grounds) / luminance(...grounds, styles.at(-1).color);
    if (Math.max(ratio, 1 / ratio) < 4.5) faults.push(`faint: ${data}`);
    const {right} = element.closest('td, .panel, body').getBoundingClientRect();
    if (boxes.some((box) => box.left < 0 || box.right > Math.min(right + 1, 320))) faults.push(`cut off: ${data}`);
    const overlaps = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 4;
    if (boxes.some((box) => seen.some((other) => overlaps(box, other)))) faults.push(`overprinted: ${data}`);
    seen.push(...boxes);
  }
  return document.documentElement.scrollWidth > 320 ? [...faults, 'the page is too wide'] : faults;
}

test.describe('on a phone of 320 pixels', () => {
  test.use({viewport: {width: 320, height: 640}, hasTouch: true});

  test('all text is whole and legible, in both themes', async ({farm, desk}) => {
    const long = 'long'.repeat(30);
    const worker = await farm.addWorker(1, '--name', long.slice(0, 60));
    await farm.ask('watch', await farm.submit(`${long}.json`, sky({size: [48, 32]}), '--frames', '1-3'));
    await farm.submit('broken.json', brokenBake(long));
    await farm.submit('held.json', sky(), '--needs', 'gpu', '--priority', '-1000000');
    await expect(rowOf(desk, 'broken.json').locator('.badge')).toHaveText('Failed');
    await farm.submit('endless.json', endless());
    await expect(rowOf(desk, 'endless.json').locator('.badge')).toHaveText('Running');
    worker.child.kill('SIGKILL');
    const pages = {jobs: '.jobs img:visible', 'jobs/1': '.offer', 'jobs/2': '.note', 'jobs/3': '.again', 'new?from=1': '.settings', workers: '.workers .trouble:not(:empty)'};
    for (const [address, landmark] of Object.entries(pages)) {
      await desk.evaluate((hash) => (location.hash = hash), `/${address}`);
      await expect(desk.locator(landmark).first()).toBeVisible();
      for (const theme of ['light', 'dark']) {
        await desk.evaluate((chosen) => (document.documentElement.dataset.theme = chosen), theme);
        expect.soft(await desk.evaluate(illegibleText), `${address}, ${theme}`).toEqual([]);
      }
    }
  });
});
