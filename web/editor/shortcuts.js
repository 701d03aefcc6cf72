import {html} from '../dashboard/dom.js';
import {openDialog} from './widgets.js';

const SHORTCUTS = {
  'The graph': [
    ['Tab, or double-click', 'Add a node. With Tab, it reads the selected one'],
    ['Drop a wire on nothing', 'Add a node on its end'],
    ['Double-click a wire', 'Add a node in its middle'],
    ['Drag a wire’s end away', 'Cut it'],
    ['Click a result', 'Show it, such as an erosion’s flow'],
    ['Shift and drag', 'Select several nodes'],
    ['Ctrl+C, V, X, D', 'Copy, paste, cut, duplicate'],
    ['F2, Delete, Ctrl+F', 'Rename, delete, find'],
  ],
  'The view': [
    ['Drag, right-drag, wheel', 'Turn, pan, zoom'],
    ['M, F, P', 'Map or 3D, show all, pin the ground'],
    ['[ and ]', 'A smaller or larger brush'],
    ['Ctrl, Shift, Alt with a brush', 'Do the opposite, smooth, turn the view'],
    ['Escape', 'Put the tool down, or show the finished ground'],
  ],
  Anywhere: [['Ctrl+S', 'Save'], ['Ctrl+Z, Ctrl+Shift+Z', 'Undo, redo']],
};

export function showShortcuts() {
  openDialog('Shortcuts', ...Object.entries(SHORTCUTS).flatMap(([title, rows]) => [html('h2', {}, title),
    html('dl', 'shortcuts small', ...rows.flatMap(([keys, meaning]) => [html('dt', {}, keys), html('dd', 'soft', meaning)]))]),
  html('p', 'small', html('a', {href: '/licences.txt', target: '_blank'}, 'The libraries in this page, and their licences')));
}
