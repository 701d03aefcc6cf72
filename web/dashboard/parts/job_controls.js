/** @import {JobStatus, Part} from '../types.js' */
import {button, html, setAttribute} from '../dom.js';
import {capitalized, hasEnded, stateOf} from '../format.js';
import {act} from '../live.js';
import {icon} from './icons.js';

const PRIORITY_LIMIT = 1_000_000;
const OUTCOMES = {pause: 'is paused', resume: 'carries on', cancel: 'is cancelled', retry: 'starts again'};

/** @typedef {keyof typeof OUTCOMES} Action */

/**
 * @param {string} job
 * @param {boolean} isCompact
 * @returns {Part<Action | undefined>}
 */
function actionButton(job, isCompact) {
  /** @type {Action | undefined} */
  let action;
  const element = button({class: isCompact ? 'button quiet square' : 'button', hidden: ''}, () => {
    if (action) act(action, {job}, `Job ${job} ${OUTCOMES[action]}.`);
  });
  return {
    element,
    update(next) {
      if (next === action) return;
      action = next;
      element.hidden = !action;
      if (!action) return;
      element.replaceChildren(icon(action), isCompact ? '' : capitalized(action));
      if (isCompact) element.title = capitalized(action);
      setAttribute(element, 'aria-label', `${capitalized(action)} job ${job}`);
    },
  };
}

/**
 * Each button turns into its opposite, so the keyboard's focus stays put. Cancelling loses no finished task, and
 * therefore asks no question.
 * @param {string} job
 * @param {boolean} isCompact
 * @returns {Part<JobStatus>}
 */
export function jobActions(job, isCompact) {
  const [hold, stop] = [actionButton(job, isCompact), actionButton(job, isCompact)];
  return {
    element: html('div', 'actions', hold.element, stop.element),
    update(status) {
      const state = stateOf(status);
      if (hasEnded(status)) {
        hold.update(undefined);
        stop.update(state === 'done' ? undefined : 'retry');
      } else {
        hold.update(state === 'paused' ? 'resume' : 'pause');
        stop.update('cancel');
      }
    },
  };
}

/**
 * @param {string} job
 * @returns {Part<JobStatus>}
 */
export function priorityField(job) {
  const element = html('input', {
    class: 'field', type: 'number', required: '', min: -PRIORITY_LIMIT, max: PRIORITY_LIMIT,
    'aria-label': `Priority of job ${job}`, title: 'Higher runs first',
  });
  element.addEventListener('change', () => {
    const priority = element.valueAsNumber;
    if (element.reportValidity()) act('priority', {job, priority}, `Job ${job} has priority ${priority}.`);
  });
  return {
    element,
    update(status) {
      element.disabled = hasEnded(status);
      if (document.activeElement !== element) element.value = String(status.priority);
    },
  };
}
