// Roles as boxes in the order of a sentence, joined by their main steps or by those of one sentence.

import { clamp, LEFTWARDS, mixed, shortened, svg, text, widthOf, wrapped } from "./dom.js";
import { routed } from "./lanes.js";
import { heading, measured, pill } from "./pills.js";

/** @typedef {import("./frame.js").Frame} Frame */
/** @typedef {import("./pills.js").State} State */
/**
 * @typedef {object} Role
 * @property {number} role
 * @property {string} heading
 * @property {string[]} words
 * @property {string} colour
 * @property {number} column
 * @property {number} row
 * @property {string[]} tip  its name, then its facts
 */
/** @typedef {Role & import("./lanes.js").Place & {titles: string[], isLit: boolean}} Box */
/** @typedef {{source: number, target: number, count: number, tip: string[]}} Step */
/** @typedef {{word: string, role: number, state: number, tip: string[]}} Token */
/**
 * @typedef {object} Grammar
 * @property {Role[]} roles
 * @property {number[]} shape  columns and rows
 * @property {Step[]} steps  the commonest first
 * @property {string[]} ends  what stands before the first column and after the last
 * @property {Token[]} tokens  of the sentence that is lit, if any
 * @property {{role: number, states: State[], total: number} | null} [opened]
 * @property {number | null} state
 * @property {string} marked
 */

const [START, END] = [-2, -1];
const LEAST_WIDTH = 1000; // a narrower window shows the same picture, smaller
const TALLEST = 590;
const MOST_BACK = 4; // more lines that lead back would hide the order, so they wait to be asked for
const BAR = 22;
const [TITLE, SMALLEST] = [12, 11];

/** @param {Grammar} data @param {number} width @param {number} height */
function laidOut({ roles, shape: [columns, rows], tokens }, width, height) {
  const gutter = clamp(0.036 * width, 32, 70);
  const pitch = (width - 2 * BAR - gutter - 2) / columns;
  const size = rows > 5 ? 12 : rows > 3 ? 14 : 16;
  const room = height / rows - (rows > 5 ? 16 : 34);
  /** @type {Box[]} */
  const boxes = roles.map((role) => {
    const own = tokens.flatMap((each, at) =>
      each.role === role.role ? `${at + 1} ${each.word}` : []
    );
    const titles = role.heading ? wrapped(role.heading, pitch - gutter - 6, SMALLEST, true) : [];
    const top = 1.15 * TITLE * titles.length + (titles.length ? 10 : 8);
    const most = Math.max(1, Math.floor((room - top) / (1.2 * size)));
    const words = (own.length ? own : role.words).slice(0, most);
    if (own.length > most) words[most - 1] = `${own.length - most + 1} more`;
    return {
      ...role,
      titles,
      words,
      isLit: !tokens.length || own.length > 0,
      x: 1 + BAR + gutter / 2 + pitch * (role.column + 0.5),
      y: height * (role.row + 0.5) / rows,
      width: pitch - gutter,
      height: Math.max(36, top + 1.2 * size * words.length),
    };
  });
  const bar = { y: height / 2, width: BAR, height: Math.min(220, height - 4) };
  const bars = [
    { ...bar, role: START, column: -1, x: 1 + BAR / 2 },
    { ...bar, role: END, column: columns, x: width - 1 - BAR / 2 },
  ];
  return { boxes, bars, gutter, size };
}

/** @param {import("./lanes.js").Place} place @param {object} look */
function outline({ x, y, width, height }, look) {
  return svg("rect", { x: x - width / 2, y: y - height / 2, width, height, rx: 7, ...look });
}

