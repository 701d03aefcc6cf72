import {once} from 'node:events';
import {readFileSync} from 'node:fs';
import {createServer} from 'node:http';
import {basename} from 'node:path';
import {test as base, expect} from '@playwright/test';
import {Farm} from './farm.js';

export {expect};

export const test = base.extend({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  farm: async ({}, use) => {
    const farm = new Farm();
    try {
      await farm.startServer();
      await use(farm);
    } finally {
      await farm.close();
    }
  },

  /** A page that is signed in to the coordinator's own dashboard. */
  dashboard: async ({farm, page}, use) => {
    const faults = watchForFaults(page, farm.origin);
    await page.goto((await farm.invite()).url);
    await use(page);
    expect(faults).toEqual([]);
  },

  gateway: async ({farm}, use) => use(await farm.startGateway()),

  /** A page that is signed in to a gateway, as an admin. */
  desk: async ({farm, gateway, page}, use) => {
    const faults = watchForFaults(page, gateway.origin);
    await signIn(page, gateway.origin, farm.joinFile('client'));
    await use(page);
    expect(faults).toEqual([]);
  },
});

/** A test fails if its page throws, or loads anything from elsewhere. */
function watchForFaults(page, origin) {
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (message) => /Content Security Policy/.test(message.text()) && faults.push(message.text()));
  page.on('request', (request) => new URL(request.url()).origin === origin || faults.push(request.url()));
  return faults;
}

export async function signIn(page, origin, joinFile) {
  await page.goto(origin);
  await page.locator('input[type=file]').setInputFiles(joinFile);
  await expect(page.getByRole('heading', {name: 'Jobs', exact: true})).toBeVisible();
}

/** Resolves to a server on loopback, which stands for a chat in which the link was posted. */
export async function pageWithLink(url) {
  const server = createServer((_, response) => response.setHeader('content-type', 'text/html').end(`<a href="${url}">The farm</a>`));
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return server;
}

/** Drops files on the page, as from a file manager. */
export function drop(page, ...paths) {
  const files = paths.map((path) => ({name: basename(path), bytes: [...readFileSync(path)]}));
  return page.evaluate((given) => {
    const dataTransfer = new DataTransfer();
    for (const {name, bytes} of given) dataTransfer.items.add(new File([Uint8Array.from(bytes)], name));
    document.body.dispatchEvent(new DragEvent('drop', {dataTransfer, bubbles: true, cancelable: true}));
  }, files);
}

/** Presses a button, and resolves to the file that the browser saves. */
export async function download(page, button) {
  const [file] = await Promise.all([page.waitForEvent('download'), button.click()]);
  return {name: file.suggestedFilename(), path: await file.path()};
}

export const rowOf = (page, text) => page.getByRole('row').filter({hasText: text});

/** Writes an OBJ file with the material and the texture that it names, and returns the three paths. */
export function texturedModel(farm, folder = 'model') {
  const corners = 'v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nvt 0 0\nvt 1 0\nvt 0 1\n';
  return [
    farm.write(`${folder}/café.obj`, `mtllib café.mtl\nusemtl paint\n${corners}f 1/1 3/2 2/3\nf 1/1 2/2 4/3\nf 1/1 4/2 3/3\nf 2/1 3/2 4/3\n`),
    farm.write(`${folder}/café.mtl`, 'newmtl paint\nmap_Kd paint.ppm\n'),
    farm.write(`${folder}/paint.ppm`, Buffer.concat([Buffer.from('P6 2 1 255\n'), Buffer.from([250, 40, 20, 20, 90, 240])])),
  ];
}

/** Nothing but a sky of one colour, so that every finished pixel is known. */
export function sky(changes = {}) {
  return {
    kind: 'render',
    size: [192, 128],
    samples: 1,
    adaptive: false,
    objects: [{shape: 'sphere', position: [0, 0, 50]}],
    camera: {position: [0, 0, 0], look_at: [0, 0, -1]},
    environment: {color: [0.8, 0.2, 0.05]},
    tonemap: {type: 'standard'},
    ...changes,
  };
}

/** Thousands of tiles, which would take one thread minutes. */
export const endless = () => sky({size: [1024, 1024], samples: 4096});

/** The red, green and blue of an image, at places given as parts of its width and height. */
export function colorsAt(image, ...places) {
  return image.evaluate(async (element, points) => {
    await element.decode().catch(() => {});
    const context = new OffscreenCanvas(element.naturalWidth || 1, element.naturalHeight || 1).getContext('2d');
    context.drawImage(element, 0, 0);
    const {width, height} = context.canvas;
    return points.map(([x, y]) => [...context.getImageData(x * (width - 1), y * (height - 1), 1, 1).data.slice(0, 3)]);
  }, places);
}

/** Waits until a place shows a colour, within what JPEG loses. */
export function expectColor(image, place, expected) {
  const error = async () => {
    const [color] = await colorsAt(image, place);
    return Math.max(...color.map((value, channel) => Math.abs(value - expected[channel])));
  };
  return expect.poll(error, {message: `the colour at ${place} is ${expected}`}).toBeLessThanOrEqual(4);
}
