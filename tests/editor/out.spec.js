import {existsSync, readdirSync} from 'node:fs';
import {join} from 'node:path';
import {HILLS, expect, test} from './support/fixtures.js';

test('the buttons bake for an engine on a farm, and path trace unsaved work here', async ({artist, editor, page}) => {
  editor.launch('server', '--listen', '127.0.0.1:0', '--http', '127.0.0.1:0');
  await expect.poll(() => ['client', 'worker'].every((role) => existsSync(join(editor.root, `home/join/${role}.json`)))).toBe(true);
  editor.launch('worker', '--threads', '1');
  editor.write('job.json', HILLS);
  await artist.open(await editor.start());
  await artist.select('hills');
  await artist.type('amplitude', 450);
  await artist.settle();

  await artist.press('Render…');
  await artist.press('Render');
  const picture = page.getByRole('region', {name: 'Render'}).getByRole('img');
  await expect(picture).toHaveJSProperty('naturalWidth', 640);
  expect(editor.read()).toBe(HILLS);
  expect(readdirSync(editor.folder).sort()).toEqual(['.kiln-edit', 'job.json', 'renders']);

  await artist.press('Bake…');
  await page.getByLabel('Files').selectOption('For Unreal');
  await page.getByLabel('Where').selectOption('On the farm');
  await artist.press('Save and bake');
  await expect(page.getByRole('region', {name: 'Bake'})).toContainText('Done in');
  expect(readdirSync(join(editor.folder, 'job/unreal'))).toContain('height.png');
  expect((await editor.run('jobs')).stdout).toMatch(/job\.json.*done/);
});

test('zooming in shows the bake’s own samples there', async ({artist, editor, page}) => {
  editor.write('job.json', HILLS.replace('65,', '385,'));
  await artist.open(await editor.start());
  await page.getByLabel('Preview size').selectOption('257²');
  await artist.press('Map');
  await artist.settle();
  await page.mouse.move(...await artist.pointOn(artist.view));
  await page.mouse.wheel(0, -1500);
  await expect(page.getByLabel('Progress of the preview')).toHaveText('Full detail here · 385²');
  await editor.run('bake', 'job.json');
  expect((await artist.shownHeights()).equals(await editor.heightsIn('job/height.tif'))).toBe(true);
});
