import {chmodSync, existsSync, mkdirSync, readdirSync, rmSync, statSync, symlinkSync, utimesSync} from 'node:fs';
import {join} from 'node:path';
import {Client} from './support/client.js';
import {HILLS, expect, test} from './support/fixtures.js';

const ofKind = (packets, wanted) => packets.filter(({kind}) => kind === wanted);
const exact = (packets) => ofKind(packets, 'ground').find(({coarse}) => !coarse);
const terrain = (nodes, more = {}) => ({kind: 'terrain', size: 33, extent: 1000, nodes, ...more});

async function signIn(editor, job = HILLS) {
  editor.write('job.json', job);
  return Client.signIn(await editor.start());
}

test('a window has the bits of the final bake, and the whole map those of a smaller one', async ({editor}) => {
  const job = terrain({
    hills: {type: 'fbm', wavelength: 900, amplitude: 300},
    worn: {type: 'erode', input: 'hills', resolution: 65},
    road: {type: 'road', input: 'worn', points: [[-400, -300], [100, 50], [450, 300]]},
    soft: {type: 'blur', input: 'road', radius: 3},
  }, {size: [1201, 601], extent: [1200, 700], outputs: [{node: 'soft', file: 'height.tif'}]});
  const client = await signIn(editor, job);
  const window = exact(await client.preview(job, {window: {start: [450, 400], size: [300, 201]}}));
  await editor.run('bake', 'job.json', '-o', 'full');
  const full = await editor.heightsIn('full/height.tif');
  const rows = Array.from({length: 201}, (item, row) => full.subarray(4 * ((400 + row) * 1201 + 450)).subarray(0, 4 * 300));
  expect(window.bytes(window.heights).equals(Buffer.concat(rows))).toBe(true);

  const whole = exact(await client.preview(job, {size: 257}));
  await editor.run('bake', 'job.json', '--set', 'size=[257,129]', '-o', 'small');
  expect(whole.bytes(whole.heights).equals(await editor.heightsIn('small/height.tif'))).toBe(true);
});

test('erosion answers with a draft first, is not run again for a later change, and is shared with a bake', async ({editor}) => {
  const job = (amount) => terrain({
    hills: {type: 'fbm', wavelength: 900, amplitude: 300},
    worn: {type: 'erode', input: 'hills'},
    high: {type: 'add', a: 'worn', b: amount},
  }, {size: 513, outputs: [{node: 'high', file: 'height.tif'}]});
  const client = await signIn(editor, job(1));
  const first = await client.preview(job(1));
  expect(ofKind(first, 'ground').map(({coarse, size}) => [coarse, size])).toEqual([[true, [129, 129]], [false, [513, 513]]]);

  const thumbnails = Object.fromEntries(ofKind(first, 'thumbnails').flatMap(({nodes}) => nodes.map(({node, key}) => [node, key])));
  const second = await client.preview(job(2), {thumbnails});
  expect(ofKind(second, 'thumbnails').flatMap(({nodes}) => nodes.map(({node}) => node))).toEqual(['high']);
  // A busy machine may send a coarse answer for any change, but erosion always needs one.
  let amount = 2;
  await expect.poll(async () => ofKind(await client.preview(job(++amount), {thumbnails}), 'ground').map(({coarse}) => coarse)).toEqual([false]);

  const {stages} = JSON.parse((await editor.run('bake', 'job.json', '--json')).stdout);
  const erosion = stages.filter(({kernel}) => kernel === 'terrain.erode');
  expect(erosion.map(({ran, cached}) => [ran, cached])).toEqual([[0, 1], [0, 1], [0, 1]]);
  expect(exact(first).bytes(exact(first).heights).equals(await editor.heightsIn('job/height.tif'))).toBe(true);
});

test('each fault is laid at its node, and the rest of the graph still shows', async ({editor}) => {
  const client = await signIn(editor);
  const job = terrain({
    hills: {type: 'fbm', amplitude: 300},
    unwired: {type: 'blur'},
    after: {type: 'slope', input: 'unwired'},
    wrong: {type: 'fbm', octaves: 99},
    zero: {type: 'divide', a: 'hills', b: 0},
    fused: {type: 'add', a: 'zero', b: 1},
  }, {height: 'hills', outputs: [{node: 'after', file: 'a.png'}, {node: 'hills', file: 'b.unknown'}], layers: [{type: 'rock', mask: 'absent'}]});
  const packets = await client.preview(job);
  expect(packets[0].faults.map(({node, place}) => `${node}:${place}`).sort()).toEqual([':layers[0].mask', ':outputs[1].file', 'unwired:', 'wrong:octaves']);
  expect(packets[0].blocked).toEqual(['after']);
  expect(exact(packets).node).toBe('hills');
  expect([...new Set(ofKind(packets, 'fault').map(({node}) => node))]).toEqual(['zero']);
  for (const selected of ['after', 'fused']) expect(ofKind(await client.preview(job, {selected}), 'ground')).toEqual([]);
});

