/** @import {Page, Part, WorkerDetail, WorkerList} from '../types.js' */
import {read} from '../api.js';
import {button, html, keyedList, setAttribute, setText} from '../dom.js';
import {count, counted, memory, roughly} from '../format.js';
import {act} from '../live.js';
import {chart, rates} from '../parts/chart.js';
import {Listing, table} from '../parts/listing.js';
import {badge, emptyState, facts} from '../parts/widgets.js';

const COLUMNS = {
  title: 'Worker', state: 'State', threads: 'Threads', memory: 'Memory', work: 'Working on', history: 'Throughput',
  finished: 'Tasks', failures: 'Failures', controls: '',
};

/**
 * @param {'threads' | 'memory' | 'finished' | 'failures'} column
 * @param {string} text
 */
const figureCell = (column, text = '') => html('td', {class: `${column} figure`, 'data-label': COLUMNS[column]}, text);

/**
 * @param {WorkerDetail} first
 * @returns {Part<WorkerDetail>}
 */
function workerRow({status: {id, profile}}) {
  let isDrained = false;
  const [state, history] = [badge(), chart()];
  const [job, stage, failure] = [html('a', 'clipped'), html('span', 'soft small clipped'), html('span', 'trouble small clipped')];
  const [finished, failures] = [figureCell('finished'), figureCell('failures')];
  const toggle = button('button', () => (isDrained
    ? act('enable', {worker: id}, `${profile.name} takes tasks again.`)
    : act('drain', {worker: id}, `${profile.name} finishes what it has begun, and takes no more.`)));
  const element = html('tr', {},
    html('td', 'title', html('span', {class: 'name clipped', title: profile.name}, profile.name),
      html('span', 'soft small clipped', `#${id} · ${profile.cpuClass}`), failure),
    html('td', 'state', state.element),
    figureCell('threads', count(profile.threads)),
    figureCell('memory', memory(profile.memory)),
    html('td', 'work', job, stage),
    html('td', 'history', history.element),
    finished,
    failures,
    html('td', 'controls', toggle));
  return {
    element,
    update(worker) {
      const {status} = worker;
      isDrained = status.state.startsWith('drain');
      state.update(status.state);
      job.hidden = status.leases === 0;
      setAttribute(job, 'href', `#/jobs/${worker.job}`);
      setText(job, worker.jobName || `Job ${worker.job}`);
      setText(stage, job.hidden ? 'No task' : `${worker.stage} · ${counted(status.leases, 'task')}`);
      history.update(worker.history);
      setText(finished, count(status.completed));
      setText(failures, count(status.failed));
      failures.classList.toggle('trouble', status.failed !== '0');
      setText(failure, worker.lastFailure);
      setAttribute(failure, 'title', worker.lastFailure);
      setText(toggle, isDrained ? 'Re-enable' : 'Drain');
      setAttribute(toggle, 'aria-label', `${toggle.textContent} ${profile.name}`);
    },
  };
}

/** @returns {Part<WorkerList>} */
function overview() {
  const [figures, history] = [facts(''), chart()];
  const [peak, start] = [html('span', 'soft small figure'), html('span')];
  const throughput = html('div', 'throughput',
    html('div', {}, html('h2', {}, 'Throughput'), peak), history.element, html('div', 'soft small', start, 'Now'));
  return {
    element: html('section', {class: 'overview panel', hidden: ''}, figures.element, throughput),
    update(list) {
      const values = rates(list.history);
      figures.update([
        ['Busy workers', `${count(list.busy)} of ${count(list.connected)}`],
        ['Threads', count(list.threads)],
        ['Tasks a second', roughly(values.at(-1) ?? 0)],
      ]);
      history.update(list.history);
      setText(peak, `Peak ${roughly(Math.max(...values))} tasks a second`);
      setText(start, `${roughly(values.length * list.history.periodSeconds / 60)} min ago`);
    },
  };
}

/** @returns {Page} */
export function workersPage() {
  document.title = 'Workers · Kiln';
  const listing = new Listing();
  const search = listing.searchField('Filter by name, class or state');
  const [summary, workers] = [overview(), table('workers', COLUMNS)];
  const show = keyedList(workers.body, (/** @type {WorkerDetail} */ worker) => worker.status.id, workerRow);
  const noWorkers = emptyState('worker', 'No workers', 'Copy the farm’s worker.json to each machine, and start a worker there.',
    'kiln worker --farm worker.json');
  const noMatches = emptyState('search', 'No worker matches', 'Try part of a name, a CPU class, or a state such as “idle”.');
  search.hidden = noWorkers.hidden = noMatches.hidden = true;

  return {
    element: html('div', 'page', html('div', 'toolbar', html('h1', {}, 'Workers'), search),
      summary.element, workers.element, noWorkers, noMatches, listing.pager),
    async refresh(signal) {
      /** @type {WorkerList} */
      const list = await read('workers', listing.query, signal);
      noWorkers.hidden = list.connected > 0;
      search.hidden = summary.element.toggleAttribute('hidden', list.connected === 0);
      noMatches.hidden = list.connected === 0 || list.matches > 0;
      workers.element.hidden = list.matches === 0;
      summary.update(list);
      show(list.workers);
      listing.update(list.matches);
    },
  };
}
