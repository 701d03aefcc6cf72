// The farm and its gateway are in one network namespace, and the browser is in another. Neither has any other way out.
import {execFileSync, spawn} from 'node:child_process';
import {once} from 'node:events';
import {existsSync, readFileSync, statSync} from 'node:fs';
import {join} from 'node:path';
import playwright from 'playwright-core';
import {onPath} from './support/chromium.js';
import {Farm} from './support/farm.js';
import {test as base, download, expect, pageWithLink} from './support/fixtures.js';
import {renderDroppedModel} from './support/main_path.js';

const [NEAR, FAR] = ['10.77.0.1', '10.77.0.2'];

const test = base.extend({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  farm: async ({}, use) => {
    const holder = spawn('unshare', ['--net', 'sh', '-c', 'echo; exec cat']);
    await once(holder.stdout, 'data');
    const inside = ['nsenter', '--preserve-credentials', '--net', '--target', String(holder.pid)];
    const run = (...words) => execFileSync(words[0], words.slice(1));
    run('ip', 'link', 'add', 'near', 'type', 'veth', 'peer', 'name', 'far', 'netns', String(holder.pid));
    for (const [launcher, device, address] of [[[], 'near', NEAR], [inside, 'far', FAR]]) {
      // An IPv6 address would appear a second later, and Chromium drops its requests when the network changes.
      run(...launcher, 'ip', 'link', 'set', device, 'addrgenmode', 'none');
      run(...launcher, 'ip', 'address', 'add', `${address}/30`, 'dev', device);
      for (const each of ['lo', device]) run(...launcher, 'ip', 'link', 'set', each, 'up');
    }
    const farm = new Farm(inside);
    try {
      await farm.startServer();
      await farm.addWorker();
      await use(farm);
    } finally {
      await farm.close();
      run('ip', 'link', 'delete', 'near');
      holder.kill();
    }
  },
  gateway: async ({farm}, use) => use(await farm.startGateway({listen: `${FAR}:0`})),
});

test.skip(!process.env.KILN_OWN_NETWORK, 'it changes its network, so ctest gives it one of its own');
test.use({ignoreHTTPSErrors: true});

test('over HTTPS from another network, Chromium takes a model to the file of `kiln render`', async ({farm, desk}) => {
  expect(desk.url()).toMatch(`https://${FAR}:`);
  const expected = await renderDroppedModel(farm, desk);
  const saved = await download(desk, desk.getByRole('button', {name: 'PNG'}));
  expect(readFileSync(saved.path).equals(expected)).toBe(true);
});

// Playwright's own Firefox is a patched one. This driver speaks WebDriver BiDi to the system's.
test('and so does Firefox, signed in by a link on another site’s page', async ({farm}) => {
  const {url} = await farm.invite('--listen', `${FAR}:0`);
  const chat = await pageWithLink(url);
  const browser = await playwright._bidiFirefox.launch({
    executablePath: onPath('firefox-esr'),
    firefoxUserPrefs: {'browser.download.folderList': 2, 'browser.download.dir': farm.folder},
  });
  try {
    const page = await browser.newPage({ignoreHTTPSErrors: true});
    await page.goto(`http://127.0.0.1:${chat.address().port}`);
    await page.getByRole('link').click();
    await expect(page.getByRole('heading', {name: 'No jobs yet'})).toBeVisible();
    const expected = await renderDroppedModel(farm, page);
    await page.getByRole('button', {name: 'PNG'}).click();
    const saved = join(farm.folder, 'café.png');
    await expect.poll(() => existsSync(saved) && statSync(saved).size).toBe(expected.length);
    expect(readFileSync(saved).equals(expected)).toBe(true);
  } finally {
    await browser.close();
    chat.close();
  }
});
