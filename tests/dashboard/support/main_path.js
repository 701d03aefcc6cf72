import {readFileSync} from 'node:fs';
import {join} from 'node:path';
import {drop, expect, texturedModel} from './fixtures.js';

/** Drops a model, changes its settings and queues it. Resolves to the file that `kiln render` writes for the same. */
export async function renderDroppedModel(farm, page) {
  const files = texturedModel(farm);
  await drop(page, ...files);
  await page.getByLabel('Width').fill('96');
  await page.getByLabel('Height').fill('64');
  await page.getByLabel('Samples').fill('4');
  await expect.poll(() => page.getByAltText('A preview of the job').evaluate((image) => image.naturalWidth)).toBe(96);
  await page.getByRole('button', {name: 'Queue the job'}).click();
  await expect(page.locator('.badge')).toHaveText('Done');
  await farm.run('embedded', 'render', files[0], '--size', '96x64', '--samples', '4', '-o', 'expected.png');
  return readFileSync(join(farm.folder, 'expected.png'));
}
