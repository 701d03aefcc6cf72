import {button, html} from '../dashboard/dom.js';
import {openDialog} from './widgets.js';

/** @import {Session} from './session.js' */

const BLANK = '{\n  "kind": "terrain",\n  "size": 2049,\n  "extent": 5000,\n  "nodes": {}\n}\n';
// editor/CMakeLists.txt builds these in.
const EXAMPLES = {
  mountains: 'Eroded peaks, with snow and rock',
  island: 'A volcanic island, set up for Unity',
  canyon: 'Terraced cliffs, set up for Godot',
  ridges: 'A small graph to learn from',
  level: 'A river, a lake, a road, a village and a forest',
};

/**
 * Asks what a new job should start from.
 * @param {Session} session
 */
export function offerStarters({doc, name, catalogue}) {
  const start = (/** @type {string} */ text) => {
    doc.replace({text});
    dialog.close();
  };
  const examples = Object.entries(EXAMPLES).map(([example, help]) => button({class: 'starter', 'aria-label': example},
    async () => start(await (await fetch(`/examples/${example}.json`)).text()),
    html('img', {src: `/examples/${example}.jpg`, alt: ''}), html('strong', {}, example), html('span', 'soft small', help)));
  const blank = button({class: 'starter', 'aria-label': 'Nothing'}, () => start(BLANK),
    html('span', 'blank', '+'), html('strong', {}, 'Nothing'), html('span', 'soft small', 'An empty graph, 5 km a side'));
  const looks = Object.keys(catalogue.looks).map((look) => button('button', () => {
    doc.edit((job) => Object.assign(job, {nodes: {[look]: {type: 'include', look}}, height: look, outputs: [{node: look, file: 'height.exr'}]}), {text: BLANK});
    dialog.close();
  }, look));
  const dialog = openDialog(`Start ${name} from`, html('div', 'starters', blank, ...examples), html('div', 'actions', html('span', 'soft small', 'Or a look, as one node:'), ...looks));
  dialog.classList.add('wide');
  dialog.addEventListener('close', () => doc.now.text || doc.replace({text: BLANK}));
}
