import {html} from '../../dashboard/dom.js';
import {tidy} from '../job/edits.js';
import {clamp, drag, roundTo} from '../widgets.js';

/** @import {Pair, Parameter} from '../types.js' */
/** @typedef {{extent: number, range?: Pair}} Scale The map's side, and the values that the parameter is compared with. */

const STEPS = 1000;
// A declared range that is wider than this is a limit, and not what a slider should span.
const WIDEST_PLAIN = 720;

/**
 * What a slider spans. Over a wide span it is finest near zero, so that 5 m and 5 km are both in reach.
 * @param {Parameter} parameter
 * @param {number} value
 * @param {Scale} scale
 */
function spanOf({min = -Infinity, max = Infinity, unit, fallback, type}, value, {extent, range}) {
  const usual = Math.max(Math.abs(Number(fallback)) || 0, Math.abs(value));
  if (max - min <= WIDEST_PLAIN && (unit || type === 'integer' || max <= 1)) return {low: min, high: max, knee: Infinity};
  if (range) return {low: Math.min(range[0], value), high: Math.max(range[1], value, range[0] + 1e-3), knee: Infinity};
  const metres = Math.max(usual >= 2 ? Math.min(extent, 40 * usual) : extent, 2 * usual);
  const reach = Math.min(max, unit === 'm' ? metres : Math.max(10 * usual, 2));
  return {low: Math.max(min, -reach), high: reach, knee: reach / 40};
}

/**
 * Takes a number, or a product such as 2*450.
 * @param {string} typed
 */
function numberIn(typed) {
  // A comma before three digits sets off thousands, and any other is a decimal point.
  const text = typed.replace(/(?<=[1-9]\d*),(?=\d{3}(?!\d))/g, '').replaceAll(',', '.').replaceAll('−', '-').replace(/\s/g, '');
  return (text.match(/[*/]?[^*/]+/g) ?? ['']).reduce((product, term) => {
    const factor = Number(/^[*/]?(.+?)(?:m|°)?$/.exec(term)?.[1]);
    return term[0] === '/' ? product / factor : product * factor;
  }, 1);
}

/**
 * A box for a number. Dragging it sideways or the arrow keys step it.
 * @param {Parameter} parameter
 * @param {number | undefined} start
 * @param {(value: number | undefined, isFinal: boolean) => void} onChange An empty box gives nothing.
 */
export function numberBox(parameter, start, onChange, label = parameter.name) {
  const box = html('input', {class: 'field figure', inputmode: 'decimal', 'aria-label': label, placeholder: 'auto'});
  let value = start;
  const show = (/** @type {number | undefined} */ shown) => {
    value = shown;
    box.value = shown === undefined ? '' : String(shown);
  };
  const isWhole = parameter.type === 'integer' || parameter.type === 'size';
  const take = (/** @type {number} */ typed, isFinal = true) => {
    show(clamp(isWhole ? Math.round(typed) : tidy(typed, 12), parameter.min ?? -Infinity, parameter.max ?? Infinity));
    onChange(value, isFinal);
  };
  const step = () => (isWhole ? 1 : 10 ** Math.floor(Math.log10(Math.abs(value || 1) * 0.99) - 1));
  box.addEventListener('change', () => {
    if (box.value.trim() === '') onChange(undefined, true);
    else if (Number.isFinite(numberIn(box.value))) take(numberIn(box.value));
    else show(value);
  });
  box.addEventListener('keydown', (event) => {
    if (event.key === 'Escape') show(value);
    if (event.key === 'Enter' || event.key === 'Escape') box.blur();
    if (event.key !== 'ArrowUp' && event.key !== 'ArrowDown') return;
    event.preventDefault();
    take((value ?? 0) + step() * (event.key === 'ArrowUp' ? 1 : -1) * (event.shiftKey ? 10 : 1), false);
  });
  box.addEventListener('focus', () => box.select());
  box.addEventListener('pointerdown', (press) => {
    if (document.activeElement === box) return;
    const [from, size] = [value ?? 0, step()];
    let hasMoved = false;
    drag(press, ({clientX}) => {
      hasMoved ||= Math.abs(clientX - press.clientX) > 3;
      if (hasMoved) take(roundTo(from + size * (clientX - press.clientX) / (isWhole ? 8 : 2), size), false);
    }, () => (hasMoved ? onChange(value, true) : box.focus()));
  });
  show(start);
  return {box, show};
}

/**
 * @param {Parameter} parameter
 * @param {number | undefined} start
 * @param {Scale} scale
 * @param {(value: number | undefined, isFinal: boolean) => void} onChange
 */
export function numberSlider(parameter, start, scale, onChange) {
  const slider = html('input', {type: 'range', min: 0, max: STEPS, 'aria-label': `${parameter.name} slider`});
  let span = spanOf(parameter, start ?? 0, scale);
  const bent = (/** @type {number} */ value) => (span.knee === Infinity ? value : Math.asinh(value / span.knee));
  const valueAt = (/** @type {number} */ step) => {
    const place = bent(span.low) + (bent(span.high) - bent(span.low)) * step / STEPS;
    return span.knee === Infinity ? place : span.knee * Math.sinh(place);
  };
  const place = (/** @type {number | undefined} */ value) => {
    slider.valueAsNumber = STEPS * (bent(value ?? 0) - bent(span.low)) / (bent(span.high) - bent(span.low));
    slider.style.setProperty('--part', String(value === undefined ? 0 : slider.valueAsNumber / STEPS));
  };
  const {box, show} = numberBox(parameter, start, (value, isFinal) => {
    if (isFinal) span = spanOf(parameter, value ?? 0, scale);
    place(value);
    onChange(value, isFinal);
  });
  const slide = (/** @type {boolean} */ isFinal) => {
    const step = slider.valueAsNumber;
    const unit = parameter.type === 'integer' ? 1 : 10.1 * (valueAt(step + 1) - valueAt(step));
    const value = clamp(roundTo(valueAt(step), unit), parameter.min ?? -Infinity, parameter.max ?? Infinity);
    show(value);
    slider.style.setProperty('--part', String(step / STEPS));
    onChange(value, isFinal);
  };
  slider.addEventListener('input', () => slide(false));
  slider.addEventListener('change', () => slide(true));
  place(start);
  return html('div', 'slider', slider, box);
}
