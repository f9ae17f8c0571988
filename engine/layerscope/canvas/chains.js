// Constructions as rows of slots, each with the words that fill it.

import { counted, LEFTWARDS, mixed, shortened, svg, text } from "./dom.js";
import { heading } from "./pills.js";

/** @typedef {import("./frame.js").Frame} Frame */
/**
 * @typedef {object} Chain
 * @property {{words: string, colour: string}[]} slots
 * @property {number} count
 * @property {string} figure
 * @property {number} bar  at most 1
 * @property {string[]} tip
 */

const TOP = 24;
const PITCH = 36;
const JOINT = 22; // between two slots
const FIGURES = 190; // the room for the figure and the count

/** @param {Frame} frame */
export function chains(frame) {
  return (/** @type {{chains: Chain[], figure: string}} */ { chains, figure: name }) => {
    const { width, muted, paper } = frame;
    const isTurned = chains.some(({ slots }) => slots.some(({ words }) => LEFTWARDS.test(words)));
    const rows = chains.map(({ slots, count, figure, bar: share, tip }, at) => {
      const y = TOP + PITCH * (at + 0.5);
      const room = (width - FIGURES) / slots.length - JOINT;
      const boxes = slots.flatMap(({ words, colour }, place) => {
        const x = 1 + (isTurned ? slots.length - 1 - place : place) * (room + JOINT);
        const arrow = isTurned
          ? `M ${x + room + 14} ${y - 5} l -7 5 l 7 5 Z`
          : `M ${x - 14} ${y - 5} l 7 5 l -7 5 Z`;
        const look = { fill: mixed(colour, paper, 0.17), stroke: mixed(colour, paper, 0.75) };
        const font = { "font-weight": 700, "text-anchor": "middle" };
        return [
          place > 0 && svg("path", { d: arrow, fill: muted }),
          svg("rect", { x, y: y - 14, width: room, height: 28, rx: 6, ...look }),
          text(shortened(words, room - 12, 13, true), x + room / 2, y, 13, font),
        ];
      });
      const bar = { x: width - FIGURES, y: y - 4, height: 8, rx: 2, fill: muted };
      return svg(
        "g",
        { class: "pill", ...frame.button(tip, { chain: at }) },
        ...boxes,
        svg("rect", { ...bar, width: 80, opacity: 0.15 }),
        svg("rect", { ...bar, width: 80 * Math.max(0, share), opacity: 0.7 }),
        text(figure, bar.x + 86, y, 12),
        text(counted(count), width - 8, y, 12, { "text-anchor": "end" }),
      );
    });
    frame.resize(TOP + PITCH * chains.length);
    frame.picture.replaceChildren(
      heading(frame, name, width - FIGURES + 55, 10),
      heading(frame, "times", width - 26, 10),
      ...rows,
    );
  };
}
