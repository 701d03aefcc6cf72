// Keeps the open page up to date, and says when it cannot. A hidden tab asks for nothing.

/** @import {Query} from './api.js' */
/** @import {Page} from './types.js' */
import {Refusal, call, reasonFor} from './api.js';
import {byId, html, setText} from './dom.js';

const PERIOD = 1000;
// An answer that is this late is still waited for, but the page no longer claims to be live.
const OVERDUE = 2500;
const NOTICE_TIME = 4000;

/** @type {Record<string, {label: string, banner: (string | Node)[]}>} */
const LINKS = {
  live: {label: 'Live', banner: []},
  lost: {label: 'Offline', banner: ['Connection lost.', 'This page catches up by itself when the farm is back.']},
  signedOut: {label: 'Signed out', banner: ['Signed out.', html('a', {href: '/public/signed-out.html'}, 'Sign in again')]},
};

/** @type {{page: Page, onFilled?: () => void} | undefined} */
let opened;
let round = new AbortController();
let timer = 0;
let overdueTimer = 0;
let noticeTimer = 0;

/** @param {typeof LINKS.live} link */
function showLink({label, banner: [title, advice]}) {
  stopWaiting();
  if (byId('link').textContent === label) return;
  setText(byId('link'), label);
  document.body.classList.toggle('offline', title !== undefined);
  byId('banner').replaceChildren(...(title ? [html('strong', {}, title), ' ', advice] : []));
}

function stopWaiting() {
  clearTimeout(overdueTimer);
  overdueTimer = 0;
}

/** @param {string} text */
export function notify(text) {
  setText(byId('notice'), text);
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => setText(byId('notice'), ''), NOTICE_TIME + 30 * text.length);
}

/** Abandons any refresh that is under way, so that an old answer never replaces a newer one. */
export async function refresh() {
  clearTimeout(timer);
  round.abort();
  const current = opened;
  if (!current || document.hidden) return stopWaiting();
  round = new AbortController();
  const {signal} = round;
  overdueTimer ||= setTimeout(() => showLink(LINKS.lost), OVERDUE);
  try {
    await current.page.refresh(signal);
    if (signal.aborted) return;
    showLink(LINKS.live);
    if (!current.page.element.isConnected) byId('page').replaceChildren(current.page.element);
    current.onFilled?.();
    current.onFilled = undefined;
  } catch (error) {
    if (signal.aborted) return;
    showLink(!(error instanceof Refusal) ? LINKS.lost : error.isSignedOut ? LINKS.signedOut : LINKS.live);
    if (error instanceof Refusal && !error.isSignedOut) notify(reasonFor(error));
    // What a removed person could see goes with their rights.
    if (error instanceof Refusal && error.isSignedOut) byId('page').replaceChildren();
  }
  timer = setTimeout(refresh, PERIOD);
}

/**
 * @param {Page} page
 * @param {() => void} [onFilled] Called after its first refresh.
 */
export function keepLive(page, onFilled) {
  opened?.page.close?.();
  opened = {page, onFilled};
  refresh();
}

/**
 * Resolves to the farm's answer, or to nothing if it was refused.
 * @param {string} action
 * @param {Query} query
 * @param {string} success What to say if it works.
 */
export async function act(action, query, success) {
  try {
    const answer = await (await call(action, query, {method: 'POST'})).json();
    notify(success);
    return answer;
  } catch (error) {
    notify(reasonFor(error));
  } finally {
    refresh();
  }
}

document.addEventListener('visibilitychange', refresh);
