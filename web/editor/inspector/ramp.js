import {html, svg} from '../../dashboard/dom.js';
import {toHex, toLinear} from '../color.js';
import {isObject} from '../job/json_text.js';
import {clamp, drag, iconButton, rangeOf, roundTo} from '../widgets.js';
import {endsOf, histogram} from './curve.js';
import {numberBox} from './number.js';

/** @import {Json, Pair, Parameter} from '../types.js' */
/** @typedef {{position: number, color: Json}} Stop */

/**
 * @param {string} label
 * @param {Json} color
 * @param {(color: string, isFinal: boolean) => void} onChange
 */
export function colorWell(label, color, onChange) {
  const well = html('input', {type: 'color', 'aria-label': label, value: toHex(color)});
  well.addEventListener('input', () => onChange(well.value, false));
  well.addEventListener('change', () => onChange(well.value, true));
  return well;
}

/**
 * What the ramp already shows at a place, so that a new stop changes nothing.
 * @param {Stop[]} stops
 * @param {number} position
 */
function colorAt(stops, position) {
  const after = stops.findIndex((stop) => stop.position > position);
  if (after <= 0) return stops.at(after)?.color;
  const [from, to] = [stops[after - 1], stops[after]];
  const share = (position - from.position) / (to.position - from.position);
  return toHex(toLinear(from.color).map((value, channel) => value + share * (toLinear(to.color)[channel] - value)));
}

/**
 * @param {Parameter} parameter
 * @param {Json[]} start Stops, or colours that are spread from 0 to 1.
 * @param {Float32Array | undefined} input
 * @param {(stops: Stop[], isFinal: boolean) => void} onChange
 */
export function rampControl(parameter, start, input, onChange) {
  /** @type {Stop[]} */
  const stops = start.map((stop, at) => (isObject(stop) ? {...stop} : {position: roundTo(at / (start.length - 1 || 1), 1e-3), color: stop}));
  const spread = svg('svg', {viewBox: '10 0 268 26', preserveAspectRatio: 'none', class: 'spread'});
  const bar = html('div', {class: 'ramp', 'aria-label': 'Colour ramp'});
  const row = html('div', 'boxes');
  let chosen = stops[0];
  /** @type {Pair} */
  let ends = [0, 1];
  const percent = (/** @type {Stop} */ {position}) => `${100 * (position - ends[0]) / (ends[1] - ends[0])}%`;
  const drawBar = () => {
    bar.style.backgroundImage = `linear-gradient(to right in srgb-linear, ${stops.map((stop) => `${toHex(stop.color)} ${percent(stop)}`)})`;
    bar.replaceChildren(...stops.map((stop) => {
      const mark = html('span', stop === chosen ? 'chosen' : '');
      Object.assign(mark.style, {left: percent(stop), background: toHex(stop.color)});
      return mark;
    }));
  };
  const commit = (/** @type {Partial<Stop>} */ change, /** @type {boolean} */ isFinal) => {
    Object.assign(chosen, change);
    onChange(stops.sort((a, b) => a.position - b.position), isFinal);
    if (isFinal) draw();
    else drawBar();
  };
  const remove = () => {
    if (stops.length > 2) stops.splice(stops.indexOf(chosen), 1);
    chosen = stops[0];
    commit({}, true);
  };
  const draw = () => {
    // It reaches towards the input's own ends, but not so far that the stops crowd together.
    const [low, high] = endsOf(stops.map(({position}) => position));
    const [least, most] = input ? rangeOf(input) : [low, high];
    ends = [clamp(least, low - (high - low) / 3, low), clamp(most, high, high + (high - low) / 3)];
    spread.replaceChildren(histogram(input, ends, 26));
    drawBar();
    row.replaceChildren(colorWell('Stop’s colour', chosen.color, (color, isFinal) => commit({color}, isFinal)),
      numberBox(parameter, chosen.position, (position, isFinal) => commit({position: position ?? 0}, isFinal), 'Stop’s position').box,
      iconButton('remove', 'Remove the stop', remove));
  };
  const positionAt = (/** @type {PointerEvent} */ {clientX}) => {
    const {left, width} = bar.getBoundingClientRect();
    return roundTo(ends[0] + clamp((clientX - left) / width, 0, 1) * (ends[1] - ends[0]), (ends[1] - ends[0]) / 100);
  };
  bar.addEventListener('pointerdown', (press) => {
    if (press.button !== 0) return;
    chosen = stops[[...bar.children].indexOf(/** @type {Element} */ (press.target))];
    let isChanged = !chosen;
    if (isChanged) stops.push(chosen = {position: positionAt(press), color: colorAt(stops, positionAt(press))});
    drag(press, (event) => {
      isChanged = true;
      commit({position: positionAt(event)}, false);
    }, () => (isChanged ? commit({}, true) : draw()));
  });
  draw();
  return html('div', 'stack', html('div', {}, spread, bar), row);
}
