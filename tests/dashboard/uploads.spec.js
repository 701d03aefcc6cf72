// What a stranger's upload may try. These call the gateway as the page does, and need no browser.
import {createHash} from 'node:crypto';
import {once} from 'node:events';
import {existsSync, readFileSync, readdirSync} from 'node:fs';
import {createServer} from 'node:http';
import {join} from 'node:path';
import {writeZip} from './support/archives.js';
import {expect, sky, test, texturedModel} from './support/fixtures.js';

const TRIANGLE = 'v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n';
const nameOf = (bytes) => createHash('sha256').update(bytes).digest('hex');

async function signedIn({origin}, joinFile) {
  const granted = await fetch(`${origin}/sign-in`, {method: 'POST', headers: {origin, 'kiln-key': JSON.parse(readFileSync(joinFile)).token}});
  const headers = {origin, cookie: granted.headers.get('set-cookie').split(';')[0], 'kiln-key': (await granted.json()).key};
  const call = async (path, body) => {
    const response = await fetch(`${origin}/api/${path}`, {method: body === undefined ? 'GET' : 'POST', headers, body});
    return {status: response.status, answer: await response.json()};
  };
  const chunk = async (bytes) => (await call(`chunk?name=${nameOf(bytes)}`, bytes), nameOf(bytes));
  const upload = async (contents) => {
    const files = await Promise.all(Object.entries(contents).map(async ([path, content]) =>
      ({path, chunks: [await chunk(content.constructor === Object ? JSON.stringify(content) : content)]})));
    return chunk(JSON.stringify({files: files.slice(0, 1), parts: [await chunk(JSON.stringify({files: files.slice(1)}))]}));
  };
  /** The first file is the job. Resolves to the gateway's answer. */
  const submit = async (contents, file = Object.keys(contents)[0], set = []) =>
    (await call('submit', JSON.stringify({order: {upload: await upload(contents), file, set}}))).answer;
  return {call, chunk, upload, submit, headers};
}

const admin = (farm, gateway) => signedIn(gateway, farm.joinFile('client'));
const workOf = (farm) => readdirSync(join(farm.folder, 'gateway/cache/gateway/work'));
const terrainFrom = (file) => ({kind: 'terrain', extent: 100, height: 'real', nodes: {real: {type: 'import', file}}});
const vrtOf = (source) => `<VRTDataset rasterXSize="2" rasterYSize="2"><VRTRasterBand dataType="Float32" band="1"><SimpleSource>
  <SourceFilename relativeToVRT="${source.startsWith('/') ? 0 : 1}">${source}</SourceFilename><SourceBand>1</SourceBand>
  </SimpleSource></VRTRasterBand></VRTDataset>`;
const GRID = 'ncols 2\nnrows 2\nxllcorner 0\nyllcorner 0\ncellsize 1\n1 2\n3 4\n';

test('no name and no entry of a zip leads out of the upload’s folder', async ({farm, gateway}) => {
  const {submit} = await admin(farm, gateway);
  const outside = join(farm.folder, 'escaped.obj');
  const zipped = (...entries) => submit({'a.zip': readFileSync(writeZip(join(farm.folder, 'a.zip'), entries))}, 'a.zip/a.obj');
  for (const name of [outside, `${'../'.repeat(7)}escaped.obj`, `${'..\\'.repeat(7)}escaped.obj`, 'a/../../escaped.obj']) {
    expect((await submit({[name]: TRIANGLE}, 'a.obj')).error, name).toContain('leads out');
    expect((await submit({'a.obj': TRIANGLE}, name)).error, name).toContain('leads out');
    expect((await zipped({name, text: TRIANGLE})).error, name).toContain('leads out');
  }
  expect((await zipped({name: 'a.obj', link: farm.write('private.obj', TRIANGLE)})).error).toContain('is a link');
  expect((await submit({'a.zip': 'PK and no more'}, 'a.zip/a.obj')).error).toContain('not a zip');
  expect(existsSync(outside)).toBe(false);
  expect(await zipped({name: 'a.obj', text: TRIANGLE})).toEqual({id: 1, warnings: []});
  expect(workOf(farm)).toEqual([]);
});

test('nothing that a file names is read from outside its upload, or from the network', async ({farm, gateway}) => {
  const {submit} = await admin(farm, gateway);
  const [model, , texture] = texturedModel(farm, 'private');
  const denied = 'an upload may use only its own files';
  expect((await submit({'a.json': {scene: model}})).error).toContain(denied);
  expect((await submit({'a.json': {scene: `${'../'.repeat(7)}private/café.obj`}})).error).toContain(denied);
  expect((await submit({'a.obj': TRIANGLE}, 'a.obj', [`environment.map=${texture}`])).error).toContain(denied);
  expect((await submit({'a.json': {scene: 'a.blend'}, 'a.blend': 'BLENDER'})).error).toContain('does not open .blend');
  expect((await submit({'a.json': sky({tonemap: {type: 'ocio', config: 'a.ocio'}}), 'a.ocio': ''})).error).toContain('OpenColorIO');

  let requests = 0;
  const server = createServer((_, response) => response.end(GRID)).on('connection', () => ++requests).listen(0, '127.0.0.1').unref();
  await once(server, 'listening');
  const through = (source) => submit({'a.json': terrainFrom('a.vrt'), 'a.vrt': vrtOf(source), 'own.asc': GRID});
  expect((await through(farm.write('private/heights.asc', GRID))).error).toContain(denied);
  expect(await through(`/vsicurl/http://127.0.0.1:${server.address().port}/heights.asc`)).toHaveProperty('error');
  expect(requests).toBe(0);
  server.close();
  expect(await through('own.asc')).toMatchObject({id: 1});

  // A model's own copy stands in for the path on its author's machine, even if that is the gateway's.
  const own = {'café.obj': readFileSync(model), 'café.mtl': `newmtl paint\nmap_Kd ${texture}\n`, 'paint.ppm': readFileSync(texture)};
  expect(await submit(own)).toMatchObject({id: 2});
});

