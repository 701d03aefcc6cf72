// What the lists of jobs and workers share. The coordinator filters and pages, so a farm's size costs the browser nothing.

import {button, html, setAttribute, setText} from '../dom.js';
import {count} from '../format.js';
import {refresh} from '../live.js';
import {icon} from './icons.js';

const PAGE_SIZE = 25;

/** The filters live in the address, so that going back to a list finds it as it was. */
export class Listing {
  #parameters = new URLSearchParams(location.hash.split('?')[1]);
  #lastPage = 0;
  #range = html('span', 'soft small figure');
  #previous = this.#turnButton('previous', 'Previous page', -1);
  #next = this.#turnButton('next', 'Next page', 1);
  pager = html('div', {class: 'pager', hidden: ''}, this.#range, this.#previous, this.#next);

  get #page() {
    return Math.max(Math.floor(Number(this.#parameters.get('page'))) || 0, 0);
  }

  get query() {
    const [text, state] = ['text', 'state'].map((name) => this.#parameters.get(name) ?? '');
    return {text, state, offset: this.#page * PAGE_SIZE, count: PAGE_SIZE};
  }

  /**
   * @param {'text' | 'state' | 'page'} name
   * @param {string} value
   */
  set(name, value) {
    this.#parameters.delete('page');
    this.#parameters.set(name, value);
    history.replaceState(null, '', `${location.hash.split('?')[0] || '#/jobs'}?${this.#parameters}`);
    refresh();
  }

  /** @param {string} label */
  searchField(label) {
    const field = html('input', {class: 'field', type: 'search', placeholder: label, 'aria-label': label, maxlength: 200});
    field.value = this.query.text;
    field.addEventListener('input', () => this.set('text', field.value.trim()));
    return field;
  }

  /** @param {number} matches */
  update(matches) {
    this.#lastPage = Math.max(Math.ceil(matches / PAGE_SIZE) - 1, 0);
    if (this.#page > this.#lastPage) this.set('page', String(this.#lastPage));
    const {offset} = this.query;
    this.pager.hidden = matches <= PAGE_SIZE;
    setText(this.#range, `${count(offset + 1)}–${count(Math.min(offset + PAGE_SIZE, matches))} of ${count(matches)}`);
    setAttribute(this.#previous, 'aria-disabled', this.#page === 0);
    setAttribute(this.#next, 'aria-disabled', this.#page === this.#lastPage);
  }

  /**
   * @param {'previous' | 'next'} picture
   * @param {string} label
   * @param {number} step
   */
  #turnButton(picture, label, step) {
    const turn = () => this.set('page', String(Math.min(Math.max(this.#page + step, 0), this.#lastPage)));
    return button({class: 'button square', 'aria-label': label}, turn, icon(picture));
  }
}

/**
 * @param {string} className
 * @param {Record<string, string>} headings By the columns' classes.
 */
export function table(className, headings) {
  const cells = Object.entries(headings).map(([column, heading]) =>
    html('th', {class: column, scope: 'col'}, heading || html('span', 'unseen', 'Actions')));
  const body = html('tbody');
  const element = html('div', {class: 'panel', hidden: ''},
    html('table', className, html('thead', {}, html('tr', {}, ...cells)), body));
  return {element, body};
}
