/**
 * Tells its listeners when something has happened.
 * @template [Detail=void]
 */
export class Signal {
  /** @type {((detail: Detail) => void)[]} */
  #listeners = [];

  /** @param {(detail: Detail) => void} listener */
  listen(listener) {
    this.#listeners.push(listener);
  }

  /** @param {Detail} detail */
  send(detail) {
    for (const listener of this.#listeners) listener(detail);
  }
}
