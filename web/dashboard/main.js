import {read} from './api.js';
import {byId, html} from './dom.js';
import {keepLive, notify} from './live.js';
import {jobPage} from './pages/job.js';
import {jobsPage} from './pages/jobs.js';
import {newJobPage} from './pages/new_job.js';
import {workersPage} from './pages/workers.js';
import {offerAccount} from './parts/account.js';
import {takeDrops} from './parts/drop.js';
import {hasFiles, person} from './person.js';
import {leavePlace, rememberedScroll} from './places.js';
import {offerThemes} from './theme.js';

/** Addresses are #/jobs, #/jobs/ID, #/new and #/workers, with a page's choices after a question mark. */
function openPage() {
  const [, name, id] = /^#\/(\w+)(?:\/(\d+))?/.exec(location.hash) ?? [];
  const section = name === 'workers' ? name : 'jobs';
  for (const link of document.querySelectorAll('nav a')) {
    link.ariaCurrent = link.getAttribute('href') === `#/${section}` ? 'page' : null;
  }
  const page = name === 'workers' ? workersPage() : name === 'new' ? newJobPage() : id ? jobPage(id) : jobsPage();
  byId('page').replaceChildren(page.element);
  scrollTo(0, 0);
  const scroll = id ? 0 : rememberedScroll();
  // Until it is filled, there is nothing to scroll.
  keepLive(page, () => scroll > 0 && scrollTo(0, scroll));
}

/** @param {AbortSignal} signal */
async function begin(signal) {
  Object.assign(person, await read('me', {}, signal));
  offerAccount(byId('account'));
  takeDrops(hasFiles());
  addEventListener('hashchange', ({oldURL}) => {
    leavePlace(oldURL);
    openPage();
    byId('page').focus({preventScroll: true});
  });
  addEventListener('pagehide', () => leavePlace(location.href));
  openPage();
}

addEventListener('keydown', (event) => {
  const search = document.querySelector('input[type=search]');
  if (event.key !== '/' || event.target instanceof HTMLInputElement || !(search instanceof HTMLElement)) return;
  event.preventDefault();
  search.focus();
});

history.scrollRestoration = 'manual';
if (location.hash === '#spent') notify('That link has been used, or is too old. This browser was signed in earlier.');
history.replaceState(null, '', location.hash.startsWith('#/') ? `/${location.hash}` : '/');
offerThemes(byId('theme'));
keepLive({element: html('div'), refresh: begin});