/** @param {Frame} frame @param {Box} box @param {number} size */
function card(frame, box, size) {
  const { role, colour, titles, words, x, width } = box;
  const written = 1.15 * TITLE * titles.length + (titles.length ? 3 : 0);
  const top = box.y - (written + 1.2 * size * words.length) / 2;
  const title = { "font-weight": 700, fill: mixed(colour, frame.ink, 0.55) };
  /** @param {string} line @param {number} usual */
  const fitted = (line, usual = size, bold = false) =>
    clamp((width - 7) / widthOf(line, 1, bold), SMALLEST, usual);
  return svg(
    "g",
    {
      class: "card",
      "data-role": role,
      "text-anchor": "middle",
      opacity: box.isLit ? 1 : 0.3,
      ...frame.button(box.tip, { role }),
    },
    outline(box, { fill: mixed(colour, frame.paper, 0.15), stroke: colour, "stroke-width": 1.5 }),
    ...titles.map((line, at) =>
      text(line, x, top + 1.15 * TITLE * (at + 0.5), fitted(line, TITLE, true), title)
    ),
    ...words.map((word, at) => {
      const y = top + written + 1.2 * size * (at + 0.5);
      return text(shortened(word, width - 6, fitted(word)), x, y, fitted(word));
    }),
  );
}

/** The sentence, each word in its role's colour. @param {Frame} frame @param {Grammar} data @param {number} width */
function strip(frame, { tokens, roles }, width) {
  const isTurned = tokens.some(({ word }) => LEFTWARDS.test(word));
  let [x, y] = [1, 14];
  const words = tokens.map(({ word, role, state, tip }) => {
    const box = measured(shortened(word, 160, 15, true), 15);
    if (x + box.width > width) [x, y] = [1, y + 32];
    x += box.width + 4;
    const colour = roles.find((each) => each.role === role)?.colour ?? frame.muted;
    const along = x - 4 - box.width / 2;
    const shown = pill(frame, { state, colour, tip }, box, isTurned ? width - along : along, y, {
      state,
    });
    return svg("g", { "data-role": role, class: "token" }, shown);
  });
  return { words, height: tokens.length ? y + 20 : 0 };
}

/**
 * A role's box, grown to show its states.
 * @param {Frame} frame @param {Grammar} data @param {Box} box @param {number[]} size of the picture
 */
function opened(frame, { opened, state: chosen }, box, [across, down]) {
  const { states, total } = opened ?? { states: [], total: 0 };
  const [columns, room, pitch] = [clamp(Math.ceil(states.length / 8), 2, 4), 196, 42];
  const rows = Math.min(Math.ceil(states.length / columns), Math.floor((down - 90) / pitch));
  const [width, height] = [columns * (room + 6) + 22, rows * pitch + 86];
  const x = clamp(box.x, width / 2 + 2, across - width / 2 - 2);
  const y = clamp(box.y, height / 2 + 2, down - height / 2 - 2);
  const [left, top] = [x - width / 2 + 14, y - height / 2];
  const pills = states.slice(0, rows * columns).map((each, at) => {
    const name = shortened(each.name, 1.7 * room - 24, 12, true);
    const shape = { ...measured(name, 12, room), width: room, height: pitch - 5 };
    const middle = left + (at % columns) * (room + 6) + room / 2;
    const level = top + 56 + pitch * (Math.floor(at / columns) + 0.5);
    const { state } = each;
    return pill(
      frame,
      { ...each, colour: box.colour },
      shape,
      middle,
      level,
      { state },
      state === chosen,
    );
  });
  const close = frame.button(["Close"], { role: null });
  const rest = total > pills.length ? `The ${pills.length} largest. ` : "";
  const small = { fill: frame.muted };
  return svg(
    "g",
    { class: "opened" },
    svg("rect", {
      width: across,
      height: down,
      fill: frame.paper,
      opacity: 0.6,
      onclick: close.onclick,
    }),
    outline({ ...box, x, y, width, height }, {
      fill: frame.paper,
      stroke: box.colour,
      "stroke-width": 2.5,
    }),
    text(shortened(box.tip[0], width - 60, 16, true), left, top + 22, 16, { "font-weight": 700 }),
    text(box.tip[1], left, top + 42, 12, small),
    text("×", left + width - 42, top + 20, 24, close),
    ...pills,
    text(
      `${rest}Click a state for what comes before and after it.`,
      left,
      top + height - 16,
      12,
      small,
    ),
  );
}

/**
 * Pointing at a role shows all its bands, and dims those of the others.
 * @param {Element} picture @param {string | null | undefined} role
 */
