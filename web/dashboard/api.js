/** @typedef {Record<string, string | number | undefined>} Query */

const PATIENCE = 8000;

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
 * @param {{method?: string, signal?: AbortSignal}} options
 */
export async function call(path, query, {method, signal} = {}) {
  const given = Object.entries(query).flatMap(([name, value]) => (value === undefined ? [] : [[name, String(value)]]));
  const timeout = AbortSignal.timeout(PATIENCE);
  const response = await fetch(`/api/${path}?${new URLSearchParams(given)}`, {
    method,
    headers: {'Kiln-Key': localStorage.getItem('kiln-key') ?? ''},
    signal: signal ? AbortSignal.any([signal, timeout]) : timeout,
  });
  if (response.ok) return response;
  const {error} = await response.json();
  throw response.status < 500 ? new Refusal(error, response.status) : new Error(error);
}

/**
 * @param {string} path
 * @param {Query} query
 * @param {AbortSignal} signal
 */
export async function read(path, query, signal) {
  return (await call(path, query, {signal})).json();
}
