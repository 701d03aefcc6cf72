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

  /** A page that is signed in. The test fails if it throws, or loads anything from elsewhere. */
  dashboard: async ({farm, page}, use) => {
    const faults = [];
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('console', (message) => /Content Security Policy/.test(message.text()) && faults.push(message.text()));
    page.on('request', (request) => new URL(request.url()).origin === farm.origin || faults.push(request.url()));
    await page.goto((await farm.invite()).url);
    await use(page);
    expect(faults).toEqual([]);
  },
});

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
