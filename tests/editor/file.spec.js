import {readdirSync, rmSync} from 'node:fs';
import {join} from 'node:path';
import {JobDocument} from '../../web/editor/job/document.js';
import {FileLink} from '../../web/editor/job/file_link.js';
import {Client} from './support/client.js';
import {HILLS, expect, test as base} from './support/fixtures.js';

const test = base.extend({
  /** The page's own code for files, on a real editor, with no browser. */
  pages: async ({editor}, use) => {
    editor.write('job.json', HILLS);
    const client = await Client.signIn(await editor.start());
    const {fetch} = globalThis;
    let isOpen = true;
    Object.defineProperty(globalThis, 'localStorage', {value: {getItem: () => ''}, configurable: true});
    const ask = (path, options) => (isOpen ? fetch(client.origin + path, {...options, headers: client.headers}) : new Promise(() => {}));
    globalThis.fetch = (url, options) => (String(url).startsWith('/') ? ask(url, options) : fetch(url, options));
    const open = async () => {
      const {text, draft, draft_version: version} = await client.json('start');
      return new FileLink(new JobDocument({text, layout: {}, pictures: {}}), draft, version);
    };
    await use({client, open, drafted: async () => (await client.json('start')).draft?.version.text});
    isOpen = false;
    globalThis.fetch = fetch;
  },
});

test('a second page never replaces or removes the first one’s draft, and knows that its own work is at risk', async ({pages}) => {
  const first = await pages.open();
  first.doc.edit((job) => job.size = 17);
  await expect.poll(pages.drafted).toBe(first.doc.now.text);
  const second = await pages.open();
  first.doc.edit((job) => job.extent = 1000);
  await expect.poll(pages.drafted).toBe(first.doc.now.text);
  second.doc.edit((job) => job.nodes.hills.seed = 5);
  await expect.poll(() => second.trouble).toMatch(/Another page/);
  expect([second.isAtRisk, await pages.drafted()]).toEqual([true, first.doc.now.text]);
  await second.save();
  expect(await pages.drafted()).toContain('"extent": 1000');
});

test('a job whose file has gone is kept as a draft', async ({editor, pages}) => {
  await pages.open();
  rmSync(join(editor.folder, 'job.json'));
  await expect.poll(pages.drafted).toBe(HILLS);
  expect((await pages.open()).doc.now.text).toBe(HILLS);
});

test('strokes are saved only while the job names their picture', async ({editor, pages}) => {
  editor.write('dem.png', 'mine');
  const {hash} = await pages.client.json('paint?width=2&height=2', Buffer.alloc(8));
  const file = await pages.open();
  file.doc.edit((job) => job.nodes.dem = {type: 'import', file: 'dem.png'}, {pictures: {'dem.png': hash}});
  file.doc.edit((job) => delete job.nodes.dem);
  await file.save();
  expect([editor.read('dem.png'), file.isUnsaved]).toEqual(['mine', false]);
  file.doc.undo();
  await file.save();
  expect(editor.read('dem.png')).toContain('PNG');
});

test('a text editor’s changes appear beside the page’s own, and a clash keeps both sides', async ({artist, editor, page}) => {
  editor.write('job.json', HILLS);
  await artist.open(await editor.start());
  await artist.select('hills');
  await artist.type('amplitude', 450);

  editor.write('job.json', HILLS.slice(0, 150));
  await expect(page.getByRole('alert')).toContainText('cannot be read yet');
  await artist.press('Save');
  await expect(page.locator('#notice')).toContainText('Not saved');
  const typed = HILLS.replace('900', '1200').replace('broad', 'new');
  editor.write('job.json', typed);
  await expect(artist.inspector.getByLabel('wavelength', {exact: true})).toHaveValue('1200');
  await artist.save();
  const merged = typed.replace('300', '450');
  expect(editor.read()).toBe(merged);

  await artist.type('amplitude', 500);
  const theirs = merged.replace('450', '600').replace('2000', '2500');
  editor.write('job.json', theirs);
  await expect(page.getByRole('alert')).toContainText('nodes.hills.amplitude');
  await artist.press('Keep mine');
  await artist.save();
  expect([editor.read(), editor.read('job.clash-1.json')]).toEqual([theirs.replace('600', '500'), theirs]);

  await artist.type('amplitude', 700);
  editor.write('job.json', theirs);
  await artist.press('Take the file’s');
  await expect(artist.inspector.getByLabel('amplitude', {exact: true})).toHaveValue('600');
  expect([editor.read(), editor.read('job.clash-2.json')]).toEqual([theirs, theirs.replace('600', '700')]);

  rmSync(join(editor.folder, 'job.json'));
  await expect(page.locator('#saved')).toHaveText('Unsaved changes');
  await artist.save();
  expect(editor.read()).toBe(theirs);
});

test('unsaved nodes and strokes survive a reload and a crash', async ({artist, editor, page}) => {
  editor.write('job.json', HILLS);
  await artist.open(await editor.start());
  const plain = await artist.shownHeights();
  await artist.press('Sculpt');
  await page.getByLabel('Brush radius', {exact: true}).waitFor();
  await artist.drag(await artist.pointOn(artist.view, 0.45), await artist.pointOn(artist.view, 0.55));
  await artist.select('hills');
  await artist.type('amplitude', 450);
  await page.keyboard.press('Escape');
  await expect.poll(() => readdirSync(join(editor.folder, '.kiln-edit/job.json')).includes('draft.json') && editor.read('.kiln-edit/job.json/draft.json')).toMatch(/: 450/);
  const edited = await artist.shownHeights();
  expect(edited.equals(plain)).toBe(false);

  await page.reload();
  expect((await artist.shownHeights()).equals(edited)).toBe(true);
  await editor.stop('SIGKILL');
  await expect(page.getByRole('alert')).toContainText('does not answer');
  await page.goto('about:blank');
  expect([editor.read(), readdirSync(editor.folder).sort()]).toEqual([HILLS, ['.kiln-edit', 'job.json']]);
  await page.goto(await editor.start());
  expect((await artist.shownHeights()).equals(edited)).toBe(true);
});

test('a new name offers the examples, and nothing is written until it is saved', async ({artist, editor}) => {
  await artist.open(await editor.start('new.json'));
  await artist.press('ridges');
  await expect(artist.page.locator('.react-flow__node').first()).toBeVisible();
  expect(readdirSync(editor.folder)).not.toContain('new.json');
  await artist.save();
  await editor.run('check', 'new.json');
});
