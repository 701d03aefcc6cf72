/** @import {JobDetail, Page} from '../types.js' */
import {Refusal, read} from '../api.js';
import {html, setAttribute, setText} from '../dom.js';
import {capitalized, hasEnded, nameOf, percent, stateOf} from '../format.js';
import {refresh} from '../live.js';
import {frameStrip} from '../parts/frame_strip.js';
import {icon} from '../parts/icons.js';
import {progressCard, stagesCard} from '../parts/job_cards.js';
import {jobActions, priorityField} from '../parts/job_controls.js';
import {results} from '../parts/results.js';
import {viewer} from '../parts/viewer.js';
import {badge, emptyState} from '../parts/widgets.js';
import {hasFiles} from '../person.js';
import {lastJobList, parameter, setParameters} from '../places.js';

/**
 * @param {string} job
 * @returns {Page}
 */
export function jobPage(job) {
  const [title, state, note] = [html('h1'), badge(), html('p', 'note')];
  const [actions, priority, files] = [jobActions(job, false), priorityField(job), results(job)];
  actions.element.prepend(html('div', 'priority', 'Priority', priority.element));
  const [picture, progress, stages] = [viewer(files.tools), progressCard(), stagesCard()];
  const noPicture = emptyState('picture', 'No picture', 'This job has nothing that can be shown here.');
  const frames = frameStrip(parameter('view') === '', (chosen) => {
    setParameters({view: String(chosen ?? '')});
    refresh();
  });
  const back = html('a', {class: 'back', href: lastJobList()}, icon('previous'), 'All jobs');
  const content = [
    html('header', 'heading', title, state.element, actions.element),
    note,
    html('div', 'columns',
      html('div', {}, picture.element, noPicture, frames.element), html('div', {}, files.element, progress.element, stages.element)),
  ];
  const element = html('div', 'page', back);

  /** @param {JobDetail} detail */
  function show(detail) {
    const {status} = detail;
    if (!title.isConnected) element.replaceChildren(back, ...content);
    document.title = `${hasEnded(status) ? capitalized(stateOf(status)) : percent(status.progress)} · ${nameOf(status)} · Kiln`;
    setAttribute(element, 'data-state', stateOf(status));
    setText(title, nameOf(status));
    const remedy = hasFiles() && status.note.includes('store is full') ? '. Downloading or removing finished jobs makes room.' : '';
    setText(note, capitalized(status.note) + remedy);
    note.hidden = status.note === '';
    state.update(stateOf(status));
    for (const part of [actions, priority]) part.update(status);
    noPicture.hidden = detail.viewCount > 0;
    picture.element.toggleAttribute('hidden', detail.viewCount === 0);
    if (detail.viewCount > 0) picture.update(detail);
    for (const part of [frames, files, progress, stages]) part.update(detail);
  }

  return {
    element,
    async refresh(signal) {
      try {
        show(await read('job', {job, view: /^\d+$/.exec(parameter('view'))?.[0]}, signal));
      } catch (error) {
        if (!(error instanceof Refusal) || error.isSignedOut) throw error;
        element.replaceChildren(back, emptyState('search', `Job ${job} cannot be shown`, `${capitalized(error.message)}.`));
      }
    },
  };
}
