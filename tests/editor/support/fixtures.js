import {test as base, expect} from '@playwright/test';
import {Artist} from './artist.js';
import {Editor} from './editor.js';

export {expect};

export const test = base.extend({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  editor: async ({}, use) => {
    const editor = new Editor();
    try {
      await use(editor);
    } finally {
      await editor.close();
    }
  },

  /** The test fails if the page throws, breaks its content policy, or loads anything from elsewhere. */
  artist: async ({editor, page}, use) => {
    const faults = [];
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('console', (message) => /Content Security Policy|TrustedHTML|THREE\./.test(message.text()) && faults.push(message.text()));
    page.on('request', (request) => new URL(request.url()).origin === editor.origin || faults.push(request.url()));
    await use(new Artist(page));
    expect(faults).toEqual([]);
  },
});

/** A small job with comments, whose erosion is quick. */
export const HILLS = `// Some hills.
{
  "kind": "terrain",
  "size": 65,   // small, for a test
  "extent": 2000,
  "nodes": {
    // The broad shapes.
    "hills": {"type": "fbm", "wavelength": 900, "amplitude": 300},
    "worn": {"type": "erode", "input": "hills", "resolution": 33}, /* the valleys */
    "steep": {"type": "slope", "input": "worn"}
  },
  "height": "worn",
  "outputs": [
    {"node": "worn", "file": "height.tif"}
  ]
}
`;
