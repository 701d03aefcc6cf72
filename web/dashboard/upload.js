// Files travel as chunks that are named by their hashes. Only those that the gateway lacks are sent, so an upload that
// was interrupted carries on, and one that changed a little is quick.

/** @import {PickedFile} from './parts/drop.js' */
import {Refusal, call, send} from './api.js';

const CHUNK_BYTES = 4 << 20;
// A batch is held in memory.
const BATCH_BYTES = 32 << 20;
const BATCH_CHUNKS = 500;
// A browser opens six connections, and the page needs some.
const LANES = 3;
const RETRY_PAUSE = 2000;
// The list of files travels as chunks too, so a long one goes in parts.
const PART_FILES = 1000;

/** @typedef {(progress: {bytes: number, isStalled: boolean}) => void} OnProgress */

/** @param {Blob} blob */
async function named(blob) {
  const bytes = await blob.arrayBuffer();
  const digest = new Uint8Array(await crypto.subtle.digest('SHA-256', bytes));
  return {bytes, name: [...digest].map((byte) => byte.toString(16).padStart(2, '0')).join('')};
}

/**
 * Resolves to the chunks' names. It outlasts any loss of the network.
 * @param {Blob[]} blobs
 * @param {OnProgress} onProgress Of these blobs.
 * @param {AbortSignal} signal
 */
async function sendBatch(blobs, onProgress, signal) {
  const chunks = await Promise.all(blobs.map(named));
  const names = chunks.map(({name}) => name);
  const unsent = new Map(chunks.map(({name, bytes}) => [name, bytes]));
  const report = (/** @type {boolean} */ isStalled) =>
    onProgress({isStalled, bytes: chunks.reduce((sum, {name, bytes}) => sum + (unsent.has(name) ? 0 : bytes.byteLength), 0)});
  while (unsent.size > 0) {
    try {
      /** @type {Set<string>} */
      const missing = new Set(await (await send('missing', [...unsent.keys()], signal)).json());
      for (const name of unsent.keys()) if (!missing.has(name)) unsent.delete(name);
      report(false);
      const queue = missing.values();
      const lanes = Array.from({length: LANES}, async () => {
        for (const name of queue) {
          await call('chunk', {name}, {method: 'POST', body: unsent.get(name), signal, isSlow: true});
          unsent.delete(name);
          report(false);
        }
      });
      // A lane that outlived this try would take chunks from under the next one.
      await Promise.allSettled(lanes);
      await Promise.all(lanes);
    } catch (error) {
      if (error instanceof Refusal || signal.aborted) throw error;
      report(true);
      await new Promise((resolve) => setTimeout(resolve, RETRY_PAUSE));
    }
  }
  return names;
}

/**
 * Resolves to the upload's name.
 * @param {PickedFile[]} files
 * @param {OnProgress} onProgress
 * @param {AbortSignal} signal
 */
export async function upload(files, onProgress, signal) {
  const described = files.map(({path}) => ({path, chunks: /** @type {string[]} */ ([])}));
  const pieces = files.flatMap(({file}, index) => Array.from({length: Math.ceil(file.size / CHUNK_BYTES)},
    (_, part) => ({index, blob: file.slice(part * CHUNK_BYTES, (part + 1) * CHUNK_BYTES)})));
  let done = 0;
  const report = (/** @type {Parameters<OnProgress>[0]} */ {bytes, isStalled}) => onProgress({bytes: done + bytes, isStalled});
  while (pieces.length > 0) {
    let [count, bytes] = [0, 0];
    while (count < Math.min(pieces.length, BATCH_CHUNKS) && bytes < BATCH_BYTES) bytes += pieces[count++].blob.size;
    const batch = pieces.splice(0, count);
    const names = await sendBatch(batch.map(({blob}) => blob), report, signal);
    batch.forEach(({index}, place) => described[index].chunks.push(names[place]));
    done += bytes;
  }
  const sendList = async (/** @type {object} */ list) =>
    (await sendBatch([new Blob([JSON.stringify(list)])], ({isStalled}) => report({bytes: 0, isStalled}), signal))[0];
  const parts = [];
  while (described.length > PART_FILES) parts.push(await sendList({files: described.splice(-PART_FILES)}));
  return sendList({files: described, parts});
}
