/** @import {Json} from './types.js' */

/** @param {number} linear */
export const toSrgb = (linear) => (linear < 0.0031308 ? 12.92 * linear : 1.055 * linear ** (1 / 2.4) - 0.055);

/**
 * @param {Json} color As a job writes one: "#rrggbb", a grey level, or linear [r, g, b].
 * @returns {number[]}
 */
export function toLinear(color) {
  if (typeof color !== 'string') return Array.isArray(color) ? color : Array(3).fill(Number(color) || 0);
  return [1, 3, 5].map((at) => (parseInt(color.slice(at, at + 2), 16) || 0) / 255).map(
    (value) => (value < 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4));
}

/** @param {Json} color */
export function toHex(color) {
  const byte = (/** @type {number} */ value) => Math.round(255 * toSrgb(Math.min(Math.max(value, 0), 1)));
  return `#${toLinear(color).map((value) => byte(value).toString(16).padStart(2, '0')).join('')}`;
}
