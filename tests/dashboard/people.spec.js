import {expect, pageWithLink, rowOf, signIn, sky, test} from './support/fixtures.js';

test('an artist steers only their own jobs, filters by owner, and is out once removed', async ({farm, gateway, page}) => {
  const ada = await farm.addPerson('ada', 'artist');
  await farm.submit('theirs.json', sky());
  await farm.run('ada', 'render', 'theirs.json', '--name', 'Lobby', '--frames', '1-3', '--needs', 'gpu', '--detach', '--farm', ada);
  await signIn(page, gateway.origin, ada);
  await expect(rowOf(page, 'Lobby')).toContainText('#2 · ada · Render · frames 1-3');
  await expect(rowOf(page, 'Lobby').getByRole('button')).toHaveCount(2);
  await expect(rowOf(page, 'theirs.json').getByRole('button')).toHaveCount(0);
  await page.getByLabel('Owner').selectOption('ada');
  await expect(page.locator('.name')).toHaveText(['Lobby']);
  await page.locator('.name').click();
  await expect(page.locator('.facts')).toContainText(/Ownerada.*Filetheirs.json.*Frames1-3 \(0 of 3 done\).*Needsgpu/);

  await farm.ask('user', 'remove', 'ada');
  await expect(page.getByRole('alert')).toContainText('Signed out');
  await expect(page.getByText('Lobby')).toBeHidden();
  await page.getByRole('link', {name: 'Sign in again'}).click();
  await page.locator('input[type=file]').setInputFiles(ada);
  await expect(page.getByRole('alert')).toContainText('no longer valid');
});

test('a viewer gets no buttons, here or on the coordinator, and nor does a browser that they sign in', async ({farm, gateway, page, browser}) => {
  const {name} = await farm.addWorker();
  await farm.ask('watch', await farm.submit('shot.json', sky()));
  const viewer = await farm.addPerson('vic', 'viewer');
  for (const origin of [farm.origin, gateway.origin]) {
    await signIn(page, origin, viewer);
    await expect(rowOf(page, 'shot.json')).toBeVisible();
    await expect(page.locator('main :is(.actions button, .primary):visible')).toHaveCount(0);
    await page.locator('.name').click();
    await expect(page.getByRole('region', {name: 'Progress'})).toBeVisible();
    await expect(page.locator('main .actions :is(a, button):visible')).toHaveCount(0);
    await page.getByRole('link', {name: 'Workers'}).click();
    await expect(rowOf(page, name)).toBeVisible();
    await expect(rowOf(page, name).getByRole('button')).toHaveCount(0);
  }
  await page.getByRole('button', {name: 'Signed in as vic'}).click();
  await page.getByRole('button', {name: 'Make a link'}).click();
  await expect(page.locator('dialog code')).toBeVisible();
  const phone = await browser.newPage();
  await phone.goto(await page.locator('dialog code').textContent());
  await phone.getByRole('button', {name: 'Signed in as vic'}).click();
  await phone.getByRole('button', {name: 'Sign out'}).click();
  await phone.getByRole('link', {name: 'I have signed in'}).click();
  await expect(phone.getByRole('alert')).toContainText('Signed out');
  await phone.close();
});

test('a link works from another site’s page, and says when it is spent', async ({farm, page, browser}) => {
  const {url} = await farm.invite();
  const chat = await pageWithLink(url);
  const follow = async (tab) => {
    await tab.goto(`http://rebound.test:${chat.address().port}`);
    await tab.getByRole('link').click();
  };
  await follow(page);
  await expect(page.getByRole('heading', {name: 'No jobs yet'})).toBeVisible();
  await follow(page);
  await expect(page.getByRole('heading', {name: 'No jobs yet'})).toBeVisible();

  const second = await browser.newPage();
  await follow(second);
  await expect(second.getByRole('alert')).toContainText('That link has been used');
  const [, ...words] = (await second.locator('.command').textContent()).split(' ');
  await second.goto((await farm.run('server', ...words)).url);
  await expect(second.getByRole('heading', {name: 'No jobs yet'})).toBeVisible();
  await second.close();
  chat.close();
});
