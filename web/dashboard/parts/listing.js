// What the lists of jobs and workers share. The coordinator filters and pages, so a farm's size costs the browser nothing.

/** @import {Part} from '../types.js' */
import {button, html, keyedList, setAttribute, setText} from '../dom.js';
import {count} from '../format.js';
import {refresh} from '../live.js';
import {parameter, setParameters} from '../places.js';
import {icon} from './icons.js';

const PAGE_SIZE = 25;

export class Listing {
  #lastPage = 0;
  #range = html('span', 'soft small figure');
  #previous = this.#turnButton('previous', 'Previous page', -1);
  #next = this.#turnButton('next', 'Next page', 1);
  pager = html('div', {class: 'pager', hidden: ''}, this.#range, this.#previous, this.#next);

  get #page() {
    return Math.max(Math.floor(Number(parameter('page'))) || 0, 0);
  }

  get query() {
    const [text, state, owner] = ['text', 'state', 'owner'].map(parameter);
    return {text, state, owner, offset: this.#page * PAGE_SIZE, count: PAGE_SIZE};
  }

  /**
   * @param {'text' | 'state' | 'owner' | 'page'} name
   * @param {string} value
   */
  set(name, value) {
    setParameters({page: '', [name]: value});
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
 * Text that could change a row's height, and so move the button that the pointer rests on.
 * @param {Element} element
 * @param {string} text
 */
export function setRowText(element, text) {
  if (!element.closest('tr')?.matches('.held tr:has(~ :hover)')) setText(element, text);
}

/**
 * While the pointer rests on a row's controls, no row comes, goes or moves, so a click lands where it was aimed.
 * @template Item
 * @param {string} className
 * @param {Record<string, string>} headings By the columns' classes.
 * @param {(item: Item) => string} keyOf
 * @param {(item: Item) => Part<Item>} createRow
 */
export function table(className, headings, keyOf, createRow) {
  const cells = Object.entries(headings).map(([column, heading]) =>
    html('th', {class: column, scope: 'col'}, heading || html('span', 'unseen', 'Actions')));
  const body = html('tbody');
  const news = html('p', {class: 'notice', hidden: ''}, 'The list has changed. It moves when the pointer leaves these controls.');
  const element = html('div', {class: 'panel', hidden: ''},
    html('table', className, html('thead', {}, html('tr', {}, ...cells)), body), news);
  /** @type {Item[]} */
  let shown = [];
  /** @type {Set<Item>} Those that have left the list, and whose rows have nothing new to show. */
  let departed = new Set();
  let address = '';
  const show = keyedList(body, keyOf, (item) => {
    const row = createRow(item);
    return {element: row.element, update: (latest) => departed.has(latest) || row.update(latest)};
  });
  const isHeld = () => address === location.hash && matchMedia('(hover: hover)').matches &&
    body.querySelector('td:is(.controls, .priority):hover') !== null;
  body.addEventListener('pointerout', () => setTimeout(() => !news.hidden && !isHeld() && refresh()));
  return {
    element,
    isHeld,
    /** @param {Item[]} items */
    update(items) {
      const latest = new Map(items.map((item) => [keyOf(item), item]));
      body.classList.toggle('held', isHeld());
      departed = new Set(shown.filter((item) => !latest.has(keyOf(item))));
      shown = isHeld() ? shown.map((item) => latest.get(keyOf(item)) ?? item) : items;
      address = location.hash;
      news.hidden = shown.map(keyOf).join() === items.map(keyOf).join();
      element.hidden = shown.length === 0;
      show(shown);
    },
  };
}
