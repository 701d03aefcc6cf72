/** @import {Part, TaskHistory} from '../types.js' */
import {setAttribute, svg} from '../dom.js';
import {roughly} from '../format.js';

/**
 * Tasks a second, oldest first.
 * @param {TaskHistory} history
 */
export const rates = (history) => history.tasks.map((tasks) => tasks / history.periodSeconds);

/**
 * An area chart from zero to its own peak.
 * @returns {Part<TaskHistory>}
 */
export function chart() {
  const [area, line] = [svg('path', 'area'), svg('path', 'line')];
  const rules = svg('path', {class: 'rules', d: 'M0 0h100M0 50h100M0 100h100'});
  const element = svg('svg', {class: 'chart', role: 'img', viewBox: '0 0 100 100', preserveAspectRatio: 'none'},
    rules, area, line);
  return {
    element,
    update(history) {
      const values = rates(history);
      const peak = Math.max(...values);
      const points = values.map((value, index) =>
        `${(100 * index / (values.length - 1)).toFixed(2)} ${(100 - 100 * value / (peak || 1)).toFixed(1)}`);
      setAttribute(line, 'd', `M${points.join('L')}`);
      setAttribute(area, 'd', `M0 100L${points.join('L')}V100z`);
      setAttribute(element, 'aria-label', `Tasks a second over time: now ${roughly(values.at(-1) ?? 0)}, at most ${roughly(peak)}`);
    },
  };
}
