// One state, with what comes before it on the left and what comes after it on the right.

import { clamp, counted, LEFTWARDS, mixed, shortened, svg, text, widthOf, wrapped } from "./dom.js";
import { bend, heading, measured, pill } from "./pills.js";

/** @typedef {import("./frame.js").Frame} Frame */
/** @typedef {import("./pills.js").State} State */
/**
 * @typedef {object} Row
 * @property {number} other
 * @property {string} edge  SOURCE-TARGET
 * @property {number} count
 * @property {string} pair  the commonest
 * @property {number} pairCount
 * @property {string} figure  what the whole band is ranked by
 * @property {string[]} tip
 * @property {boolean} walked
 */
/**
 * @typedef {object} Around
 * @property {Record<number, State>} nodes
 * @property {number} centre
 * @property {string[]} facts
 * @property {{rows: Row[], rest: string}[]} sides  before, after
 * @property {(State & {word: string})[]} trail
 * @property {number} step  the centre's place in the trail
 * @property {string} trailNote
 * @property {string | null} edge
 * @property {string} marked
 */

const WIDEST_EDGE = 20;
const TOP = 30; // under the headings

/** The walk so far as a phrase. @param {Frame} frame @param {Around} data */
function trail(frame, { trail, step, trailNote }) {
  const span = trail.reduce((sum, { word }) => sum + widthOf(word, 1, true) + 0.7, 0);
  const size = Math.min(22, frame.width / span);
  const way = trail.some(({ word }) => LEFTWARDS.test(word)) ? -1 : 1;
  let edge = (frame.width - way * span * size) / 2;
  const words = trail.map((state, at) => {
    const room = widthOf(state.word, size, true) + 0.7 * size;
    const look = { "text-anchor": "middle", "font-weight": at === step ? 700 : 400 };
    const x = edge + way * room / 2;
    const line = { x: x - room / 2 + 4, y: 29, width: room - 8, height: at === step ? 4 : 2 };
    edge += way * room;
    return svg(
      "g",
      { class: "step", ...frame.button(state.tip, { step: at }) },
      text(state.word, x, 14, size, look),
      svg("rect", { ...line, rx: 1, fill: state.colour }),
    );
  });
  const look = { fill: frame.muted, "text-anchor": "middle" };
  return svg("g", { class: "trail" }, ...words, text(trailNote, frame.width / 2, 47, 12, look));
}

