// Keeps the open page up to date, and says when it cannot. A hidden tab asks for nothing.

/** @import {Query} from './api.js' */
/** @import {Page} from './types.js' */
import {Refusal, call} from './api.js';
import {byId, html, setText} from './dom.js';
import {capitalized} from './format.js';

const PERIOD = 1000;
const NOTICE_TIME = 4000;

const LINKS = {
  live: {label: 'Live', banner: []},
  lost: {label: 'Offline', banner: ['Connection lost.', 'This page catches up by itself when the farm is back.']},
  signedOut: {label: 'Signed out', banner: ['Signed out.', 'Run “kiln dashboard” to sign in again.']},
};

/** @type {Page | undefined} */
let page;
let round = new AbortController();
let timer = 0;
let noticeTimer = 0;

/** @param {{label: string, banner: string[]}} link */
function showLink({label, banner: [title, advice]}) {
  if (byId('link').textContent === label) return;
  setText(byId('link'), label);
  document.body.classList.toggle('offline', title !== undefined);
  byId('banner').replaceChildren(...(title ? [html('strong', {}, title), ` ${advice}`] : []));
}

/** @param {string} text */
function notify(text) {
  setText(byId('notice'), text);
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => setText(byId('notice'), ''), NOTICE_TIME);
}

/** Abandons any refresh that is under way, so that an old answer never replaces a newer one. */
export async function refresh() {
  clearTimeout(timer);
  round.abort();
  if (!page || document.hidden) return;
  round = new AbortController();
  const {signal} = round;
  try {
    await page.refresh(signal);
    showLink(LINKS.live);
  } catch (error) {
    if (signal.aborted) return;
    if (!(error instanceof Refusal)) showLink(LINKS.lost);
    else if (error.isSignedOut) showLink(LINKS.signedOut);
    else notify(capitalized(error.message));
  }
  if (!signal.aborted) timer = setTimeout(refresh, PERIOD);
}

/** @param {Page} opened */
export function keepLive(opened) {
  page = opened;
  refresh();
}

/**
 * @param {string} action
 * @param {Query} query
 * @param {string} success What to say if it works.
 */
export async function act(action, query, success) {
  try {
    await call(action, query, {method: 'POST'});
    notify(success);
  } catch (error) {
    notify(error instanceof Refusal ? `${capitalized(error.message)}.` : 'The farm did not answer. Try again.');
  }
  await refresh();
}

document.addEventListener('visibilitychange', refresh);