test('masks, colours and points lie over the ground, and an earlier node has only its own water', async ({editor}) => {
  const client = await signIn(editor);
  const job = terrain({
    hills: {type: 'fbm', wavelength: 300, amplitude: 100},
    raised: {type: 'add', a: 'hills', b: 5},
    sea: {type: 'sea', input: 'raised'},
    mask: {type: 'smoothstep', input: 'hills'},
    color: {type: 'landcover', input: 'hills'},
    trees: {type: 'scatter', input: 'raised', spacing: 50},
  }, {height: 'raised'});
  const seen = async (options) => {
    const packets = await client.preview(job, options);
    const {node, overlay} = exact(packets);
    return [node, (overlay?.[1] ?? 0) / 33 ** 2, 'depth' in ofKind(packets, 'paint').at(-1), ofKind(packets, 'points').length];
  };
  expect(await seen({})).toEqual(['raised', 0, true, 1]);
  expect(await seen({selected: 'hills'})).toEqual(['hills', 0, false, 0]);
  expect(await seen({selected: 'hills', pinned: 'raised'})).toEqual(['raised', 0, true, 1]);
  expect(await seen({selected: 'mask'})).toEqual(['raised', 1, true, 1]);
  expect(await seen({selected: 'color'})).toEqual(['raised', 3, true, 1]);
});

test('a changed import is noticed and read again', async ({editor}) => {
  const job = terrain({land: {type: 'import', file: 'land.r32'}}, {size: 2, height: 'land'});
  const client = await signIn(editor, job);
  for (const height of [5, 7]) {
    const heights = Buffer.from(new Float32Array([1, 2, 3, height]).buffer);
    editor.write('land.r32', heights);
    expect((await client.json('file')).is_stale).toBe(height === 7);
    const ground = exact(await client.preview(job));
    expect(ground.bytes(ground.heights)).toEqual(heights);
  }
});

test('a file that comes back is noticed, and so is a new one that fits a pattern', async ({editor}) => {
  const client = await signIn(editor);
  for (const file of ['land.r32', 'l*.r32']) {
    const job = terrain({land: {type: 'import', file}}, {size: 2, height: 'land'});
    expect((await client.preview(job))[0].faults).not.toEqual([]);
    expect((await client.json('file')).is_stale).toBe(false);
    editor.write('land.r32', Buffer.alloc(16));
    expect((await client.json('file')).is_stale).toBe(true);
    expect((await client.preview(job))[0].faults).toEqual([]);
    rmSync(join(editor.folder, 'land.r32'));
  }
});

test('a link in place of the folder of unsaved work is neither written through nor swept', async ({editor}) => {
  const names = [`${'a'.repeat(64)}.png`, 'draft.json', 'photo.png'];
  for (const folder of ['art', '.kiln-edit']) mkdirSync(join(editor.folder, folder));
  for (const name of names) {
    editor.write(`art/${name}`, 'mine');
    utimesSync(join(editor.folder, 'art', name), 1, 1);
  }
  symlinkSync('../art', join(editor.folder, '.kiln-edit/job.json'));
  const client = await signIn(editor);
  expect((await client.json('draft', {draft: {}})).error).toMatch(/link/);
  await client.json('draft', {});
  await editor.stop();
  expect(readdirSync(join(editor.folder, 'art')).sort()).toEqual(names);
});

test('a link to a file that is yet to be made leads nowhere outside', async ({editor}) => {
  mkdirSync(join(editor.folder, '.kiln-edit/job.json'), {recursive: true});
  for (const name of ['job.layout.json', 'mask.png', '.kiln-edit/job.json/draft.json']) symlinkSync(join(editor.root, 'new/file'), join(editor.folder, name));
  const client = await signIn(editor);
  const {hash} = await client.json('paint?width=2&height=2', Buffer.alloc(8));
  for (const more of [{layout: {hills: [1, 2]}}, {pictures: {'mask.png': hash}}]) {
    expect((await client.json('save', {text: HILLS, base: HILLS, ...more})).error).toMatch(/outside/);
  }
  expect((await client.json('draft', {draft: {}})).error).toMatch(/link/);
  expect(existsSync(join(editor.root, 'new'))).toBe(false);
});

