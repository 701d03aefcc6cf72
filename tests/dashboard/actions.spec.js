import {endless, expect, rowOf, sky, test} from './support/fixtures.js';

test('an empty farm gives the next commands', async ({dashboard}) => {
  await expect(dashboard.getByText(/^kiln render .* --farm/)).toBeVisible();
  await dashboard.getByRole('link', {name: 'Workers'}).click();
  await expect(dashboard.getByRole('heading', {name: 'No workers'})).toBeVisible();
  await expect(dashboard.getByText('kiln worker --farm worker.json')).toBeVisible();
});

test('a running job is paused, resumed, cancelled, retried and given a priority by keyboard', async ({farm, dashboard}) => {
  const id = await farm.submit('shot.json', endless());
  const state = rowOf(dashboard, 'shot.json').locator('.badge');
  await expect(state).toHaveText('Queued');
  const worker = await farm.addWorker();
  await expect(state).toHaveText('Running');
  await expect(rowOf(dashboard, 'shot.json').locator('.left')).toHaveText(/\d+ (s|min)/);

  await dashboard.getByRole('button', {name: `Pause job ${id}`}).press('Enter');
  await expect(state).toHaveText('Paused');
  await dashboard.keyboard.press('Enter');
  await expect(state).toHaveText('Running');
  await dashboard.keyboard.press('Tab');
  await dashboard.keyboard.press('Enter');
  await expect(state).toHaveText('Cancelled');
  expect(await farm.ask('jobs')).toMatchObject([{state: 'cancelled'}]);

  worker.child.kill('SIGKILL');
  await dashboard.getByRole('button', {name: `Retry job ${id}`}).press('Enter');
  const priority = dashboard.getByLabel(`Priority of job ${id}`);
  await priority.fill('-7');
  await priority.press('Enter');
  await expect(dashboard.getByRole('status')).toHaveText(`Job ${id} has priority -7.`);
  expect(await farm.ask('jobs')).toMatchObject([{state: expect.stringMatching(/queued|running|waiting/), priority: -7}]);
});

test('jobs are filtered and paged, and going back finds the list as it was', async ({farm, dashboard}) => {
  for (let number = 1; number <= 27; ++number) await farm.submit(`${number % 9 ? 'Shot' : 'prop'}_${number}.json`, sky());
  await farm.ask('cancel', 2);
  const names = dashboard.locator('.name');
  await expect(dashboard.getByText('1–25 of 27')).toBeVisible();
  await dashboard.getByRole('button', {name: 'Next page'}).click();
  await expect(names).toHaveText(['Shot_2.json', 'Shot_1.json']);
  await dashboard.getByRole('button', {name: /^Cancelled/}).click();
  await expect(names).toHaveText(['Shot_2.json']);

  await dashboard.getByRole('button', {name: /^All/}).click();
  await dashboard.keyboard.type('/PROP');
  await expect(names).toHaveText(['prop_27.json', 'prop_18.json', 'prop_9.json']);
  await names.first().click();
  await expect(dashboard.getByRole('heading', {name: 'prop_27.json'})).toBeVisible();
  await farm.ask('remove', 27);
  await expect(dashboard.getByText('There is no job 27.')).toBeVisible();
  await dashboard.goBack();
  await expect(names).toHaveText(['prop_18.json', 'prop_9.json']);
});

test('a drained worker is given nothing until it is enabled again', async ({farm, dashboard}) => {
  const {name} = await farm.addWorker();
  await dashboard.getByRole('link', {name: 'Workers'}).click();
  await dashboard.getByRole('button', {name: `Drain ${name}`}).click();
  await expect(rowOf(dashboard, name).locator('.badge')).toHaveText('Drained');
  await farm.submit('shot.json', endless());
  expect(await farm.ask('jobs')).toMatchObject([{state: 'queued', note: `waiting for a worker: ${name} is drained`}]);

  await dashboard.getByRole('button', {name: `Re-enable ${name}`}).click();
  await expect(rowOf(dashboard, name).getByRole('link', {name: 'shot.json'})).toBeVisible();
  await expect(rowOf(dashboard, name).locator('.finished')).not.toHaveText('0');
});

test('the page says that the coordinator has gone, and carries on when it is back', async ({farm, dashboard}) => {
  const id = await farm.submit('shot.json', sky());
  await dashboard.getByRole('link', {name: 'shot.json'}).click();
  await expect(dashboard.locator('.badge')).toHaveText('Queued');
  await farm.killServer();
  await expect(dashboard.getByRole('alert')).toContainText('Connection lost');

  await farm.startServer();
  await expect(dashboard.getByRole('alert')).toBeHidden();
  await farm.addWorker();
  await expect(dashboard.locator('.badge')).toHaveText('Done');
  await expect(dashboard.getByRole('img', {name: 'The job’s picture so far'})).toBeVisible();
  await expect(dashboard.getByText(`kiln fetch ${id}`)).toBeVisible();
});
