/** @import {JobDetail, Part, StageSummary} from '../types.js' */
import {html, keyedList, setAttribute, setText} from '../dom.js';
import {capitalized, coreTime, count, date, duration, percent, stateOf, timeLeft} from '../format.js';
import {person} from '../person.js';
import {bar, facts} from './widgets.js';

/** @param {JobDetail} detail */
function sizeOf({status, size, tiles}) {
  // A terrain's picture is a small preview, and its tiles are those of its heights.
  const grid = status.kind === 'terrain' ? tiles?.tiling.grid : size;
  return grid ? `${grid.width} × ${grid.height}` : '';
}

/** @returns {Part<JobDetail>} */
export function progressCard() {
  const [headline, left] = [html('span', 'headline figure'), html('span', 'soft figure')];
  const [progress, list, command] = [bar('Progress'), facts('facts'), html('code', 'command')];
  const fetchHint = html('div', 'fetch', html('span', 'soft', 'Get its files'), command);
  return {
    element: html('section', {class: 'card panel', 'aria-label': 'Progress'},
      html('div', 'spread', headline, left), progress.element, list.element, fetchHint),
    update(detail) {
      const {status} = detail;
      const [started, ended] = [status.started, status.ended].map(Number);
      setText(headline, percent(status.progress));
      setText(left, timeLeft(status) && `${timeLeft(status)} left`);
      progress.update(status.progress);
      list.update([
        ['Job', `${capitalized(status.kind)} #${status.id}`],
        ['Owner', status.owner],
        ['File', status.file === status.name ? '' : status.file],
        ['Outputs', status.outputs.join(', ')],
        ['Size', sizeOf(detail)],
        ['Frames', status.frameCount > 1 ? `${status.frames} (${count(status.framesDone)} of ${count(status.frameCount)} done)` : ''],
        ['Failed frames', status.frameCount > 1 ? status.failedFrames : ''],
        ['Needs', status.needs.join(', ')],
        ['After', status.after.map((id) => `#${id}`).join(', ')],
        ['Tasks', `${count(status.ran + status.cached)} of ${count(status.tasks)}`],
        ['From the cache', status.cached > 0 ? count(status.cached) : ''],
        ['Work', status.coreSeconds > 0 ? coreTime(status.coreSeconds) : ''],
        ['CPU class', status.cpuClass],
        ['Submitted', date(status.submitted)],
        ['Started', started > 0 ? date(status.started) : ''],
        ['Ended', ended > 0 ? date(status.ended) : ''],
        ['Took', started > 0 && ended > started ? duration(ended - started) : ''],
      ]);
      fetchHint.hidden = stateOf(status) !== 'done' || status.fetched || person.isGateway === true || person.role === 'viewer';
      setText(command, `kiln fetch ${status.id}`);
    },
  };
}

/** @typedef {{stage: StageSummary, detail: JobDetail}} StageRow */

/**
 * @param {StageRow} row
 * @returns {Part<StageRow>}
 */
function stageRow({stage: {label}}) {
  const [figures, progress] = [html('span', 'soft small figure'), bar(label)];
  const name = html('span', 'wrapped', label);
  const element = html('li', {}, html('div', 'spread', name, figures), progress.element);
  return {
    element,
    update({stage: {tasks, ran, cached, seconds}, detail: {status, failedTile}}) {
      const finished = ran + cached;
      const hasFailed = failedTile?.label === label;
      const cost = cached === tasks ? 'cached' : duration(seconds);
      const share = `${count(finished)} of ${count(tasks)}`;
      setText(figures, finished === tasks && (seconds > 0 || cached === tasks) ? cost : share);
      const state = stateOf(status) === 'failed' && !hasFailed ? 'queued' : stateOf(status);
      setAttribute(element, 'data-state', finished === tasks ? 'done' : state);
      progress.update(finished / tasks);
    },
  };
}

/** @returns {Part<JobDetail>} */
export function stagesCard() {
  const list = html('ol', 'stages');
  const show = keyedList(list, (/** @type {StageRow} */ {stage}) => stage.label, stageRow);
  const element = html('section', 'card panel', html('h2', {}, 'Stages'), list);
  return {
    element,
    update(detail) {
      element.hidden = detail.stages.length === 0;
      show(detail.stages.map((stage) => ({stage, detail})));
    },
  };
}
