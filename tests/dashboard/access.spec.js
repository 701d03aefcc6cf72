import {X509Certificate} from 'node:crypto';
import {once} from 'node:events';
import {readFileSync} from 'node:fs';
import {createServer} from 'node:http';
import {join} from 'node:path';
import {pathToFileURL} from 'node:url';
import {expect, sky, test} from './support/fixtures.js';

const tokenOf = (farm) => JSON.parse(readFileSync(farm.joinFile('client'))).token;

test('without the token there are no pages, pictures or actions', async ({farm, page}) => {
  await farm.submit('secret.json', sky());
  expect((await page.goto(farm.origin)).status()).toBe(401);
  await expect(page.getByText('kiln dashboard', {exact: true})).toBeVisible();
  const statusOf = (path, method) => page.request.fetch(farm.origin + path, {method, headers: {origin: farm.origin}})
    .then((response) => response.status());
  for (const path of ['/main.js', '/api/jobs', '/api/workers', '/api/job?job=1', '/api/picture?job=1', '/api/thumbnail?job=1']) {
    expect(await statusOf(path, 'GET'), path).toBe(401);
  }
  expect(await statusOf('/api/cancel?job=1', 'POST')).toBe(401);
  expect(await farm.ask('jobs')).toMatchObject([{state: 'queued'}]);
  await expect(farm.run('client', 'dashboard', '--farm', farm.joinFile('worker'))).rejects.toThrow('worker\'s token');
});

test('a link signs in one browser, which never sees the token', async ({farm, page, context, browser}) => {
  const {url} = await farm.invite();
  await page.goto(url);
  await expect(page.getByRole('heading', {name: 'No jobs yet'})).toBeVisible();
  expect(page.url()).toBe(`${farm.origin}/`);
  const cookies = await context.cookies();
  expect(cookies).toMatchObject([{httpOnly: true, sameSite: 'Strict'}]);
  expect([url, cookies[0].value, farm.log].join()).not.toContain(tokenOf(farm));

  const second = await browser.newPage();
  expect((await second.goto(url)).status()).toBe(401);
  await second.close();
});

test('the page that a desktop’s browser is given signs it in', async ({farm, page}) => {
  await page.goto(pathToFileURL(await farm.openOnDesktop()).href);
  await expect(page.getByRole('heading', {name: 'No jobs yet'})).toBeVisible();
});

test('rotating the token signs the page out', async ({farm, dashboard}) => {
  await expect(dashboard.getByText('Live')).toBeVisible();
  await farm.run('server', 'token', 'rotate');
  await expect(dashboard.getByRole('alert')).toContainText('Signed out');
});

test('a page on another port can neither act nor read with the cookie, and nor can its server', async ({farm, dashboard, context}) => {
  await farm.submit('shot.json', sky());
  await expect(dashboard.getByText('shot.json')).toBeVisible();
  let seen;
  const neighbour = createServer((request, response) => {
    seen = request.headers;
    response.setHeader('content-type', 'text/html');
    response.end(`<form method="post" action="${farm.origin}/api/cancel?job=1"><button>Send</button></form>`);
  }).listen(0, '127.0.0.1').unref();
  await once(neighbour, 'listening');
  const page = await context.newPage();
  await page.goto(`http://127.0.0.1:${neighbour.address().port}`);
  await page.getByRole('button').click();
  await expect(page.getByText('the request came from another site')).toBeVisible();

  expect(seen.cookie).toMatch(/^kiln_/);
  const replay = (path, method) => fetch(farm.origin + path, {method, headers: {cookie: seen.cookie, origin: farm.origin}});
  expect((await replay('/api/jobs', 'GET')).status).toBe(401);
  expect((await replay('/api/picture?job=1', 'GET')).status).toBe(401);
  expect((await replay('/api/cancel?job=1', 'POST')).status).toBe(401);
  expect(await farm.ask('jobs')).toMatchObject([{state: 'queued'}]);
  neighbour.close();
});

test('a name that resolves to loopback is turned away, even with a ticket', async ({farm, page, context}) => {
  const {url} = await farm.invite();
  expect((await page.goto(url.replace('127.0.0.1', 'rebound.test'))).status()).toBe(403);
  expect(await context.cookies()).toEqual([]);
});

test('a job’s name and its error are shown as text', async ({farm, dashboard}) => {
  const markup = '<img src=x onerror=alert(1)>';
  await farm.addWorker();
  await farm.submit(`${markup}.json`, {
    kind: 'terrain', size: 33, extent: 100,
    nodes: {hills: {type: 'fbm'}, [markup]: {type: 'divide', a: 'hills', b: 0}},
    outputs: [{node: markup, file: 'height.exr'}],
  });
  await expect(dashboard.locator('.name')).toHaveText(`${markup}.json`);
  await expect(dashboard.locator('tr .trouble')).toContainText(markup);
  await expect(dashboard.locator('img[src=x]')).toHaveCount(0);
  await dashboard.locator('.name').click();
  await expect(dashboard.getByRole('heading', {level: 1})).toHaveText(`${markup}.json`);
  await expect(dashboard.locator('.callout')).toContainText(markup);
  await expect(dashboard.locator('img[src=x]')).toHaveCount(0);
});

test('`kiln dashboard` relays pictures and actions, and outlives the coordinator', async ({farm, page}) => {
  const worker = await farm.addWorker();
  await farm.ask('watch', await farm.submit('first.json', sky()));
  worker.child.kill('SIGKILL');
  const {url} = await farm.invite('--listen', '127.0.0.1:0');
  expect(new URL(url).origin).not.toBe(farm.origin);
  await page.goto(url);
  await expect(page.locator('.thumbnail img')).toBeVisible();
  await farm.killServer();
  await expect(page.getByRole('alert')).toContainText('Connection lost');
  await farm.startServer();
  await farm.submit('second.json', sky({seed: 2}));
  await page.getByRole('button', {name: 'Cancel job 2'}).click();
  await expect(page.locator('.badge')).toHaveText(['Cancelled', 'Done']);
});

test('over HTTPS any name will do, and the cookie is kept off plain HTTP', async ({farm, browser}) => {
  const certificate = join(farm.folder, 'server/server/identity.pem');
  const printed = await farm.invite('--listen', '127.0.0.1:0', '--advertise', 'rebound.test:0', '--certificate', certificate);
  const {fingerprint256} = new X509Certificate(readFileSync(certificate));
  expect(printed.certificate_sha256).toBe(fingerprint256.replaceAll(':', '').toLowerCase());
  expect(printed.url).toMatch(/^https:\/\/rebound\.test:/);

  await farm.submit('shot.json', sky());
  const page = await browser.newPage({ignoreHTTPSErrors: true});
  await page.goto(printed.url);
  await page.getByRole('button', {name: 'Pause job 1'}).click();
  await expect(page.locator('.badge')).toHaveText('Paused');
  expect(await page.context().cookies()).toMatchObject([{secure: true}]);
  await page.close();
});
