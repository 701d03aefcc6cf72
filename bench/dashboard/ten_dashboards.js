#!/usr/bin/env node
// Usage: bench/dashboard/ten_dashboards.js [remote|local] [ROUNDS]
//
// Times a render that uses every core of this machine, with and without ten dashboards open on it, in turn.
//   remote  makes the requests of ten open job pages, as browsers on other machines would
//   local   opens ten pages in Chromium here, where drawing them competes with the render
import {chromium} from '@playwright/test';
import {readFileSync} from 'node:fs';
import {get} from 'node:http';
import {availableParallelism} from 'node:os';
import {resolve} from 'node:path';
import {setTimeout as pause} from 'node:timers/promises';
import {launchOptions} from '../../tests/dashboard/support/chromium.js';
import {Farm} from '../../tests/dashboard/support/farm.js';

const DASHBOARDS = 10;
// As in web/dashboard/live.js.
const PERIOD = 1000;
const [mode = 'remote', rounds = 3] = process.argv.slice(2);

function download(url, headers) {
  return new Promise((succeed, fail) => get(url, {headers}, (response) => {
    response.resume().on('end', () => succeed(response));
  }).on('error', fail));
}

/** Each of these two resolves to a function that closes the dashboards, and gives the browser's processor time. */
async function openRemote(farm, job) {
  const signedIn = await fetch((await farm.invite()).url);
  const [, key] = /"kiln-key" content="(.*)"/.exec(await signedIn.text());
  const headers = {cookie: signedIn.headers.get('set-cookie'), 'kiln-key': key};
  let isOpen = true;
  const pages = Array.from({length: DASHBOARDS}, async (_, index) => {
    let have = 0;
    for (await pause(index * PERIOD / DASHBOARDS); isOpen; await pause(PERIOD)) {
      const response = await download(`${farm.origin}/api/job?job=${job}`, headers);
      // Until the job has been submitted.
      if (response.statusCode === 400) continue;
      const picture = await download(`${farm.origin}/api/picture?job=${job}&have=${have}`, headers);
      if (picture.statusCode !== 200) throw new Error(`The dashboard answered ${picture.statusCode}.`);
      have = Number(picture.headers['content-length']) || have;
    }
  });
  return async () => {
    isOpen = false;
    await Promise.all(pages);
    return 0;
  };
}

async function openLocal(farm, job) {
  const browser = await chromium.launch(launchOptions);
  const context = await browser.newContext();
  const first = await context.newPage();
  await first.goto((await farm.invite()).url);
  await first.close();
  for (let index = 0; index < DASHBOARDS; ++index) await (await context.newPage()).goto(`${farm.origin}/#/jobs/${job}`);
  const session = await browser.newBrowserCDPSession();
  const used = async () =>
    (await session.send('SystemInfo.getProcessInfo')).processInfo.reduce((sum, {cpuTime}) => sum + cpuTime, 0);
  const before = await used();
  return async () => {
    const seconds = await used() - before;
    await browser.close();
    return seconds;
  };
}

function processorSeconds(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(' ');
  const ticksPerSecond = 100;
  return (Number(fields[13]) + Number(fields[14])) / ticksPerSecond;
}

/** Each render has a farm of its own, so that none is cached. */
async function timeRender(open) {
  const farm = new Farm();
  try {
    await farm.startServer();
    await farm.addWorker(availableParallelism());
    const close = await open?.(farm, 1);
    const read = () => [performance.now() / 1000, processorSeconds(farm.server.pid), processorSeconds(process.pid)];
    const before = read();
    await farm.ask('render', resolve('examples/room.json'), '--size', '1920x1080', '--samples', 16, '-o', 'room.png',
      '--set', 'denoise=false', '--set', 'adaptive=false');
    const [seconds, coordinator, script] = read().map((value, index) => value - before[index]);
    return {seconds, coordinator, script, browser: await close?.() ?? 0};
  } finally {
    await farm.close();
  }
}

const runs = {alone: [], watched: []};
for (let round = 0; round < rounds; ++round) {
  runs.alone.push(await timeRender());
  runs.watched.push(await timeRender({remote: openRemote, local: openLocal}[mode]));
}
const mean = (results, key) => results.reduce((sum, result) => sum + result[key], 0) / results.length;
for (const [name, results] of Object.entries(runs)) {
  const each = results.map(({seconds}) => seconds.toFixed(2)).join(', ');
  const used = ['coordinator', 'script', 'browser'].map((key) => `${key} ${mean(results, key).toFixed(2)} s`);
  console.log(`${name}: ${each} s; processor time: ${used.join(', ')}`);
}
const slowdown = mean(runs.watched, 'seconds') / mean(runs.alone, 'seconds') - 1;
console.log(`${DASHBOARDS} ${mode} dashboards add ${(100 * slowdown).toFixed(1)}%`);
