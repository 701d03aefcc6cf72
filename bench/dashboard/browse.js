// Usage: node bench/dashboard/browse.js LINK
//
// Prints the median milliseconds from each action until its result is on the page, as the page itself measures them.
import {chromium} from '@playwright/test';
import {launchOptions} from '../../tests/dashboard/support/chromium.js';

const ROUNDS = 7;

/** Runs in the page. */
async function timeOneRound() {
  const find = (selector) => document.querySelector(selector);
  const firstName = () => find('.name')?.textContent;
  const times = {};
  const time = async (step, act, isShown) => {
    const start = performance.now();
    act();
    do await new Promise(requestAnimationFrame); while (!isShown());
    times[`${step}_ms`] = performance.now() - start;
  };
  const turnPage = (step) => {
    const before = firstName();
    return time(step, () => find('[aria-label="Next page"]').click(), () => firstName() !== before);
  };
  await time('workers', () => (location.hash = '#/workers'), () => find('.workers .name'));
  await turnPage('workers_page');
  await time('jobs', () => (location.hash = '#/jobs'), () => find('.jobs .name'));
  await turnPage('jobs_page');
  const search = Object.assign(find('[type=search]'), {value: 'shot_0004'});
  await time('filter', () => search.dispatchEvent(new Event('input')), () => firstName() === 'shot_00049.json');
  await time('job', () => find('a.job').click(), () => find('.stages li'));
  return times;
}

const browser = await chromium.launch(launchOptions);
const page = await browser.newPage();
await page.goto(process.argv[2]);
const rounds = [];
while (rounds.length < ROUNDS) rounds.push(await page.evaluate(timeOneRound));
await browser.close();

const sorted = (times) => times.sort((one, other) => one - other);
const medians = Object.keys(rounds[0]).map((step) => [step, sorted(rounds.map((round) => round[step]))[ROUNDS >> 1]]);
console.log(JSON.stringify({...Object.fromEntries(medians), slowest_ms: Math.max(...rounds.flatMap(Object.values))}));
