import {Handle, Position, useUpdateNodeInternals} from '@xyflow/react';
import {createElement, memo, useEffect} from 'react';

/** @import {Node, NodeProps} from '@xyflow/react' */

/**
 * All that a card shows. Equal ones are not drawn again.
 * @typedef {object} Face
 * @property {string} type
 * @property {string} family
 * @property {{key: string, signal: number, isWired: boolean, isMain: boolean}[]} inputs
 * @property {{reference: string, signal: number}[]} results
 * @property {string} fault
 * @property {boolean} isBlocked
 * @property {string[]} roles Such as "ground".
 * @property {string} focus The result that the view shows, if it is one of this node's.
 */

/** @typedef {Node<{face: Face, thumbnail: HTMLImageElement, onFocus: (reference: string) => void}, 'card'>} CardNode */

export const Card = memo((/** @type {NodeProps<CardNode>} */ {id, data: {face, thumbnail, onFocus}}) => {
  const measure = useUpdateNodeInternals();
  const ports = JSON.stringify([face.inputs.map(({key}) => key), face.results.map(({reference}) => reference)]);
  useEffect(() => () => measure(id), [ports]);

  const port = (/** @type {'source' | 'target'} */ type, /** @type {string} */ key, /** @type {number} */ signal) => createElement(
    Handle, {type, id: key, position: type === 'source' ? Position.Right : Position.Left, className: `signal-${signal}`});
  const inputs = face.inputs.map(({key, signal, isWired, isMain}) => createElement(
    'li', {key, className: isWired || isMain ? 'used' : ''}, port('target', key, signal), key.replace(/^with\./, '').replaceAll('_', ' ')));
  const results = face.results.map(({reference, signal}) => createElement('li', {
    key: reference,
    className: reference === face.focus ? 'used shown' : '',
    title: `Show ${reference}`,
    onClick: (/** @type {import('react').MouseEvent} */ event) => {
      if (event.shiftKey || event.ctrlKey || event.metaKey) return;
      event.stopPropagation();
      onFocus(reference);
    },
  }, reference.slice(id.length + 1) || 'out', port('source', reference, signal)));
  const hold = (/** @type {HTMLElement | null} */ frame) => {
    if (frame && frame.firstChild !== thumbnail) frame.replaceChildren(thumbnail);
  };
  return createElement('div', {className: `card ${face.family}${face.fault ? ' faulty' : ''}${face.isBlocked ? ' blocked' : ''}`},
    createElement('div', {className: 'roles'}, face.roles.map((role) => createElement('span', {key: role}, role))),
    createElement('header', {}, createElement('strong', {}, id), id === face.type ? null : createElement('span', {}, face.type)),
    createElement('ul', {className: 'inputs'}, inputs),
    createElement('div', {className: 'thumbnail', ref: hold}),
    createElement('ul', {className: 'results'}, results),
    face.fault ? createElement('p', {className: 'fault', title: face.fault}, face.fault) : null);
});
