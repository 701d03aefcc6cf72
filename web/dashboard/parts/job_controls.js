/** @import {JobStatus, Part} from '../types.js' */
import {html, setAttribute} from '../dom.js';
import {capitalized, hasEnded, stateOf} from '../format.js';
import {act} from '../live.js';
import {lastJobList} from '../places.js';
import {icon} from './icons.js';
import {actionButton, confirmed} from './widgets.js';

export const PRIORITY_PATTERN = '\\s*[+\\-]?(\\d{1,6}|1000000)\\s*';
export const PRIORITY_HELP = 'A whole number, up to a million either way. Higher runs first';
const OUTCOMES = {pause: 'is paused', resume: 'carries on', cancel: 'is cancelled', retry: 'starts again', remove: 'is removed'};

/** @typedef {keyof typeof OUTCOMES} Action */

/**
 * @param {string} job
 * @param {boolean} isCompact
 * @param {(action: Action) => Promise<void>} run
 * @returns {Part<Action | undefined>}
 */
function jobButton(job, isCompact, run) {
  /** @type {Action | undefined} */
  let action;
  const element = actionButton({class: isCompact ? 'button quiet square' : 'button', hidden: ''}, async () => action && run(action));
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
 * @param {(status: JobStatus) => void} [onAnswer] For a row that may no longer be in its list.
 * @returns {Part<JobStatus>}
 */
export function jobActions(job, isCompact, onAnswer) {
  let isFetched = false;
  /** @param {Action} action */
  async function run(action) {
    const loss = isFetched ? 'Its files have been fetched.' : 'Its results have not been fetched, and will be lost.';
    if (action === 'remove' && !(await confirmed(`Remove job ${job}?`, `${loss} This frees its room in the store.`, 'Remove'))) return;
    const status = await act(action, {job}, `Job ${job} ${OUTCOMES[action]}.`);
    if (status && action !== 'remove') onAnswer?.(status);
    if (status && action === 'remove' && !isCompact) location.hash = lastJobList();
  }
  const [hold, stop] = [jobButton(job, isCompact, run), jobButton(job, isCompact, run)];
  return {
    element: html('div', 'actions', hold.element, stop.element),
    update(status) {
      const state = stateOf(status);
      isFetched = status.fetched;
      if (status.readOnly) {
        hold.update(undefined);
        stop.update(undefined);
      } else if (hasEnded(status)) {
        hold.update('remove');
        stop.update(state === 'done' ? undefined : 'retry');
      } else {
        hold.update(state === 'paused' ? 'resume' : 'pause');
        stop.update('cancel');
      }
    },
  };
}

/**
 * Only Enter or its button saves what was typed. It is no number field, which the wheel would change.
 * @param {string} job
 * @returns {Part<JobStatus>}
 */
export function priorityField(job) {
  let current = '';
  const field = html('input', {
    class: 'field', required: '', pattern: PRIORITY_PATTERN, autocomplete: 'off', enterkeyhint: 'done',
    'aria-label': `Priority of job ${job}`, title: PRIORITY_HELP,
  });
  const save = html('button', {class: 'button square', 'aria-label': 'Save the priority', hidden: ''}, icon('confirm'));
  const element = html('form', {}, field, save);
  const revert = () => {
    if (field.value !== current) field.value = current;
    save.hidden = true;
  };
  field.addEventListener('input', () => (save.hidden = false));
  // Safari gives a button no focus, so the field would be left first.
  save.addEventListener('mousedown', (event) => event.preventDefault());
  element.addEventListener('keydown', (event) => event.key === 'Escape' && revert());
  element.addEventListener('focusout', ({relatedTarget}) => element.contains(/** @type {Node} */ (relatedTarget)) || revert());
  element.addEventListener('submit', (event) => {
    event.preventDefault();
    if (save.hidden) return;
    current = String(Number(field.value));
    field.focus();
    revert();
    act('priority', {job, priority: current}, `Job ${job} has priority ${current}.`);
  });
  return {
    element,
    update(status) {
      field.disabled = hasEnded(status) || status.readOnly;
      current = String(status.priority);
      if (save.hidden || field.disabled) revert();
    },
  };
}
