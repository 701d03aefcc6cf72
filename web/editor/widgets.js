import {button, html, svg} from '../dashboard/dom.js';

const OUTLINES = {
  add: 'M8 3v10M3 8h10',
  remove: 'M4.5 4.5l7 7M11.5 4.5l-7 7',
  undo: 'M5.5 3 2.5 6l3 3M2.5 6H10a3.5 3.5 0 0 1 0 7H7',
  redo: 'M10.5 3l3 3-3 3M13.5 6H6a3.5 3.5 0 0 0 0 7h3',
  reset: 'M3.5 8a4.5 4.5 0 1 0 1.4-3.3L3.5 6M3.5 3v3h3',
  search: 'M11.5 7a4.5 4.5 0 1 1-9 0 4.5 4.5 0 0 1 9 0M10.3 10.3 14 14',
  fit: 'M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10',
  arrange: 'M1.5 6.5h4v3h-4zM10.5 2.5h4v3h-4zM10.5 10.5h4v3h-4zM5.5 8H8m2.5-4H8v8h2.5',
  wire: 'M5 11.5a1.5 1.5 0 1 1-3 0 1.5 1.5 0 0 1 3 0c4 0 2-7 6-7a1.5 1.5 0 1 1 3 0 1.5 1.5 0 0 1-3 0',
  up: 'M4.5 9.5 8 6l3.5 3.5',
  pin: 'M6 2.5h4l-.5 4 2 2.5h-7l2-2.5zM8 9v4.5',
  draw: 'M3 12.5c4 0 1-8 5-8s2 5 5 5M2 12.5h.1M14 9.5h.1',
  sculpt: 'M1.5 13c3 0 3.5-7 6.5-7s3.5 7 6.5 7M8 1.5v2.2',
  paint: 'M13.5 2.5 7 8.5l1 1zM6.5 9c-2.5 0-1.5 3-4 4 3 1 5.5 0 5.5-2.5',
  dice: 'M3 3h10v10H3zM5.8 5.8h.1M10.2 10.2h.1M8 8h.1',
  color: 'M8 2.5c2.5 3 4 5 4 7a4 4 0 0 1-8 0c0-2 1.5-4 4-7',
  water: 'M2 6c2-2 4 2 6 0s4 2 6 0M2 10.5c2-2 4 2 6 0s4 2 6 0',
  scatter: 'M8 2 4 11h8zM8 11v3',
  contours: 'M2 9c0-4 3-6.5 7-6.5S14 5 14 8s-3 5.5-6.5 5.5S2 12 2 9M6 8.5c0-1.5 1-2.5 2.5-2.5s2 1 2 2-1 2.2-2.5 2.2S6 9.5 6 8.5',
  help: 'M5.8 6a2.2 2.2 0 1 1 3.2 2c-.7.4-1 .8-1 1.6M8 12.3h.1',
};

/** @typedef {keyof typeof OUTLINES} IconName */

/** @param {IconName} name */
export function icon(name) {
  return svg('svg', {class: 'icon', viewBox: '0 0 16 16', 'aria-hidden': 'true'}, svg('path', {d: OUTLINES[name]}));
}

/**
 * @param {IconName} name
 * @param {string} label
 * @param {() => void} onClick
 */
export function iconButton(name, label, onClick) {
  return button({class: 'button quiet square', type: 'button', title: label, 'aria-label': label}, onClick, icon(name));
}

/**
 * @template Choice
 * @param {string} label
 * @param {[Choice, string][]} choices
 * @param {Choice} chosen
 * @param {(choice: Choice) => void} onChoose
 */
export function dropDown(label, choices, chosen, onChoose) {
  const element = html('select', {class: 'field', 'aria-label': label}, ...choices.map(([, text]) => html('option', {}, text)));
  element.selectedIndex = choices.findIndex(([choice]) => choice === chosen);
  element.addEventListener('change', () => onChoose(choices[element.selectedIndex][0]));
  return element;
}

/**
 * @template Choice
 * @param {[Choice, string][]} choices
 * @param {(choice: Choice) => void} onChoose
 */
export function tabs(choices, onChoose) {
  const buttons = choices.map(([choice, text]) => button({type: 'button'}, () => onChoose(choice), text));
  const show = (/** @type {Choice} */ chosen) => buttons.forEach((each, at) => each.ariaPressed = String(choices[at][0] === chosen));
  return {element: html('div', 'tabs', ...buttons), show};
}

/**
 * Follows a pointer from its press until it is let go.
 * @param {PointerEvent} press
 * @param {(event: PointerEvent) => void} onMove
 * @param {(event: PointerEvent) => void} [onEnd]
 */
export function drag(press, onMove, onEnd) {
  press.preventDefault();
  press.stopPropagation();
  if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
  const listening = new AbortController();
  const end = (/** @type {PointerEvent} */ event) => {
    listening.abort();
    onEnd?.(event);
  };
  addEventListener('pointermove', onMove, {signal: listening.signal});
  addEventListener('pointerup', end, {signal: listening.signal});
  addEventListener('pointercancel', end, {signal: listening.signal});
}

/**
 * Opens a dialog, which is removed when it closes.
 * @param {string} title
 * @param {(Node | string)[]} content
 */
export function openDialog(title, ...content) {
  const dialog = html('dialog', {class: 'panel', 'aria-label': title});
  dialog.append(html('header', {}, html('h1', {}, title), iconButton('remove', 'Close', () => dialog.close())), ...content);
  dialog.addEventListener('close', () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * Whether a key is meant for a box of text or a dialog, and so is no shortcut.
 * @param {Event} event
 */
export function isTyping(event) {
  const {target} = event;
  if (target instanceof HTMLSelectElement) return event instanceof KeyboardEvent && !event.ctrlKey && !event.metaKey;
  return target instanceof Element && target.closest('input:not([type=range], [type=checkbox], [type=color]), textarea, dialog') !== null;
}

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/**
 * Rounds to the power of ten that is next below `step`.
 * @param {number} value
 * @param {number} step
 */
export function roundTo(value, step) {
  const unit = 10 ** Math.floor(Math.log10(step));
  return Number((Math.round(value / unit) * unit).toPrecision(12)) + 0;
}

/** @param {ArrayLike<number>} values */
export function rangeOf(values) {
  let [low, high] = [Infinity, -Infinity];
  for (let at = 0; at < values.length; ++at) {
    if (values[at] < low) low = values[at];
    if (values[at] > high) high = values[at];
  }
  return /** @type {[number, number]} */ ([low, high]);
}
