/** @import {Part} from '../types.js' */
/** @import {IconName} from './icons.js' */
import {button, html, keyedList, setAttribute, setText} from '../dom.js';
import {capitalized} from '../format.js';
import {icon} from './icons.js';

/** @returns {Part<string>} */
export function badge() {
  const element = html('span', 'badge');
  return {
    element,
    update(state) {
      setAttribute(element, 'data-state', state);
      setText(element, capitalized(state));
    },
  };
}

/**
 * It takes its colour from the data-state around it.
 * @param {string} label
 * @returns {Part<number>}
 */
export function bar(label) {
  const element = html('div', {class: 'bar', role: 'progressbar', 'aria-label': label});
  return {
    element,
    update(part) {
      element.style.setProperty('--part', part.toFixed(3));
      setAttribute(element, 'aria-valuenow', Math.floor(100 * part));
    },
  };
}

/**
 * @param {IconName} picture
 * @param {string} title
 * @param {string} advice
 * @param {string} [command]
 */
export function emptyState(picture, title, advice, command) {
  const element = html('div', 'empty panel', icon(picture), html('h2', {}, title), html('p', {}, advice));
  if (command) element.append(html('code', 'command', command));
  return element;
}

/**
 * Buttons of which one is pressed.
 * @param {string} label
 * @param {[value: string, ...content: (string | Node)[]][]} choices
 * @param {string} initial
 * @param {(value: string) => void} onChoose
 */
export function tabs(label, choices, initial, onChoose) {
  const buttons = choices.map(([value, ...content]) =>
    button({value, 'aria-pressed': String(value === initial)}, () => {
      for (const each of buttons) setAttribute(each, 'aria-pressed', each.value === value);
      onChoose(value);
    }, ...content));
  return html('div', {class: 'tabs', role: 'group', 'aria-label': label}, ...buttons);
}

/**
 * Names and values. An entry with no value is left out.
 * @param {string} className
 * @returns {Part<[name: string, value: string][]>}
 */
export function facts(className) {
  const element = html('dl', className);
  const show = keyedList(element, (/** @type {[string, string]} */ [name]) => name, ([name]) => {
    const value = html('dd', 'figure');
    return {element: html('div', {}, html('dt', {}, name), value), update: ([, text]) => setText(value, text)};
  });
  return {element, update: (entries) => show(entries.filter(([, value]) => value !== ''))};
}
