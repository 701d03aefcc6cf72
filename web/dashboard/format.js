/** @import {JobStatus} from './types.js' */

const wholeNumbers = new Intl.NumberFormat('en');
const shortNumbers = new Intl.NumberFormat('en', {maximumSignificantDigits: 3});
const dates = new Intl.DateTimeFormat(undefined, {dateStyle: 'medium', timeStyle: 'short'});

/** @param {number | string} value */
export const count = (value) => wholeNumbers.format(Number(value));
/** @param {number} value */
export const roughly = (value) => shortNumbers.format(value);
/** @param {number} part */
export const percent = (part) => `${Math.floor(100 * part)}%`;
/** @param {string} text */
export const capitalized = (text) => text.charAt(0).toUpperCase() + text.slice(1);
/** @param {string} bytes */
export const memory = (bytes) => (bytes === '0' ? '–' : size(Number(bytes)));
/** @param {string} since1970 */
export const date = (since1970) => dates.format(1000 * Number(since1970));

/** @param {number} bytes */
export function size(bytes) {
  const step = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), 3);
  return `${roughly(bytes / 1000 ** step)} ${['bytes', 'kB', 'MB', 'GB'][step]}`;
}

/** @param {number} seconds */
export const coreTime = (seconds) => (seconds < 360 ? `${roughly(seconds)} core-seconds` : `${roughly(seconds / 3600)} core-hours`);

/**
 * @param {number} number
 * @param {string} noun
 */
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? '' : 's'}`;

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 0.9995) return `${Math.round(1000 * seconds)} ms`;
  if (seconds < 9.95) return `${seconds.toFixed(1)} s`;
  const whole = Math.round(seconds);
  if (whole < 60) return `${whole} s`;
  const minutes = Math.floor(whole / 60);
  const padded = (/** @type {number} */ value) => String(value % 60).padStart(2, '0');
  return minutes < 60 ? `${minutes} min ${padded(whole)} s` : `${Math.floor(minutes / 60)} h ${padded(minutes)} min`;
}

/** @param {string} since1970 */
export function age(since1970) {
  const minutes = Math.floor((Date.now() / 1000 - Number(since1970)) / 60);
  if (minutes < 1) return 'just now';
  if (minutes < 60) return `${minutes} min ago`;
  return minutes < 24 * 60 ? `${Math.floor(minutes / 60)} h ago` : date(since1970);
}

/** @param {JobStatus} job */
export const stateOf = (job) => job.state.replace('JOB_STATE_', '').toLowerCase();
/** @param {JobStatus} job */
export const hasEnded = (job) => ['done', 'failed', 'cancelled'].includes(stateOf(job));
/** @param {JobStatus} job */
export const nameOf = (job) => job.name || `Job ${job.id}`;

/**
 * Empty if it is not known.
 * @param {JobStatus} job
 */
export function timeLeft(job) {
  if (stateOf(job) !== 'running' || job.secondsLeft === 0) return '';
  return job.secondsLeft < 10 ? `${Math.ceil(job.secondsLeft)} s` : duration(job.secondsLeft);
}
