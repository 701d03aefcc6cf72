// A few triangles stand in for each scattered model, at about its size and in about its colour.

import {BoxGeometry, ConeGeometry, Float32BufferAttribute, IcosahedronGeometry, OctahedronGeometry} from 'three';
import {mergeGeometries, mergeVertices} from 'three/addons/utils/BufferGeometryUtils.js';

/** @import {BufferGeometry} from 'three' */

/**
 * The lower parts are darker, as they would be in their own shade.
 * @param {BufferGeometry} shape
 * @param {number[]} color
 */
function painted(shape, color) {
  shape.deleteAttribute('uv');
  if (!(shape instanceof BoxGeometry)) shape.deleteAttribute('normal');
  const joined = mergeVertices(shape);
  joined.computeVertexNormals();
  joined.computeBoundingBox();
  const [low, high] = [joined.boundingBox?.min.y ?? 0, joined.boundingBox?.max.y ?? 1];
  const {position} = joined.attributes;
  const shades = Array.from({length: position.count}, (item, at) => 0.55 + 0.7 * (position.getY(at) - low) / (high - low));
  return joined.setAttribute('albedo', new Float32BufferAttribute(shades.flatMap((shade) => color.map((part) => part * shade)), 3));
}

/** @type {Record<string, () => BufferGeometry[]>} */
const PARTS = {
  conifer: () => [painted(new ConeGeometry(3.3, 17, 5, 1, true).translate(0, 9, 0), [0.028, 0.055, 0.024])],
  broadleaf: () => [painted(new IcosahedronGeometry(5.2).scale(1, 1.2, 1).translate(0, 6, 0), [0.05, 0.095, 0.025])],
  bush: () => [painted(new OctahedronGeometry(1.5).translate(0, 0.5, 0), [0.055, 0.095, 0.03])],
  grass: () => [painted(new ConeGeometry(0.6, 0.7, 3, 1, true).translate(0, 0.3, 0), [0.12, 0.17, 0.04])],
  rock: () => [painted(new OctahedronGeometry(1.2).scale(1, 0.7, 0.8), [0.2, 0.19, 0.17])],
  house: () => [
    painted(new BoxGeometry(10, 6, 6.5).translate(0, 1, 0), [0.62, 0.57, 0.48]),
    painted(new ConeGeometry(1, 3, 4, 1, true).rotateY(Math.PI / 4).scale(7.8, 1, 5.3).translate(0, 5.4, 0), [0.33, 0.1, 0.05]),
  ],
};

/** @param {string | null} model A built-in model's name. A model from a file is marked by a post. */
export function standIn(model) {
  const post = () => [painted(new ConeGeometry(1.2, 5, 4, 1, true).translate(0, 2.5, 0), [0.5, 0.3, 0.12])];
  return mergeGeometries((PARTS[model ?? ''] ?? post)());
}
