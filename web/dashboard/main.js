import {byId} from './dom.js';
import {keepLive} from './live.js';
import {jobPage} from './pages/job.js';
import {jobsPage} from './pages/jobs.js';
import {workersPage} from './pages/workers.js';
import {offerThemes} from './theme.js';

/** Addresses are #/jobs, #/jobs/ID and #/workers, with a list's filters after a question mark. */
function openPage() {
  const [, name, id] = /^#\/(\w+)(?:\/(\d+))?/.exec(location.hash) ?? [];
  const section = name === 'workers' ? name : 'jobs';
  for (const link of document.querySelectorAll('nav a')) {
    link.ariaCurrent = link.getAttribute('href') === `#/${section}` ? 'page' : null;
  }
  const page = section === 'workers' ? workersPage() : id ? jobPage(id) : jobsPage();
  byId('page').replaceChildren(page.element);
  keepLive(page);
}

addEventListener('hashchange', () => {
  openPage();
  scrollTo(0, 0);
  byId('page').focus({preventScroll: true});
});

addEventListener('keydown', (event) => {
  const search = document.querySelector('input[type=search]');
  if (event.key !== '/' || event.target === search || !(search instanceof HTMLElement)) return;
  event.preventDefault();
  search.focus();
});

offerThemes(byId('theme'));
openPage();
