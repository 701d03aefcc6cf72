/** @typedef {Record<string, string | number | undefined>} Query */

/**
 * @typedef {object} CallOptions
 * @property {string} [method]
 * @property {BodyInit} [body]
 * @property {AbortSignal} [signal]
 * @property {boolean} [isSlow] It may take as long as it needs.
 */

const PATIENCE = 8000;
const KEY = 'kiln-key';

/** The farm answered, and said no. Any other error means that it could not be reached. */
export class Refusal extends Error {
  /**
   * @param {string} message
   * @param {number} status
   */
  constructor(message, status) {
    super(message);
    this.isSignedOut = status === 401;
  }
}

/**
 * @param {string} path
 * @param {Query} query
 */
function addressOf(path, query) {
  const given = Object.entries(query).flatMap(([name, value]) => (value === undefined ? [] : [[name, String(value)]]));
  return `/api/${path}?${new URLSearchParams(given)}`;
}

/**
 * @param {string} path
 * @param {Query} query
 * @param {CallOptions} options
 */
export async function call(path, query, {method, body, signal, isSlow} = {}) {
  const response = await fetch(addressOf(path, query), {
    method,
    body,
    headers: {'Kiln-Key': localStorage.getItem(KEY) ?? ''},
    signal: AbortSignal.any([...(signal ? [signal] : []), ...(isSlow ? [] : [AbortSignal.timeout(PATIENCE)])]),
  });
  if (response.ok) return response;
  const {error} = await response.json();
  throw response.status === 503 ? new Error(error) : new Refusal(error, response.status);
}

/**
 * @param {string} path
 * @param {Query} query
 * @param {AbortSignal} [signal]
 */
export async function read(path, query, signal) {
  return (await call(path, query, {signal})).json();
}

/**
 * @param {string} path
 * @param {unknown} message It is sent as JSON.
 * @param {AbortSignal} [signal]
 */
export const send = (path, message, signal) =>
  call(path, {}, {method: 'POST', body: JSON.stringify(message), signal, isSlow: true});

/**
 * An address that the browser can follow by itself, and so save a file of any size.
 * @param {string} path
 * @param {Query} query
 */
export async function linkTo(path, query) {
  const {pass} = await (await call('pass', {...query, pass: `/api/${path}`}, {method: 'POST'})).json();
  return addressOf(path, {...query, pass});
}

export function signOut() {
  localStorage.removeItem(KEY);
  location.assign('/public/signed-out.html');
}

/**
 * A sentence for whoever asked.
 * @param {unknown} error
 */
export function reasonFor(error) {
  if (error instanceof DOMException && /NotReadable|NotFound/.test(error.name)) return 'A file has changed or gone. Drop it again.';
  if (!(error instanceof Refusal)) return 'The farm did not answer. Try again.';
  // A file's name or a job's key keeps its case.
  return `${error.message.replace(/^[a-z](?=[a-z]* )/, (letter) => letter.toUpperCase())}.`;
}