test('two renders at once make two pictures', async ({editor}) => {
  const client = await signIn(editor);
  const options = {ground: 'hills', terrain_size: 9, position: [0, 900, 900], look_at: [0, 0, 0], fov: 40, sun_azimuth: 0, sun_elevation: 30, size: 8, samples: 1};
  await Promise.all([40, 50].map((fov) => client.packets('render', {text: HILLS, options: {...options, fov}})));
  expect(readdirSync(join(editor.folder, 'renders')).sort()).toEqual(['job-1.png', 'job-2.png']);
});

test('the page reaches nothing outside the job’s folder that the file has not named', async ({editor}) => {
  for (const name of ['named', 'private']) editor.write(`../${name}.r32`, Buffer.from(new Float32Array([1, 2, 3, 4]).buffer));
  symlinkSync(editor.root, join(editor.folder, 'link'));
  const importing = (file) => JSON.stringify(terrain({land: {type: 'import', file}}, {height: 'land'}));
  const base = importing('../named.r32');
  const client = await signIn(editor, base);
  expect(exact(await client.preview(base)).node).toBe('land');

  const outside = ['../private.r32', '..\\private.r32', join(editor.root, 'private.r32'), 'link/private.r32', 'LINK/private.r32', 'l*/private.r32', '../*.r32', ['../private.r32']];
  const indirect = JSON.stringify(terrain({land: {type: 'import', file: '$f'}}, {parameters: {f: '../private.r32'}, height: 'land'}));
  for (const text of [...outside.map(importing), indirect]) {
    const packets = await client.preview(text, {is_first: true});
    expect(packets[0].error ?? packets[0].faults[0]?.cause, text).toMatch(/outside the job's folder/);
    expect(exact(packets)).toBeUndefined();
    expect((await client.json('save', {text, base})).error, text).toMatch(/outside the job's folder/);
  }
  const {hash} = await client.json('paint?width=2&height=2', Buffer.alloc(8));
  for (const name of ['../a.png', 'link/a.png', 'job.sh']) expect((await client.call('save', {text: base, base, pictures: {[name]: hash}})).status).toBe(400);
  expect((await client.packets('painting', {name: '../private.r32'}))[0].error).toMatch(/outside/);
  expect(readdirSync(editor.root).sort()).toEqual(['home', 'job', 'named.r32', 'private.r32']);
  expect(editor.read()).toBe(base);
});

test('it answers only its own page, once that is signed in', async ({editor}) => {
  const client = await signIn(editor);
  expect(client.origin).toMatch(/^http:\/\/127\.0\.0\.1:/);
  const statusWith = async (headers) => (await client.call('draft', {}, {headers: {...client.headers, ...headers}})).status;
  expect([await statusWith({}), await statusWith({cookie: ''}), await statusWith({'kiln-key': ''}), await statusWith({origin: 'http://elsewhere.test'})]).toEqual([200, 401, 401, 403]);
  expect((await fetch(`${client.origin}/main.js`)).status).toBe(401);
});

test('a save keeps the file’s mark and mode, and never overwrites what it has not seen', async ({editor}) => {
  const client = await signIn(editor, `\uFEFF${HILLS}`);
  chmodSync(join(editor.folder, 'job.json'), 0o640);
  const text = HILLS.replace('300', '301');
  expect(await client.json('save', {text, base: 'an older text'})).toEqual({saved: false});
  expect(editor.read()).toBe(`\uFEFF${HILLS}`);

  editor.write('job.layout.json', 'not a layout');
  editor.write('mask.png', 'someone else’s');
  const {hash} = await client.json('paint?width=2&height=2', Buffer.alloc(8));
  expect(await client.json('save', {text, base: HILLS, pictures: {'mask.png': hash}, layout: {hills: [1, 2]}})).toEqual({saved: true});
  expect([editor.read('job.layout.json'), editor.read('job.layout.clash-1.json')]).toEqual(['{\n  "hills": [1, 2]\n}\n', 'not a layout']);
  expect([editor.read(), statSync(join(editor.folder, 'job.json')).mode & 0o777]).toEqual([`\uFEFF${text}`, 0o640]);
  expect(editor.read('mask.clash-1.png')).toBe('someone else’s');
  await editor.stop();
  expect(existsSync(join(editor.folder, '.kiln-edit'))).toBe(false);
});

test('a file that it could not save whole is refused at the start', async ({editor}) => {
  const cases = [['{"scene": "a.glb"}', /"kind": "terrain"/], ['{"kind": "terrain",}', /job.json:1:19/], [Buffer.from(`// caf\xe9\n${HILLS}`, 'latin1'), /not UTF-8/]];
  for (const [content, message] of cases) {
    editor.write('job.json', content);
    await expect(editor.run('edit', 'job.json', '--no-browser')).rejects.toMatchObject({code: 2, stderr: expect.stringMatching(message)});
  }
});