test('an import that is too large, too hungry or too slow is ended, and the gateway carries on', async ({farm}) => {
  const gateway = await farm.startGateway({variables: {KILN_UPLOAD_GB: '0.01', KILN_IMPORT_GB: '0.3', KILN_IMPORT_SECONDS: '4'}});
  const {call, chunk, submit} = await admin(farm, gateway);
  const bomb = writeZip(join(farm.folder, 'a.zip'), [{name: 'a.obj', text: '\n', times: 11e6}]);
  expect((await submit({'a.zip': readFileSync(bomb)}, 'a.zip/a.obj')).error).toContain('unpacks to over');
  const repeated = await chunk(JSON.stringify({files: [{path: 'a.obj', chunks: Array(11).fill(await chunk('\n'.repeat(1e6)))}]}));
  expect((await call(`contents?upload=${repeated}`)).answer.error).toContain('the gateway\'s limit');
  expect((await call(`chunk?name=${nameOf('')}`, Buffer.alloc(9 << 20))).status).toBe(413);
  expect((await call(`chunk?name=${nameOf('one')}`, 'another')).status).toBe(400);

  const wide = vrtOf('own.asc').replaceAll('Size="2"', 'Size="16000"');
  expect((await submit({'a.json': terrainFrom('a.vrt'), 'a.vrt': wide, 'own.asc': GRID})).error).toMatch(/the gateway's limit/);

  // A child that is stopped uses no processor time at all.
  const children = () => readdirSync(`/proc/${gateway.child.pid}/task`).flatMap((task) =>
    readFileSync(`/proc/${gateway.child.pid}/task/${task}/children`, 'utf8').split(' ').filter(Boolean));
  const slow = submit({'a.json': sky({turntable: 10_000})});
  const hasBegun = (id) => readFileSync(`/proc/${id}/cmdline`, 'utf8').includes('--import-upload');
  let child;
  await expect.poll(() => (child = children().find(hasBegun)), {intervals: [1]}).toBeDefined();
  process.kill(Number(child), 'SIGSTOP');
  expect((await slow).error).toBe('importing it takes over 4 s, the gateway\'s limit');
  expect([children(), workOf(farm)]).toEqual([[], []]);
  expect(await submit({'a.obj': TRIANGLE})).toMatchObject({id: 1});
});

test('a preview that is abandoned at any moment leaves no job', async ({farm, gateway}) => {
  const {upload, headers} = await admin(farm, gateway);
  const body = JSON.stringify({order: {upload: await upload({'a.obj': TRIANGLE}), file: 'a.obj'}});
  const preview = (signal) => fetch(`${gateway.origin}/api/preview`, {method: 'POST', headers, body, signal}).catch(() => {});
  // With no worker, this one waits, and so shows how long a submission takes here.
  const [first, began] = [new AbortController(), Date.now()];
  preview(first.signal);
  await expect.poll(async () => (await (await fetch(`${gateway.origin}/api/jobs`, {headers})).json()).matches, {intervals: [1]}).toBe(1);
  const took = Date.now() - began;
  first.abort();
  for (let step = 1; step <= 25; ++step) await preview(AbortSignal.timeout(Math.ceil(took * step / 20)));
  await expect.poll(async () => [workOf(farm), await farm.ask('jobs')]).toEqual([[], []]);
});

test('each call has the rights of its person, and nobody can use another’s upload', async ({farm, gateway}) => {
  const [ada, ben, vic] = await Promise.all([['ada', 'artist'], ['ben', 'artist'], ['vic', 'viewer']].map(async ([name, role]) =>
    signedIn(gateway, await farm.addPerson(name, role))));
  const upload = await ada.upload({'a.obj': TRIANGLE});
  expect((await ben.call('missing', JSON.stringify([upload]))).answer).toEqual([upload]);
  expect((await ben.call(`contents?upload=${upload}`)).status).toBe(400);
  expect(await ada.submit({'a.obj': TRIANGLE})).toMatchObject({id: 1});
  expect(await farm.ask('jobs')).toMatchObject([{owner: 'ada'}]);
  expect((await ben.call('results?job=1')).answer).not.toHaveProperty('request');
  expect((await ben.call('cancel?job=1', '')).status).toBe(403);
  for (const path of ['missing', 'chunk', 'submit', 'preview', 'render', 'cancel?job=1']) expect((await vic.call(path, '[]')).status, path).toBe(403);
  for (const path of ['contents', 'results?job=1', 'download?job=1']) expect((await vic.call(path)).status, path).toBe(403);
  expect((await vic.call('jobs')).answer.matches).toBe(1);

  const {pass} = (await ada.call('pass?pass=/api/results&job=1', '')).answer;
  const withPass = async (query) => (await fetch(`${gateway.origin}/api/${query}&pass=${pass}`, {headers: {cookie: ada.headers.cookie}})).status;
  expect([await withPass('results?job=1'), await withPass('results?job=2'), await withPass('job?job=1')]).toEqual([200, 401, 401]);
  await farm.ask('user', 'remove', 'ada');
  expect(await withPass('results?job=1')).toBe(401);
  for (const path of ['me', 'jobs', 'schema']) expect((await ada.call(path)).status, path).toBe(401);
  expect((await ada.call('link', '')).status).toBe(401);
});
