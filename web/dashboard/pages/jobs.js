/** @import {JobList, JobStatus, Page, Part} from '../types.js' */
import {read} from '../api.js';
import {html, setAttribute, setText} from '../dom.js';
import {age, capitalized, coreTime, count, counted, hasEnded, nameOf, percent, stateOf, timeLeft} from '../format.js';
import {icon} from '../parts/icons.js';
import {jobActions, priorityField} from '../parts/job_controls.js';
import {Listing, setRowText, table} from '../parts/listing.js';
import {thumbnail} from '../parts/picture.js';
import {badge, bar, emptyState, tabs} from '../parts/widgets.js';
import {hasFiles, person} from '../person.js';

const STATES = ['running', 'waiting', 'queued', 'paused', 'done', 'failed', 'cancelled'];
const COLUMNS = {title: 'Job', state: 'State', progress: 'Progress', left: 'Time left', priority: 'Priority', controls: ''};

/** @param {JobStatus} job */
function summaryOf(job) {
  const frames = job.frameCount > 1 && `frames ${job.frames}`;
  const work = hasEnded(job) && job.coreSeconds > 0 && coreTime(job.coreSeconds);
  return [`#${job.id}`, job.owner, capitalized(job.kind), frames, job.outputs.join(', '), age(job.submitted), work]
    .filter(Boolean).join(' · ');
}

/**
 * @param {JobStatus} first
 * @returns {Part<JobStatus>}
 */
function jobRow(first) {
  const {id} = first;
  const [picture, state, progress] = [thumbnail(), badge(), bar(`Progress of job ${id}`)];
  const [actions, priority] = [jobActions(id, true, update), priorityField(id)];
  const [about, note] = [html('span', 'soft small wrapped'), html('span')];
  const [done, left] = [html('span', 'soft small figure'), html('td', 'left figure')];
  const name = html('span', 'name wrapped', nameOf(first));
  const element = html('tr', {},
    html('td', 'title', html('a', {class: 'job', href: `#/jobs/${id}`}, picture.element, html('span', {}, name, about, note))),
    html('td', 'state', state.element),
    html('td', 'progress', html('div', 'meter', progress.element, done)),
    left,
    html('td', {class: 'priority', 'data-label': 'Priority'}, priority.element),
    html('td', 'controls', actions.element));

  /** @param {JobStatus} job */
  function update(job) {
    setAttribute(element, 'data-state', stateOf(job));
    setRowText(about, summaryOf(job));
    setRowText(note, capitalized(job.note));
    setAttribute(note, 'class', `small wrapped ${stateOf(job) === 'failed' ? 'trouble' : 'soft'}`);
    state.update(stateOf(job));
    progress.update(job.progress);
    setText(done, percent(job.progress));
    setText(left, timeLeft(job));
    for (const part of [actions, priority]) part.update(job);
    if (job.progress > 0) picture.update({job: id, view: 0, revision: `${job.starts} ${job.ran} ${job.cached}`});
  }
  return {element, update};
}

/**
 * It shows once there is more than one person to choose.
 * @param {Listing} listing
 * @returns {Part<string[]>}
 */
function ownerFilter(listing) {
  const element = html('select', {class: 'field', 'aria-label': 'Owner', hidden: ''});
  element.addEventListener('change', () => listing.set('owner', element.value));
  return {
    element,
    update(owners) {
      const {owner} = listing.query;
      const names = [...new Set(['', ...owners, owner])];
      element.hidden = owner === '' && owners.length < 2;
      if ([...element.options].map(({value}) => value).join() === names.join() && element.length > 0) return;
      element.replaceChildren(...names.map((name) => new Option(name || 'Everyone', name, false, name === owner)));
    },
  };
}

/** @returns {Part<JobList>} */
function workerNotice() {
  const lost = html('span', 'trouble');
  const [someLost, none] = [
    html('div', 'hint panel', lost, html('a', {class: 'button', href: '#/workers'}, 'See why')),
    html('div', 'hint panel', 'No worker is connected. Start one on each machine:',
      html('code', 'command', 'kiln worker --farm worker.json')),
  ];
  const element = html('div', {hidden: ''}, someLost, none);
  return {
    element,
    update({workers, lostWorkers}) {
      setText(lost, `The farm has lost ${counted(lostWorkers, 'worker')}${workers > 0 ? '' : ', and has none left'}.`);
      someLost.hidden = lostWorkers === 0;
      none.hidden = !someLost.hidden;
      element.hidden = workers > 0 && lostWorkers === 0;
    },
  };
}

/** @returns {Page} */
export function jobsPage() {
  document.title = 'Jobs · Kiln';
  const listing = new Listing();
  const counters = new Map(['', ...STATES].map((state) => [state, html('span', 'figure')]));
  const states = tabs('State', [...counters].map(([state, counter]) => [state, capitalized(state || 'all'), counter]),
    listing.query.state, (state) => listing.set('state', state));
  const [owners, workers] = [ownerFilter(listing), workerNotice()];
  const toolbar = html('div', 'toolbar', states,
    html('div', 'filters', owners.element, listing.searchField('Filter by name or #id')));
  const jobs = table('jobs', COLUMNS, (/** @type {JobStatus} */ job) => job.id, jobRow);
  const noJobs = hasFiles()
    ? emptyState('picture', 'No jobs yet', 'Drop a model, a job, a folder or a zip here, and watch its tiles land.')
    : emptyState('picture', 'No jobs yet', 'Send the farm a scene or a terrain, and watch its tiles land here.',
      'kiln render scene.glb -o scene.png --farm client.json');
  const noMatches = emptyState('search', 'No job matches', 'Try another name, or another state.');
  const newJob = html('a', {class: 'button primary', href: '#/new'}, icon('add'), 'New job');
  newJob.hidden = person.role === 'viewer';
  toolbar.hidden = noJobs.hidden = noMatches.hidden = true;

  return {
    element: html('div', 'page', html('header', 'spread centred', html('h1', {}, 'Jobs'), newJob),
      workers.element, toolbar, jobs.element, noJobs, noMatches, listing.pager),
    async refresh(signal) {
      const {query} = listing;
      /** @type {JobList} */
      const list = await read('jobs', query, signal);
      const all = Object.values(list.counts).reduce((sum, number) => sum + number, 0);
      for (const [state, counter] of counters) setText(counter, count(state ? list.counts[state] ?? 0 : all));
      jobs.update(list.jobs);
      if (jobs.isHeld()) return;
      toolbar.hidden = all === 0 && query.text === '' && query.owner === '';
      noJobs.hidden = !toolbar.hidden;
      noMatches.hidden = toolbar.hidden || list.matches > 0;
      workers.update(list);
      owners.update(list.owners);
      listing.update(list.matches);
    },
  };
}
