/** @import {JobList, JobStatus, Page, Part} from '../types.js' */
import {read} from '../api.js';
import {html, keyedList, setAttribute, setText} from '../dom.js';
import {age, capitalized, count, nameOf, percent, stateOf, timeLeft} from '../format.js';
import {jobActions, priorityField} from '../parts/job_controls.js';
import {Listing, table} from '../parts/listing.js';
import {thumbnail} from '../parts/picture.js';
import {badge, bar, emptyState, tabs} from '../parts/widgets.js';

const STATES = ['running', 'queued', 'paused', 'done', 'failed', 'cancelled'];
const COLUMNS = {title: 'Job', state: 'State', progress: 'Progress', left: 'Time left', priority: 'Priority', controls: ''};

/**
 * @param {JobStatus} first
 * @returns {Part<JobStatus>}
 */
function jobRow(first) {
  const {id} = first;
  const [picture, state, progress] = [thumbnail(), badge(), bar(`Progress of job ${id}`)];
  const [actions, priority] = [jobActions(id, true), priorityField(id)];
  const [about, note] = [html('span', 'soft small clipped'), html('span', 'small clipped')];
  const [done, left] = [html('span', 'soft small figure'), html('td', 'left figure')];
  const name = html('span', {class: 'name clipped', title: first.name}, nameOf(first));
  const element = html('tr', {},
    html('td', 'title', html('a', {class: 'job', href: `#/jobs/${id}`}, picture.element, html('span', {}, name, about, note))),
    html('td', 'state', state.element),
    html('td', 'progress', html('div', 'meter', progress.element, done)),
    left,
    html('td', {class: 'priority', 'data-label': 'Priority'}, priority.element),
    html('td', 'controls', actions.element));
  return {
    element,
    update(job) {
      setAttribute(element, 'data-state', stateOf(job));
      setText(about, [`#${id}`, capitalized(job.kind), age(job.submitted)].filter(Boolean).join(' · '));
      setText(note, capitalized(job.note));
      setAttribute(note, 'class', `small clipped ${stateOf(job) === 'failed' ? 'trouble' : 'soft'}`);
      state.update(stateOf(job));
      progress.update(job.progress);
      setText(done, percent(job.progress));
      setText(left, timeLeft(job));
      for (const part of [actions, priority]) part.update(job);
      if (job.progress > 0) picture.update({job: id, view: 0, revision: `${job.starts} ${job.ran} ${job.cached}`});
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
  const toolbar = html('div', 'toolbar', states, listing.searchField('Filter by name or id'));
  const jobs = table('jobs', COLUMNS);
  const show = keyedList(jobs.body, (/** @type {JobStatus} */ job) => job.id, jobRow);
  const noWorkers = html('div', 'hint panel', 'No worker is connected. Start one on each machine:',
    html('code', 'command', 'kiln worker --farm worker.json'));
  const noJobs = emptyState('picture', 'No jobs yet', 'Send the farm a scene or a terrain, and watch its tiles land here.',
    'kiln render scene.glb -o scene.png --farm client.json');
  const noMatches = emptyState('search', 'No job matches', 'Try another name, or another state.');
  toolbar.hidden = noWorkers.hidden = noJobs.hidden = noMatches.hidden = true;

  return {
    element: html('div', 'page', html('h1', {}, 'Jobs'), noWorkers, toolbar, jobs.element, noJobs, noMatches, listing.pager),
    async refresh(signal) {
      /** @type {JobList} */
      const list = await read('jobs', listing.query, signal);
      const all = Object.values(list.counts).reduce((sum, number) => sum + number, 0);
      for (const [state, counter] of counters) setText(counter, count(state ? list.counts[state] ?? 0 : all));
      toolbar.hidden = all === 0 && listing.query.text === '';
      noWorkers.hidden = list.workers > 0;
      noJobs.hidden = !toolbar.hidden;
      noMatches.hidden = toolbar.hidden || list.matches > 0;
      jobs.element.hidden = list.matches === 0;
      show(list.jobs);
      listing.update(list.matches);
    },
  };
}
