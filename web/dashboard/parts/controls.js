// Controls that are made from a job's JSON Schema, and so from the declarations. One that is left empty changes nothing.

/** @import {Form} from '../types.js' */
import {html} from '../dom.js';
import {capitalized} from '../format.js';

/** @typedef {Record<string, any>} Schema */
/** @typedef {{element: HTMLElement, overrides: () => string[]}} Control Overrides are as for --set. */
/** @typedef {{value: string, label: string, help?: string, overrides?: string[], controls?: Control[]}} Choice */

/** @param {string} name Such as "max_bounces". */
export const labelOf = (name) => capitalized(name.replaceAll('_', ' ').replace(/\b(aces|hdr|id|pbr|uv|fps)\b/, (word) => word.toUpperCase()).replace('agx', 'AgX'));

/**
 * Each of the forms that a value may take.
 * @param {Schema} schema
 * @returns {Schema[]}
 */
const formsOf = (schema) => schema.anyOf?.flatMap(formsOf) ?? [schema];

/**
 * @param {string} label
 * @param {string | undefined} help
 * @param {HTMLElement[]} inputs
 */
export function row(label, help, ...inputs) {
  for (const input of inputs) input.ariaLabel ??= label;
  const hint = help ? [html('span', 'help soft small', help)] : [];
  return html('div', 'control', html('span', {}, label), html('span', 'inputs', ...inputs), ...hint);
}

/**
 * Keeps an input's text in the form.
 * @template {HTMLInputElement | HTMLSelectElement} Input
 * @param {Input} input
 * @param {Form} form
 * @param {string} key
 */
export function bound(input, form, key) {
  if (form[key]) input.value = form[key];
  if (input instanceof HTMLSelectElement && input.selectedIndex < 0) input.selectedIndex = 0;
  for (const type of ['input', 'change']) input.addEventListener(type, () => (form[key] = input.value.trim()));
  return input;
}

/**
 * @param {Schema} schema Of a number.
 * @param {unknown} usual
 */
function numberInput({type, minimum = '', maximum = ''}, usual) {
  const step = type === 'integer' ? 1 : 'any';
  const input = html('input', {class: 'field', type: 'number', step, min: minimum, max: maximum, placeholder: String(usual ?? '')});
  // Scrolling the page must not change it.
  input.addEventListener('wheel', () => input.blur(), {passive: true});
  return input;
}

/**
 * @param {Form} form
 * @param {string} key
 * @param {Schema} schema
 * @param {unknown} usual
 * @returns {[HTMLElement[], () => unknown]}
 */
function inputsFor(form, key, schema, usual) {
  const forms = formsOf(schema);
  const number = forms.find(({type}) => type === 'number' || type === 'integer');
  if (schema.type === 'boolean') {
    const box = html('input', {type: 'checkbox'});
    box.checked = form[key] ? form[key] === 'true' : usual === true;
    box.addEventListener('input', () => (form[key] = String(box.checked)));
    return [[box], () => (form[key] ? box.checked : undefined)];
  }
  if (schema.enum) {
    const options = schema.enum.map((/** @type {unknown} */ value) => new Option(labelOf(String(value)), JSON.stringify(value)));
    const select = bound(html('select', 'field', new Option('As it is', ''), ...options), form, key);
    return [[select], () => (select.value ? JSON.parse(select.value) : undefined)];
  }
  if (forms.some(({pattern}) => pattern?.startsWith('^#'))) {
    return [[bound(html('input', {class: 'field', type: 'color', value: '#ffffff'}), form, key)], () => form[key]];
  }
  if (number && forms.some(({maxItems}) => maxItems === 2)) {
    const [width, height = width] = [usual].flat();
    const sides = [0, 1].map((index) => bound(numberInput(number, ''), form, `${key}.${index}`));
    sides.forEach((side, index) => (side.ariaLabel = ['Width', 'Height'][index]));
    // One side alone keeps the shape.
    const aspect = Number(width) / Number(height) || 1;
    const value = ([x, y] = sides.map((side) => Number(side.value))) =>
      (x || y ? [x || Math.max(Math.round(y * aspect), 1), y || Math.max(Math.round(x / aspect), 1)] : undefined);
    const hint = () => sides.forEach((side, index) => (side.placeholder = String((value() ?? [width, height])[index] ?? '')));
    for (const side of sides) side.addEventListener('input', hint);
    hint();
    return [sides, value];
  }
  const isNumber = number && !forms.some(({type, enum: words}) => type === 'string' || words);
  const input = bound(isNumber ? numberInput(number, usual) : html('input', {class: 'field', placeholder: String(usual ?? '')}), form, key);
  const typed = () => (number && Number.isFinite(Number(input.value)) ? Number(input.value) : input.value.trim());
  return [[input], () => (input.value.trim() === '' ? undefined : typed())];
}

/**
 * @param {Form} form
 * @param {string} key Its place in the job.
 * @param {Schema} schema
 * @param {{own?: unknown, scope?: string}} options The job's own value, and what keeps it apart from another choice's.
 * @returns {Control}
 */
export function field(form, key, schema, {own, scope = ''} = {}) {
  const [inputs, read] = inputsFor(form, scope + key, schema, own ?? schema.default);
  return {
    element: row(labelOf(key.split('.').at(-1) ?? ''), schema.description, ...inputs),
    overrides: () => (read() === undefined ? [] : [`${key}=${JSON.stringify(read())}`]),
  };
}

/**
 * A control for each of an object's numbers.
 * @param {Form} form
 * @param {string} key
 * @param {Schema} schema
 */
export function numberFields(form, key, schema) {
  return Object.entries(schema.properties).filter(([, property]) => formsOf(property).some(({type}) => type === 'number'))
    .filter(([, property]) => !formsOf(property).some(({type}) => type === 'array'))
    .map(([name, property]) => field(form, `${key}.${name}`, property, {scope: `${schema.title} `}));
}

/**
 * A menu whose choice brings its own overrides and controls.
 * @param {Form} form
 * @param {string} label
 * @param {Choice[]} choices
 * @returns {Control}
 */
export function menu(form, label, choices) {
  const select = bound(html('select', 'field', ...choices.map((choice) => new Option(choice.label, choice.value))), form, label);
  const details = html('div', 'details');
  const chosen = () => choices[select.selectedIndex];
  const show = () => details.replaceChildren(...(chosen().help ? [html('p', 'soft small', chosen().help ?? '')] : []),
    ...(chosen().controls ?? []).map(({element}) => element));
  select.addEventListener('change', show);
  show();
  return {
    element: html('div', 'controls', row(label, undefined, select), details),
    overrides: () => [...chosen().overrides ?? [], ...(chosen().controls ?? []).flatMap((control) => control.overrides())],
  };
}

/**
 * A box for each of a list's possible items. With none ticked, the job's own list stays.
 * @param {Form} form
 * @param {string} key
 * @param {string} label
 * @param {{name: string, help?: string, item: unknown}[]} items
 * @returns {Control}
 */
export function checklist(form, key, label, items) {
  const boxes = items.map(({name, help}) => {
    const [[box]] = inputsFor(form, `${key}.${name}`, {type: 'boolean'}, false);
    return html('label', {title: help ?? ''}, box, labelOf(name));
  });
  const ticked = () => items.filter(({name}) => form[`${key}.${name}`] === 'true').map(({item}) => item);
  return {
    element: html('div', 'control', html('span', {}, label), html('span', {class: 'boxes', role: 'group', 'aria-label': label}, ...boxes)),
    overrides: () => (ticked().length > 0 ? [`${key}=${JSON.stringify(ticked())}`] : []),
  };
}