function focus(picture, role) {
  for (const band of picture.querySelectorAll("[data-band]")) {
    const isOwn = band.getAttribute("data-band")?.split(" ").includes(role ?? "");
    const isQuiet = band.classList.contains("quiet");
    band.setAttribute("opacity", isOwn || !(role || isQuiet) ? "1" : isQuiet ? "0" : "0.12");
  }
}

/** @param {Frame} frame */
export function grammar(frame) {
  frame.least = 0.8 * LEAST_WIDTH;
  frame.picture.addEventListener("pointerover", ({ target }) => {
    const box = /** @type {Element} */ (target).closest("[data-role]");
    focus(frame.picture, box?.getAttribute("data-role"));
  });
  frame.picture.addEventListener("pointerleave", () => focus(frame.picture, null));

  return (/** @type {Grammar} */ data) => {
    const width = Math.max(LEAST_WIDTH, frame.width);
    const height = Math.min(TALLEST, 170 * data.shape[1]);
    const { boxes, bars, gutter, size } = laidOut(data, width, height);
    const byRole = new Map([...boxes, ...bars].map((each) => [each.role, each]));
    const [isLit, most] = [data.tokens.length > 0, Math.max(...data.steps.map((s) => s.count))];
    const bands = data.steps.map(({ source, target, count }) => {
      const [from, to] = [source, target].map((role) => /** @type {Box} */ (byRole.get(role)));
      const widest = to.column > from.column ? 1.6 * size : 4;
      return { from, to, thick: isLit ? 3 : Math.max(1.3, widest * count / most) };
    });
    const [forth, returning] = [1, -1].map((way) =>
      bands.filter(({ from, to }) => way * (to.column - from.column - 0.5) > 0)
    );
    const joined = new Set(forth.flatMap(({ from, to }) => [from, to]));
    const quiet = returning.slice(MOST_BACK).filter(({ from, to }) =>
      !isLit && joined.has(from) && joined.has(to)
    );
    const drawn = routed(bands, boxes, gutter, height).map(({ d, back, arrives: [x, y] }, at) => {
      const [{ source, target, tip }, { from, to, thick }] = [data.steps[at], bands[at]];
      const colour = back && !isLit ? frame.muted : from.colour ?? to.colour;
      const line = { d, fill: "none", stroke: colour, "stroke-width": thick };
      return svg(
        "g",
        {
          class: quiet.includes(bands[at]) ? "edge quiet" : "edge",
          "data-band": `${source} ${target}`,
          ...frame.button(tip, { band: [source, target] }),
        },
        svg("path", { ...line, opacity: 0, "stroke-width": Math.max(7, thick) }),
        svg(
          "g",
          { class: "ribbon", opacity: isLit ? 0.9 : back ? 0.45 : 0.55 },
          svg("path", { ...line, "stroke-dasharray": back ? "5 3" : undefined }),
          (back || isLit) && svg("path", { d: `M ${x} ${y} l -8 -5 v 10 Z`, fill: colour }),
        ),
      );
    });
    const ends = bars.map((bar, at) =>
      svg(
        "g",
        { "data-role": bar.role },
        outline(bar, { fill: mixed(frame.ink, frame.paper, 0.09) }),
        svg(
          "g",
          { transform: `rotate(-90 ${bar.x} ${bar.y})` },
          heading(frame, data.ends[at], bar.x, bar.y),
        ),
      )
    );
    const [sentence, scale] = [strip(frame, data, width), frame.width / width];
    const open = boxes.find((box) => box.role === data.opened?.role);
    const graph = svg(
      "g",
      { transform: `translate(0 ${sentence.height})` },
      ...drawn,
      ...ends,
      ...boxes.map((box) => card(frame, box, size)),
      open && opened(frame, data, open, [width, height]),
    );
    frame.resize(scale * (sentence.height + height));
    frame.picture.replaceChildren(
      svg("g", { transform: `scale(${scale})` }, ...sentence.words, graph),
    );
    focus(frame.picture, null);
    if (open) frame.stage.scrollLeft = scale * open.x - frame.stage.clientWidth / 2;
  };
}
