/** @import {Page, Part, WorkerDetail, WorkerList} from '../types.js' */
import {read} from '../api.js';
import {html, setAttribute, setText} from '../dom.js';
import {age, capitalized, count, counted, memory, roughly} from '../format.js';
import {act} from '../live.js';
import {chart, rates} from '../parts/chart.js';
import {Listing, setRowText, table} from '../parts/listing.js';
import {actionButton, badge, emptyState, facts} from '../parts/widgets.js';
import {isAdmin} from '../person.js';

const COLUMNS = {
  title: 'Worker', state: 'State', threads: 'Threads', memory: 'Memory', work: 'Working on', history: 'Throughput',
  finished: 'Tasks', failures: 'Failures', controls: '',
};

const ACTIONS = {
  drain: {label: 'Drain', outcome: 'finishes what it has begun, and takes no more'},
  enable: {label: 'Re-enable', outcome: 'takes tasks again'},
  forget: {label: 'Dismiss', outcome: 'is off the list'},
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
  /** @type {keyof typeof ACTIONS} */
  let action = 'drain';
  const [state, history] = [badge(), chart()];
  const [job, stage, failure] = [html('a', 'wrapped'), html('span', 'soft small wrapped'), html('span', 'trouble small wrapped')];
  const note = html('span');
  const [finished, failures] = [figureCell('finished'), figureCell('failures')];
  const toggle = actionButton('button', () => act(action, {worker: id}, `${profile.name} ${ACTIONS[action].outcome}.`));
  toggle.hidden = !isAdmin();
  const element = html('tr', {},
    html('td', 'title', html('span', 'name wrapped', profile.name),
      html('span', 'soft small wrapped', [`#${id}`, profile.cpuClass, ...profile.tags].join(' · ')), note, failure),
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
      const isLost = status.state === 'lost';
      action = isLost ? 'forget' : status.state.startsWith('drain') ? 'enable' : 'drain';
      setRowText(note, [capitalized(status.note), isLost && age(status.lost)].filter(Boolean).join(' · '));
      setAttribute(note, 'class', `small wrapped ${status.state === 'away' ? 'soft' : 'trouble'}`);
      state.update(status.state);
      const isIdle = status.leases === 0;
      setAttribute(job, 'href', `#/jobs/${worker.job}`);
      setRowText(job, isIdle ? '' : worker.jobName || `Job ${worker.job}`);
      setRowText(stage, isIdle ? 'No task' : `${worker.stage} · ${counted(status.leases, 'task')}`);
      history.update(worker.history);
      setText(finished, count(status.completed));
      setText(failures, count(status.failed));
      failures.classList.toggle('trouble', status.failed !== '0');
      setRowText(failure, worker.lastFailure);
      setText(toggle, ACTIONS[action].label);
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
  const search = listing.searchField('Filter by name, tag, class or state');
  const summary = overview();
  const workers = table('workers', COLUMNS, (/** @type {WorkerDetail} */ worker) => worker.status.id, workerRow);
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
      workers.update(list.workers);
      const isEmpty = list.connected + list.lost === 0 && workers.element.hidden;
      noWorkers.hidden = !isEmpty;
      search.hidden = summary.element.toggleAttribute('hidden', isEmpty);
      noMatches.hidden = isEmpty || !workers.element.hidden;
      summary.update(list);
      listing.update(list.matches);
    },
  };
}
