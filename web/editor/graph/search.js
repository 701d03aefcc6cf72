import {html} from '../../dashboard/dom.js';
import {clamp} from '../widgets.js';

/** @import {Catalogue, Json} from '../types.js' */
/** @typedef {{name: string, help: string, start: Json}} Offer */

// What most terrains begin with. The rest follow by name.
const FIRST = ['fbm', 'ridged', 'erode', 'radial', 'add', 'mix', 'smoothstep', 'curve', 'slope', 'lakes', 'river', 'road', 'scatter'];

/**
 * @param {Catalogue} catalogue
 * @returns {Offer[]}
 */
export function offersOf({nodes, looks}) {
  const rank = (/** @type {string} */ name) => (FIRST.indexOf(name) + 1) || FIRST.length + 1;
  return [
    ...nodes.map(({name, help}) => ({name, help: help.split(/(?<=\.) /)[0], start: {type: name}})),
    ...Object.keys(looks).map((look) => ({name: look, help: 'A ready-made landscape, or look.', start: {type: 'include', look}})),
  ].sort((a, b) => rank(a.name) - rank(b.name));
}

/**
 * @param {Offer[]} offers
 * @param {string} query
 */
function matching(offers, query) {
  const words = query.toLowerCase().trim().split(/\s+/);
  const score = (/** @type {Offer} */ {name, help}) => Math.max(...words.map((word) => (
    [name === word, name.startsWith(word), name.includes(word), help.toLowerCase().includes(word), true].indexOf(true))));
  return offers.filter((offer) => score(offer) < 4).sort((a, b) => score(a) - score(b));
}

/**
 * Lets the user pick a node, by its name or by any word of its help.
 * @param {Offer[]} offers
 * @param {{x: number, y: number}} point In the window.
 * @param {(offer: Offer) => void} onChoose
 */
export function searchNodes(offers, point, onChoose) {
  const field = html('input', {class: 'field', placeholder: 'Search the nodes', 'aria-label': 'Search the nodes', spellcheck: 'false'});
  const list = html('ul', {role: 'listbox', 'aria-label': 'Nodes'});
  const dialog = html('dialog', 'panel search', field, list);
  let found = offers;
  let chosen = 0;
  const choose = (/** @type {Offer | undefined} */ offer) => {
    if (!offer) return;
    dialog.close();
    onChoose(offer);
  };
  const mark = (/** @type {number} */ index) => {
    chosen = clamp(index, 0, found.length - 1);
    [...list.children].forEach((row, at) => row.ariaSelected = String(at === chosen));
    list.children[chosen]?.scrollIntoView({block: 'nearest'});
  };
  const fill = () => {
    found = matching(offers, field.value);
    list.replaceChildren(...found.map((offer) => {
      const row = html('li', {role: 'option', 'aria-label': offer.name}, html('strong', {}, offer.name), html('span', 'soft small', offer.help));
      row.addEventListener('click', () => choose(offer));
      return row;
    }));
    mark(0);
  };
  field.addEventListener('input', fill);
  field.addEventListener('keydown', (event) => {
    if (event.key === 'Enter') choose(found[chosen]);
    else if (event.key === 'ArrowDown' || event.key === 'ArrowUp') mark(chosen + (event.key === 'ArrowUp' ? -1 : 1));
    else return;
    event.preventDefault();
  });
  dialog.addEventListener('pointerdown', ({target}) => target === dialog && dialog.close());
  dialog.addEventListener('close', () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  dialog.style.left = `${clamp(point.x - 24, 8, innerWidth - dialog.offsetWidth - 8)}px`;
  dialog.style.top = `${clamp(point.y - 24, 8, innerHeight - dialog.offsetHeight - 8)}px`;
  fill();
}
