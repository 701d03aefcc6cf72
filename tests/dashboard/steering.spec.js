// Slips of the hand, and a farm that changes under it.
import {endless, expect, rowOf, sky, test} from './support/fixtures.js';

const statesOf = async (farm) => (await farm.ask('jobs')).map(({state}) => state);

/** As a person does it: the page has answered the first click before the second comes. */
async function doubleClick(page, button, answered) {
  await button.click();
  await answered();
  await page.mouse.down({clickCount: 2});
  await page.mouse.up({clickCount: 2});
  // Whatever that began has then reached the farm.
  await page.waitForResponse(/api\/(jobs|workers)/);
}

test('a double click cancels or drains once, even under a state’s tab', async ({farm, dashboard}) => {
  for (const seed of [1, 2, 3]) await farm.submit(`shot${seed}.json`, sky({seed}));
  const cancel = (id) => doubleClick(dashboard, dashboard.getByRole('button', {name: `Cancel job ${id}`}),
    () => expect(rowOf(dashboard, `shot${id}`).locator('.badge')).toHaveText('Cancelled'));
  await cancel(1);
  await dashboard.getByRole('button', {name: /^Queued/}).click();
  await expect(dashboard.locator('.name')).toHaveCount(2);
  await cancel(3);
  expect(await statesOf(farm)).toEqual(['cancelled', 'queued', 'cancelled']);

  const {name} = await farm.addWorker();
  await dashboard.getByRole('link', {name: 'Workers'}).click();
  await doubleClick(dashboard, dashboard.getByRole('button', {name: `Drain ${name}`}),
    () => expect(dashboard.getByRole('button', {name: `Re-enable ${name}`})).toBeVisible());
  expect(await farm.ask('workers')).toMatchObject([{state: expect.stringMatching(/^drain/)}]);
});

test('rows stay put while the pointer rests on a button', async ({farm, dashboard}) => {
  for (const seed of [1, 2]) await farm.submit(`shot${seed}.json`, sky({seed}));
  await dashboard.getByRole('button', {name: 'Cancel job 1'}).hover();
  await farm.submit('shot3.json', sky({seed: 3}));
  await expect(dashboard.getByText('The list has changed')).toBeVisible();
  await dashboard.mouse.down();
  await dashboard.mouse.up();
  await expect.poll(() => statesOf(farm)).toEqual(['cancelled', 'queued', 'queued']);
  await dashboard.mouse.move(0, 0);
  await expect(dashboard.locator('.name')).toHaveText(['shot3.json', 'shot2.json', 'shot1.json']);
});

test('only a priority that was confirmed is saved', async ({farm, dashboard}) => {
  const id = await farm.submit('shot.json', sky());
  const saved = [];
  dashboard.on('request', (request) => request.method() === 'POST' && saved.push(new URL(request.url()).searchParams.get('priority')));
  const priority = dashboard.getByLabel(`Priority of job ${id}`);
  await priority.fill('5');
  await priority.press('Escape');
  await expect(priority).toHaveValue('0');
  await farm.ask('priority', id, 3);
  await expect(priority).toHaveValue('3');
  await priority.press('Enter');
  await priority.fill('6');
  await dashboard.getByRole('heading', {name: 'Jobs'}).click();
  await expect(priority).toHaveValue('3');
  await priority.fill('7');
  await priority.hover();
  await dashboard.mouse.wheel(0, 300);
  await dashboard.getByRole('button', {name: 'Save the priority'}).click();
  await expect.poll(() => farm.ask('jobs')).toMatchObject([{priority: 7}]);
  expect(saved).toEqual(['7']);
});

test('a worker that is killed stays listed as lost, and its job reads as waiting', async ({farm, dashboard}) => {
  const {name, child} = await farm.addWorker();
  await farm.submit('shot.json', endless());
  await expect(rowOf(dashboard, 'shot.json').locator('.left')).not.toBeEmpty();
  child.kill('SIGKILL');
  await expect(rowOf(dashboard, 'shot.json').locator('.badge')).toHaveText('Waiting');
  await expect(rowOf(dashboard, 'shot.json')).toContainText('Waiting for a worker');
  await expect(rowOf(dashboard, 'shot.json').locator('.left')).toBeEmpty();
  await expect(dashboard.getByText('The farm has lost 1 worker, and has none left.')).toBeVisible();
  await dashboard.getByRole('link', {name: 'See why'}).click();
  await expect(rowOf(dashboard, name).locator('.badge')).toHaveText('Lost');
  await expect(dashboard.getByRole('heading', {name: 'No workers'})).toBeHidden();
  await dashboard.getByRole('button', {name: `Dismiss ${name}`}).press('Enter');
  await expect(dashboard.getByRole('heading', {name: 'No workers'})).toBeVisible();
});

test('a full store holds a job back until the page removes another', async ({farm, dashboard}) => {
  await farm.killServer();
  await farm.startServer({KILN_STORE_GB: '0.0115'});
  await farm.addWorker();
  // Each takes 4.9 MB.
  const large = (seed) => sky({seed, size: [640, 480], environment: {color: seed}});
  await farm.ask('watch', await farm.submit('first.json', large(1)));
  await farm.submit('second.json', large(2), '--tile', 32);
  await expect(rowOf(dashboard, 'second.json').locator('.badge')).toHaveText('Waiting');
  await expect(rowOf(dashboard, 'second.json')).toContainText('store is full');
  await dashboard.getByRole('button', {name: 'Remove job 1'}).click();
  await expect(dashboard.getByRole('dialog')).toContainText('will be lost');
  await dashboard.getByRole('button', {name: 'Remove', exact: true}).click();
  await expect(dashboard.locator('.badge')).toHaveText(['Done']);
});

test('a frozen coordinator is noticed within five seconds, through a gateway too', async ({farm, desk}) => {
  await expect(desk.getByText('Live')).toBeVisible();
  await desk.clock.install();
  await desk.reload();
  await expect(desk.getByRole('heading', {name: 'No jobs yet'})).toBeVisible();
  farm.server.kill('SIGSTOP');
  await desk.clock.pauseAt(await desk.evaluate(() => Date.now() + 1000));
  await desk.clock.runFor(4000);
  await expect(desk.getByRole('alert')).toContainText('Connection lost');
  farm.server.kill('SIGCONT');
  await desk.clock.resume();
  await expect(desk.getByText('Live')).toBeVisible();
});
