// What the points of a map say: a tooltip and a short name for each, with no call to the server.

import { html, segments } from "./dom.js";

/**
 * @typedef {object} Texts  `strings` in packing.py packs the lists
 * @property {Uint8Array} text  sentences, words or items
 * @property {Uint32Array} textEnds
 * @property {Uint32Array} [line]  a token's text, and its characters there
 * @property {Uint32Array} [start]
 * @property {Uint32Array} [end]
 * @property {Uint8Array} [image]  an item's thumbnail, as a data address
 * @property {Uint32Array} [imageEnds]
 */

const CONTEXT = 24; // words and spaces on either side of a token
const REACH = 100; // characters, which ends a protein too
const decoder = new TextDecoder();

/** @param {Uint8Array} bytes @param {Uint32Array} ends @param {number} at */
export function entry(bytes, ends, at) {
  return at < ends.length ? decoder.decode(bytes.subarray(ends[at - 1] ?? 0, ends[at])) : "";
}

/** @type {WeakMap<Uint8Array, string[]>} */
const decoded = new WeakMap();

/** @param {Uint8Array} bytes @param {Uint32Array} ends */
export function entries(bytes, ends) {
  const all = decoded.get(bytes) ?? Array.from(ends, (_, at) => entry(bytes, ends, at));
  decoded.set(bytes, all);
  return all;
}

/** As a search compares it. @param {string} words */
export const plain = (words) => words.toLowerCase().normalize().replaceAll("\u2019", "'");

/** @param {Texts} texts @param {number} point */
export function thumbnail({ image, imageEnds }, point) {
  return image && imageEnds ? entry(image, imageEnds, point) : "";
}

/** A point's own words, between those before and after. @param {Texts} texts @param {number} point */
export function quoted({ text, textEnds, line, start, end }, point) {
  if (!line || !start || !end) return ["", entry(text, textEnds, point), ""];
  if (point >= line.length) return ["", "", ""];
  const letters = [...entry(text, textEnds, line[point])]; // as Python counts them
  const part = (/** @type {number} */ from, /** @type {number} */ to) =>
    letters.slice(Math.max(0, from), to).join("");
  const before = segments(part(start[point] - REACH, start[point]), "word");
  const after = segments(part(end[point], end[point] + REACH), "word");
  return [
    (before.length > CONTEXT || start[point] > REACH ? "…" : "") + before.slice(-CONTEXT).join(""),
    part(start[point], end[point]),
    after.slice(0, CONTEXT).join("") +
    (after.length > CONTEXT || end[point] + REACH < letters.length ? "…" : ""),
  ];
}

/** The body of a point's tooltip. @param {Texts} texts @param {number} point */
export function shown(texts, point) {
  const [src, [before, own, after]] = [thumbnail(texts, point), quoted(texts, point)];
  if (src) return html("img", { src, alt: own });
  return own && texts.line ? html("span", {}, before, html("mark", {}, own), after) : own;
}
