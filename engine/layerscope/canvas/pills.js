// A state as a named box.

import { mixed, svg, text, widthOf, wrapped } from "./dom.js";

/**
 * @typedef {object} State
 * @property {number} state
 * @property {string} name
 * @property {string} label  the name in short
 * @property {string} colour
 * @property {number} count
 * @property {string[]} tip
 */
/** @typedef {{lines: string[], size: number, width: number, height: number}} Box */

/** The least box for a name. @param {string} name @param {number} size @returns {Box} */
export function measured(name, size, widest = 190) {
  const lines = wrapped(name, widest - size, size, true);
  const width = Math.max(size, ...lines.map((line) => widthOf(line, size, true))) + size;
  return { lines, size, width, height: size * (1.15 * lines.length + 0.65) };
}

/**
 * @param {import("./frame.js").Frame} frame @param {Pick<State, "state" | "colour" | "tip">} state @param {Box} box
 * @param {number} x @param {number} y its middle @param {object} message what a click says
 */
export function pill(
  frame,
  state,
  { lines, size, width, height },
  x,
  y,
  message,
  isMarked = false,
) {
  const shape = svg("rect", {
    x: x - width / 2,
    y: y - height / 2,
    width,
    height,
    rx: 6,
    fill: mixed(state.colour, frame.paper, 0.17),
    stroke: isMarked ? frame.data.marked : mixed(state.colour, frame.paper, 0.75),
    "stroke-width": isMarked ? 2.5 : 1,
  });
  const words = lines.map((line, row) =>
    text(line, x, y + 1.15 * size * (row - (lines.length - 1) / 2), size)
  );
  const look = { class: "pill", "text-anchor": "middle", "font-weight": 700 };
  const acts = frame.button(state.tip, message);
  return svg("g", { ...look, ...acts, "data-state": state.state }, shape, ...words);
}

/** A level start and end, joined by a curve. @param {number[]} from @param {number[]} to */
export function bend([x0, y0], [x1, y1]) {
  const middle = (x0 + x1) / 2;
  return `${x0} ${y0} C ${middle} ${y0} ${middle} ${y1} ${x1} ${y1}`;
}

/** @param {import("./frame.js").Frame} frame @param {string} words @param {number} x @param {number} y */
export function heading(frame, words, x, y) {
  const look = { fill: frame.muted, "letter-spacing": 1.2, "text-anchor": "middle" };
  return text(words.toUpperCase(), x, y, 11, look);
}
