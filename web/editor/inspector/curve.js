import {html, svg} from '../../dashboard/dom.js';
import {tidy} from '../job/edits.js';
import {clamp, drag, iconButton, rangeOf, roundTo} from '../widgets.js';
import {numberBox} from './number.js';

/** @import {Pair, Parameter} from '../types.js' */

const [WIDTH, HEIGHT, MARGIN, BINS] = [288, 170, 10, 48];
const byInput = (/** @type {Pair} */ a, /** @type {Pair} */ b) => a[0] - b[0];

/**
 * How the input's values are spread between two ends, as the outline of bars.
 * @param {Float32Array | undefined} values
 * @param {Pair} ends
 * @param {number} height
 */
export function histogram(values, [low, high], height) {
  const counts = new Array(BINS).fill(0);
  for (const value of values ?? []) {
    if (value >= low && value <= high) ++counts[Math.min(Math.floor(BINS * (value - low) / (high - low)), BINS - 1)];
  }
  const most = Math.max(...counts, 1);
  const bars = counts.map((count) => `V${height * (1 - 0.85 * Math.sqrt(count / most))}h${(WIDTH - 2 * MARGIN) / BINS}`);
  return svg('path', {class: 'histogram', d: `M${MARGIN} ${height}${bars.join('')}V${height}z`});
}

/**
 * @param {number[]} values
 * @returns {Pair}
 */
export function endsOf(values) {
  const [low, high] = rangeOf(values);
  return high > low ? [low, high] : [low - 0.5, low + 0.5];
}

/** Between its points, the curve is drawn from what the node gave for its input, so it cannot differ from the bake. */
export class CurveControl {
  #plot = svg('svg', {class: 'plot', viewBox: `0 0 ${WIDTH} ${HEIGHT}`, 'aria-label': 'Curve'});
  #table = html('div', 'stack');
  element = html('div', 'stack', this.#plot, this.#table);
  #chosen = 0;
  /** @type {Pair[]} Of each axis. They stay as they are during a drag. */
  #ends = [];

  /**
   * @param {Parameter} parameter
   * @param {Pair[]} start
   * @param {() => (Float32Array | undefined)[]} sample Gives the node's input and its result, at the same places.
   * @param {(points: Pair[], isFinal: boolean) => void} onChange
   */
  constructor(parameter, start, sample, onChange) {
    this.parameter = parameter;
    this.points = start.map((point) => /** @type {Pair} */ ([...point])).sort(byInput);
    this.sample = sample;
    this.onChange = onChange;
    this.#plot.addEventListener('pointerdown', (press) => this.#press(press));
    this.#plot.addEventListener('contextmenu', (event) => event.preventDefault());
    this.#draw(true);
    this.#fillTable();
    this.retrace();
  }

  /** @param {PointerEvent} press */
  #press(press) {
    const {points} = this;
    this.#chosen = [...this.#plot.querySelectorAll('circle')].indexOf(/** @type {SVGCircleElement} */ (press.target));
    if (press.button !== 0) return press.button === 2 && this.#chosen >= 0 ? this.#remove() : undefined;
    if (this.#chosen < 0) {
      // No two points may share an input.
      const point = this.#pointAt(press);
      const same = points.findIndex(([input]) => input === point[0]);
      this.#chosen = same < 0 ? points.length : same;
      points[this.#chosen] = point;
    }
    return drag(press, (event) => {
      const point = this.#pointAt(event);
      if (points.every((other, at) => at === this.#chosen || other[0] !== point[0])) points[this.#chosen] = point;
      this.#commit(false);
    }, () => this.#commit(true));
  }

  #remove() {
    if (this.points.length > 2 && this.#chosen >= 0) this.points.splice(this.#chosen, 1);
    this.#chosen = 0;
    this.#commit(true);
  }

  /** @param {boolean} isFinal */
  #commit(isFinal, isTableStale = true) {
    const moved = this.points[this.#chosen];
    this.#chosen = this.points.sort(byInput).indexOf(moved);
    this.onChange(this.points, isFinal);
    this.#draw(isFinal);
    if (isTableStale) this.#fillTable();
  }

  /** @param {Pair} point */
  #toPlot(point) {
    const [x, y] = point.map((value, axis) => (value - this.#ends[axis][0]) / (this.#ends[axis][1] - this.#ends[axis][0]));
    return [MARGIN + x * (WIDTH - 2 * MARGIN), HEIGHT - MARGIN - y * (HEIGHT - 2 * MARGIN)];
  }

  /** @param {PointerEvent} event */
  #pointAt({clientX, clientY}) {
    const {x, y} = new DOMPoint(clientX, clientY).matrixTransform(this.#plot.getScreenCTM()?.inverse());
    const shares = [clamp((x - MARGIN) / (WIDTH - 2 * MARGIN), 0, 1), clamp((HEIGHT - MARGIN - y) / (HEIGHT - 2 * MARGIN), -0.5, 1.5)];
    return /** @type {Pair} */ (this.#ends.map(([low, high], axis) => roundTo(low + shares[axis] * (high - low), (high - low) / 100)));
  }

  /** @param {Pair[]} line */
  #pathOf(line) {
    const path = line.map((point) => this.#toPlot(point));
    return `M0 ${path[0][1]}L${path.join('L')}H${WIDTH}`;
  }

  retrace() {
    const [input = [], result = []] = this.sample();
    const pairs = input.length === result.length ? [...input].flatMap((x, at) => (at % 7 ? [] : [[x, result[at]]])) : [];
    this.#plot.querySelector('.trace')?.setAttribute('d', this.#pathOf(/** @type {Pair[]} */ ([...pairs, ...this.points]).sort(byInput)));
  }

  /** @param {boolean} isSettled */
  #draw(isSettled) {
    const {points} = this;
    const [input] = this.sample();
    if (isSettled) this.#ends = [endsOf([...points.map(([x]) => x), ...(input ? rangeOf(input) : [])]), endsOf(points.map(([, y]) => y))];
    const label = (/** @type {number} */ end, /** @type {number} */ x, /** @type {number} */ y) => svg('text', {x, y, 'text-anchor': end ? 'end' : 'start'},
      document.createTextNode(this.#ends.map((ends) => tidy(ends[end])).join(', ')));
    this.#plot.replaceChildren(histogram(input, this.#ends[0], HEIGHT), label(0, 20, HEIGHT - 3), label(1, WIDTH - 20, 11),
      svg('path', {class: 'trace', d: this.#pathOf(points)}),
      ...points.map((point) => this.#toPlot(point)).map(([cx, cy], at) => svg('circle', {cx, cy, r: 5, class: at === this.#chosen ? 'chosen' : ''})));
  }

  /** Points that lie close together are easier to type than to pick. */
  #fillTable() {
    this.#table.replaceChildren(...this.points.map((point, at) => html('div', 'boxes',
      ...['input', 'result'].map((name, axis) => numberBox(this.parameter, point[axis], (value, isFinal) => {
        point[axis] = value ?? 0;
        this.#chosen = this.points.indexOf(point);
        this.#commit(isFinal, false);
      }, `Point ${at + 1}’s ${name}`).box),
      iconButton('remove', `Remove point ${at + 1}`, () => {
        this.#chosen = this.points.indexOf(point);
        this.#remove();
      }))));
  }
}
