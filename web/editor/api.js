/** @import {Json, Packet} from './types.js' */

/**
 * @param {string} path With any query.
 * @param {RequestInit} options
 */
export async function call(path, options = {}) {
  const response = await fetch(`/api/${path}`, {headers: {'Kiln-Key': localStorage.getItem('kiln-key') ?? ''}, ...options});
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

/** @param {string} path */
export async function get(path) {
  return (await call(path)).json();
}

/**
 * @param {string} path
 * @param {Json} body
 */
export async function post(path, body) {
  return (await call(path, {method: 'POST', body: JSON.stringify(body)})).json();
}

/**
 * Yields each packet of an answer as it arrives. editor/packet.h has their form.
 * @param {string} path
 * @param {Json} body
 * @param {AbortSignal} [signal] Stops the server's work too.
 * @returns {AsyncGenerator<Packet>}
 */
export async function* packets(path, body, signal) {
  const response = await call(path, {method: 'POST', body: JSON.stringify(body), signal});
  const reader = /** @type {ReadableStream<Uint8Array>} */ (response.body).getReader();
  /** @type {Uint8Array} */
  let rest = new Uint8Array();
  const take = async (/** @type {number} */ length) => {
    const bytes = new Uint8Array(length);
    for (let filled = 0; filled < length;) {
      if (rest.length === 0) {
        const {value} = await reader.read();
        if (!value) return undefined;
        rest = value;
      }
      const piece = rest.subarray(0, length - filled);
      bytes.set(piece, filled);
      filled += piece.length;
      rest = rest.subarray(piece.length);
    }
    return bytes.buffer;
  };
  for (let lengths; (lengths = await take(8));) {
    const [headBytes, floatBytes] = new Uint32Array(lengths);
    const content = await take(headBytes + floatBytes);
    if (!content) throw new Error('the answer was cut short');
    signal?.throwIfAborted();
    const head = JSON.parse(new TextDecoder().decode(new Uint8Array(content, 0, headBytes)));
    if (head.kind === 'error') throw new Error(head.error);
    yield {...head, floats: ([start, count]) => new Float32Array(content, headBytes + 4 * start, count)};
  }
}

/** @param {unknown} error */
export function causeOf(error) {
  if (error instanceof TypeError) return 'The editor’s program does not answer.';
  return sentence(error instanceof Error ? error.message : String(error));
}

/** @param {string} text One of the program's messages, which start in lower case. */
export function sentence(text) {
  const started = /^[a-z]+ /.test(text) ? text[0].toUpperCase() + text.slice(1) : text;
  return /[.?!]$/.test(started) ? started : `${started}.`;
}
