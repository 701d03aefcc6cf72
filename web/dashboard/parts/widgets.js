/** @import {Part} from '../types.js' */
/** @import {IconName} from './icons.js' */
import {button, html, keyedList, setAttribute, setText} from '../dom.js';
import {capitalized} from '../format.js';
import {icon} from './icons.js';

// Longer than a double tap, which not every browser counts as two clicks of one gesture.
const TAP_GAP = 500;
let lastTap = -Infinity;

/**
 * A button that changes the farm. A double click or a held key presses it once, since by the second press it may mean
 * the opposite, or another row may lie under the pointer.
 * @param {string | import('../dom.js').Attributes} attributes
 * @param {() => Promise<unknown>} action
 * @param {(Node | string)[]} children
 */
export function actionButton(attributes, action, ...children) {
  const element = html('button', attributes, ...children);
  let isBusy = false;
  element.addEventListener('keydown', (event) => event.repeat && event.key === 'Enter' && event.preventDefault());
  element.addEventListener('click', async (event) => {
    const isTap = event.detail > 0 && matchMedia('(hover: none)').matches;
    const isRepeat = event.detail > 1 || (isTap && event.timeStamp - lastTap < TAP_GAP);
    if (isTap) lastTap = event.timeStamp;
    if (isRepeat || isBusy) return;
    isBusy = true;
    await action().finally(() => (isBusy = false));
  });
  return element;
}

/**
 * It leaves the page when it is closed.
 * @param {string} className
 * @param {string} title
 * @param {(Node | string)[]} content
 */
export function openDialog(className, title, ...content) {
  const dialog = html('dialog', {class: `panel ${className}`, 'aria-label': title});
  const close = actionButton({class: 'button quiet square', 'aria-label': 'Close'}, async () => dialog.close(), icon('cancel'));
  dialog.append(html('header', {}, html('h2', {}, title), close), ...content);
  dialog.addEventListener('close', () => dialog.remove());
  addEventListener('hashchange', () => dialog.close(), {once: true});
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * @param {string} question
 * @param {string} consequence
 * @param {string} verb
 * @returns {Promise<boolean>}
 */
export function confirmed(question, consequence, verb) {
  const choice = (/** @type {string} */ label, /** @type {string} */ className) =>
    actionButton(className, async () => dialog.close(label), label);
  const dialog = openDialog('question', question, html('p', {}, consequence),
    html('div', 'actions', choice('Keep it', 'button'), choice(verb, 'button danger')));
  return new Promise((resolve) => dialog.addEventListener('close', () => resolve(dialog.returnValue === verb)));
}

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
