// The word lists of a report: a search among them, and all that it says of one state.

import { counted, html } from "../dom.js";
import { plain, quoted, shown } from "../texts.js";
import { get, put } from "./address.js";
import { line, link, small } from "./pieces.js";

/**
 * @typedef {object} Words
 * @property {string} kind
 * @property {string} role
 * @property {[string, number][]} words  the commonest, with their counts
 * @property {number} listed  how many the run lists
 * @property {[string, number][]} predictions
 */
/** @typedef {import("../pills.js").State & Words} State */
/**
 * @typedef {object} Run  `_views` in states.py makes it
 * @property {Record<string, string>} nouns
 * @property {string[]} finding
 * @property {import("../frame.js").Shown & import("../grammar.js").Grammar} grammar
 * @property {Record<number, import("../grammar.js").Grammar["opened"]>} opened
 * @property {Record<string, [string, number][]>} bands  their word pairs
 * @property {string} mapFinding
 * @property {any} map
 * @property {boolean} hasText
 * @property {State[]} states  those that read best first
 * @property {any} around
 * @property {number} steps  the part with the steps around every state
 */

const MOST_STATES = 150, MOST_SENTENCES = 8, FIRST_WORDS = 30, BRIEF = 8;

/** How often a state holds this very word, alone or as an ending. @param {State} state @param {string} sought */
function uses({ words }, sought) {
  const own = words.filter(([piece]) =>
    [plain(sought), `-${plain(sought)}`].includes(plain(piece))
  );
  return own.reduce((sum, [, count]) => sum + count, 0);
}

/**
 * The state of that number; else those that list the word, the commonest first; else those
 * whose name holds it, and those with a word that starts so.
 * @param {Run} run @param {string} sought
 */
export function matching({ states }, sought) {
  const wanted = plain(sought);
  const readings = [
    states.filter(({ state }) => `${state}` === sought),
    states.filter((each) => uses(each, sought)).sort((a, b) => uses(b, sought) - uses(a, sought)),
    [
      ...states.filter(({ name }) => plain(name).includes(wanted)),
      ...states.filter(({ words }) => words.some(([piece]) => plain(piece).startsWith(wanted))),
    ],
  ];
  return readings.find((found) => found.length) ?? [];
}

/** Words, each with its figure. @param {[string, number][]} rows */
export function counts(rows, figure = counted) {
  const words = rows.flatMap(([word, value]) => [
    html("span", {}, html("bdi", {}, word), html("small", {}, figure(value))),
    " ",
  ]);
  return html("p", { class: "words" }, ...words);
}

/** @param {Run} run @param {State[]} listed @param {string} sought @param {boolean} isLassoed */
export function listing(run, listed, sought, isLassoed) {
  const states = `${counted(listed.length)} ${listed.length === 1 ? "state" : "states"}`;
  const title = sought ? `${states} with “${sought}”` : `${states} selected`;
  const lines = listed.slice(0, MOST_STATES).map((each) => {
    const times = sought && uses(each, sought);
    const figure = times ? `${counted(times)} of ${counted(each.count)}` : counted(each.count);
    const words = each.words.slice(0, BRIEF).map(([piece]) => piece).join(" · ");
    return line(
      () => put({ state: each.state, edge: null }),
      each.name,
      figure,
      words,
      each.colour,
    );
  });
  const isNarrowed = !!sought || isLassoed;
  return [
    isNarrowed && link("← All states", () => put({ word: null, states_lasso: null })),
    html("h3", {}, isNarrowed ? title : "The states that read best"),
    sought && run.states.some((each) => each.listed > each.words.length) &&
    small(`This file lists only the commonest ${run.nouns.word}s of a large state.`),
    ...lines,
    listed.length > MOST_STATES &&
    html("p", { class: "small how" }, `Find a ${run.nouns.word} to reach the others.`),
  ];
}

/**
 * The state's tokens on the map, which are in random order: those of the word that is sought,
 * and then each word once before any has a second turn.
 * @param {import("../map.js").MapData} data @param {number} owner
 */
function examples({ plane, texts }, owner) {
  /** @type {Map<string, number>} */
  const turns = new Map(), ranked = [], sought = plain(get("word"));
  for (let point = 0; point < (texts.line?.length ?? 0) && ranked.length < 400; point++) {
    if (plane.owner?.[point] !== owner) continue;
    const word = plain(quoted(texts, point)[1]), turn = turns.get(word) ?? 0;
    turns.set(word, turn + 1);
    ranked.push({ point, turn: word === sought && turn < MOST_SENTENCES / 2 ? -1 : turn });
  }
  return ranked.sort((a, b) => a.turn - b.turn).slice(0, MOST_SENTENCES)
    .map(({ point }) => html("p", { class: "quote", dir: "auto" }, shown(texts, point)));
}

/**
 * @param {Run} run @param {State} state @param {import("../map.js").MapData} data
 * @param {number} point @param {() => void} reveal
 */
export function card({ nouns, hasText }, state, data, point, reveal) {
  const { words, listed, predictions } = state;
  const quotes = hasText ? examples(data, point) : [];
  const rest = words.slice(FIRST_WORDS);
  const more = `${counted(rest.length)} more`;
  return [
    link("← Back", () => put({ state: null, edge: null })),
    html("h3", {}, state.name),
    small(`${state.tip[1]} · ${state.kind} · in the role “${state.role}”`),
    counts(words.slice(0, FIRST_WORDS)),
    rest.length > 0 && html("details", {}, html("summary", {}, more), counts(rest)),
    listed > words.length && small(`These are the commonest of ${counted(listed)}.`),
    !hasText && small(`Listed are the ${nouns.word}s seen in three ${nouns.sentence}s or more.`),
    link("What comes before and after ↓", reveal),
    predictions.length > 0 && html("h4", {}, "What the model expects next"),
    predictions.length > 0 && counts(predictions, (share) => `${(100 * share).toFixed(1)}%`),
    quotes.length > 0 && html("h4", {}, `Some of its ${nouns.sentence}s`),
    ...quotes,
  ];
}