/** @param {Frame} frame */
export function around(frame) {
  return (/** @type {Around} */ data) => {
    const { width, muted, isNarrow } = frame;
    const { nodes, sides } = data, centre = nodes[data.centre];
    // On a phone the bands have no room for their word pairs, which stand above the states.
    const column = isNarrow ? 0.29 * width : clamp(0.2 * width, 120, 200);
    const core = isNarrow ? 0.22 * width : clamp(0.17 * width, 110, 170);
    const level = isNarrow ? 0 : 0.52 * ((width - core) / 2 - column); // where an edge has its label
    const [size, large] = isNarrow ? [11, 12] : [13, 17];
    const all = sides.flatMap((side) => side.rows);
    const box = (/** @type {Row} */ row) => measured(nodes[row.other].name, size, column);
    const pitch = Math.max(42, ...all.map((row) => box(row).height + 6)) + (isNarrow ? 14 : 0);
    const tall = Math.max(4, ...sides.map((side) => side.rows.length)) * pitch;
    const middle = TOP + tall / 2;

    const totals = sides.map((side) => side.rows.reduce((sum, row) => sum + row.count, 0));
    const most = Math.max(...all.map((row) => row.count));
    const scale = Math.min(WIDEST_EDGE / most, 120 / Math.max(...totals));
    const thickness = (/** @type {Row} */ row) => Math.max(1.2, scale * row.count);
    const stacks = sides.map((side) => side.rows.reduce((sum, row) => sum + thickness(row) + 1, 0));

    const drawn = sides.flatMap(({ rows, rest }, index) => {
      const side = 2 * index - 1;
      const x = (/** @type {number} */ inset) => width / 2 + side * (width / 2 - 1 - inset);
      let joint = middle - stacks[index] / 2;
      const edges = rows.map((row, place) => {
        const y = middle + pitch * (place - (rows.length - 1) / 2);
        const [other, thick] = [nodes[row.other], thickness(row)];
        const end = [width / 2 + side * core / 2, joint + (thick + 1) / 2];
        const d = `M ${x(column)} ${y} L ${bend([x(column + level), y], end)}`;
        joint += thick + 1;
        const isMarked = row.edge === data.edge;
        const shape = { ...box(row), width: column };
        shape.height = Math.max(28, shape.height);
        const above = y - (isNarrow ? shape.height : thick) / 2 - 8;
        const span = isNarrow ? [2, column] : [column + 8, column + level - 2];
        const [left, right] = span.map(x).sort((a, b) => a - b);
        const times = row.pair && `×${counted(row.pairCount)}`;
        const pair = shortened(row.pair, right - left - widthOf(times, 11) - 4, size);
        // The band's own figure lies on the band, apart from the pair and its count.
        const badge = widthOf(row.figure, 11, true) + 8;
        const spot = x(column + level + badge / 2);
        const edge = svg(
          "g",
          { class: "edge", "data-edge": row.edge, ...frame.button(row.tip, { edge: row.edge }) },
          svg("path", { d, fill: "none", stroke: "#000", opacity: 0, "stroke-width": 14 }),
          svg("path", {
            d,
            class: "ribbon",
            fill: "none",
            stroke: isMarked ? data.marked : other.colour,
            "stroke-width": thick,
            opacity: isMarked || row.walked ? 0.95 : 0.42,
          }),
          text(pair, left, above, size, { "font-style": "italic" }),
          text(times, left + widthOf(pair, size) + 4, above, 11, { fill: muted }),
          svg("rect", {
            x: spot - badge / 2,
            y: y - 8,
            width: badge,
            height: 16,
            rx: 8,
            fill: frame.paper,
            stroke: other.colour,
          }),
          text(row.figure, spot, y, 11, { "font-weight": 700, "text-anchor": "middle" }),
        );
        const message = { state: row.other, side };
        return svg(
          "g",
          { class: "row" },
          edge,
          pill(frame, other, shape, x(column / 2), y, message),
        );
      });
      const below = rows.length ? middle + pitch * rows.length / 2 + 6 : middle;
      return [
        heading(frame, index ? "comes after" : "comes before", x(column / 2), 12),
        ...edges,
        text(isNarrow ? rest.split(", ")[0] : rest, x(0), below, 12, {
          fill: muted,
          "text-anchor": index ? "end" : "start",
        }),
      ];
    });

    const name = wrapped(centre.name, core - (isNarrow ? 6 : 16), large, true), leading = large + 4;
    const facts = data.facts.flatMap((line) => wrapped(line, core - 6, size - 1));
    const written = leading * name.length + 16 * facts.length + 4;
    const height = Math.max(written + 28, ...stacks.map((stack) => stack + 20));
    const top = middle - written / 2;
    const hub = svg(
      "g",
      { class: "centre", "text-anchor": "middle", ...frame.button(centre.tip, { edge: null }) },
      svg("rect", {
        x: (width - core) / 2,
        y: middle - height / 2,
        width: core,
        height,
        rx: 10,
        fill: mixed(centre.colour, frame.paper, 0.22),
        stroke: centre.colour,
        "stroke-width": 2,
      }),
      ...name.map((line, row) =>
        text(line, width / 2, top + leading * (row + 0.5), large, { "font-weight": 700 })
      ),
      ...facts.map((line, row) =>
        text(line, width / 2, top + leading * name.length + 16 * row + 12, size - 1, {
          fill: muted,
        })
      ),
    );
    const shift = data.trail.length ? 34 : 0; // the trail stands between the headings, and a little above them
    const graph = svg("g", { transform: `translate(0 ${shift})` }, ...drawn, hub);
    frame.resize(shift + TOP + tall + 18);
    frame.picture.replaceChildren(trail(frame, data), graph);
  };
}
