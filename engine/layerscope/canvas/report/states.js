// A states run: its grammar, its map beside the word lists, and the steps around a state.

import { around } from "../around.js";
import { counted, html } from "../dom.js";
import { Frame } from "../frame.js";
import { grammar } from "../grammar.js";
import { map } from "../map.js";
import { Player } from "../player.js";
import { caught, followed, found, isLit, lighting, placeIn } from "../selection.js";
import { get, number, page, put } from "./address.js";
import { part, whole } from "./parts.js";
import * as pieces from "./pieces.js";
import { fill, link, small } from "./pieces.js";
import { card, counts, listing, matching } from "./words.js";

/** @typedef {import("./words.js").Run} Run */
/** @typedef {import("./start.js").Chapter} Chapter */
/** @typedef {(run: Run) => Promise<void> | void} Draw */

/** The choices that belong to one run. */
export const FORGOTTEN = { state: null, role: null, band: null, edge: null, states_lasso: null };

/** @param {Run} run */
const chosenState = (run) => run.states.find(({ state }) => state === number("state"));

/**
 * The word pairs of a step, under its picture. They go when there is no `tip`.
 * @param {HTMLElement} box @param {Run} run @param {string} choice
 * @param {string[] | undefined} tip @param {[string, number][]} pairs
 */
function step(box, run, choice, tip, pairs = []) {
  const isNew = box.dataset.subject !== undefined && box.dataset.subject !== get(choice);
  box.hidden = !tip;
  fill(box, get(choice), [
    link("Close", () => put({ [choice]: null })),
    html("h3", {}, tip?.[0]),
    small(tip?.[1]),
    pairs.length ? counts(pairs) : small(`The file lists no ${run.nouns.word} pair of this step.`),
  ]);
  if (isNew && tip) box.scrollIntoView({ block: "nearest" });
}

/** @param {Element} parent @param {() => void} reveal the steps around a state @returns {Draw} */
function roles(parent, reveal) {
  const { body, say } = pieces.section(parent, "Grammar");
  const frame = new Frame(body, grammar, page());
  const box = body.appendChild(html("div", { class: "pairs", hidden: "" }));
  frame.send = (/** @type {any} */ { state, role = null, band }) => {
    if (state === undefined) put({ role, band: band?.join("_") ?? null });
    else put({ state, edge: null }).then(reveal);
  };
  frame.foot.append(pieces.csv("grammar", () => {
    /** @type {import("../grammar.js").Grammar} */
    const { steps } = frame.data;
    return steps.map(({ source, target, count, tip }) => ({ source, target, count, step: tip[0] }));
  }));
  return (run) => {
    say(run.finding);
    const opened = run.opened[number("role") ?? -1];
    frame.show({ ...run.grammar, opened, state: number("state") });
    const band = run.grammar.steps.find((each) => `${each.source}_${each.target}` === get("band"));
    step(box, run, "band", band?.tip, run.bands[get("band").replace("_", "-")]);
  };
}

/** @param {Element} parent @param {() => void} reveal @returns {Draw} */
function wordLists(parent, reveal) {
  const { body, say } = pieces.section(parent, "Map and words");
  const { left, panel } = pieces.columns(body);
  const frame = new Frame(left, map, page("states_zoom"));
  /** @type {Run} */
  let shown;
  const firstState = () => frame.data.paint.codes.length - frame.data.plane.states.length;
  frame.send = (/** @type {any} */ said) => {
    const none = { state: null, edge: null };
    if ("only" in said) put({ states_only: said.only });
    if ("sought" in said) put({ ...none, word: said.sought, states_lasso: null }, !get("word"));
    if ("outline" in said) {
      put({ ...none, word: null, states_lasso: pieces.lassoText(said.outline) });
    }
    if ("chosen" in said) {
      put({ ...none, state: frame.data.plane.states[(said.chosen ?? -1) - firstState()] ?? null });
    }
  };
  frame.foot.append(pieces.csv("states and their words", () => {
    const { plane } = frame.data;
    return shown.states.flatMap(({ state, name, role, count: tokens, words }) => {
      const [x, y] = placeIn(plane, 0, firstState() + plane.states.indexOf(state));
      const rows = words.length ? words : [[null, null]];
      return rows.map(([piece, count]) => ({ state, name, role, tokens, x, y, piece, count }));
    });
  }));

  return async (run) => {
    /** @type {import("../map.js").MapData} */
    const data = await whole((shown = run).map);
    data.only = data.legend.find(({ name }) => name === get("states_only"))?.name ?? null;
    const numbers = [...data.plane.states ?? []], first = data.paint.codes.length - numbers.length;
    const points = new Map(numbers.map((state, at) => [state, first + at]));
    const pointOf = (/** @type {{state: number}} */ { state }) => points.get(state) ?? -1;
    const [sought, outline] = [get("word"), pieces.lassoOf(get("states_lasso"), 1)];
    let listed = run.states;
    if (sought || outline) {
      const lit = outline && !sought ? caught(data, 0, outline.corners) : found(data, sought);
      // The lists know more words than the map, which may hold only a sample of the tokens.
      const named = sought ? matching(run, sought) : [];
      listed = [...new Set([...named, ...listed.filter((each) => isLit(lit, pointOf(each)))])];
      const own = new Set(listed.map(pointOf));
      data.lit = lighting(data, (point) => isLit(lit, point) || own.has(point));
    }
    const state = chosenState(run), point = state ? pointOf(state) : null;
    say([run.mapFinding]);
    frame.show({ ...data, sought, isLassoed: !!outline, ...followed(data, point) });
    if (state) fill(panel, `${state.state}`, card(run, state, data, pointOf(state), reveal));
    else fill(panel, `list ${sought}`, listing(run, listed, sought, !!outline));
  };
}

/** @param {Element} parent @returns {Draw} */
function steps(parent) {
  const { body, say } = pieces.section(parent, "Before and after");
  const frame = new Frame(body, around, page());
  const box = body.appendChild(html("div", { class: "pairs", hidden: "" }));
  /** @returns {import("../around.js").Row[]} */
  const rows = () => frame.data.sides.flatMap((/** @type {any} */ side) => side.rows);
  frame.send = (/** @type {any} */ said) =>
    put("edge" in said ? { edge: said.edge } : { state: said.state, edge: null });
  frame.foot.append(
    pieces.csv("steps", () =>
      rows().map(({ edge, count, tip, pair, pairCount }) => {
        const [source, target] = edge.split("-");
        return { source, target, count, step: tip[0], pair, pair_count: pairCount };
      })),
  );
  return async (run) => {
    const { hubs, pairs } = await part(run.steps);
    const nodes = Object.fromEntries(run.states.map((each) => [each.state, each]));
    const { state, name, count } = chosenState(run) ?? nodes[run.around.centre];
    say([`What comes before and after the ${counted(count)} tokens of “${name}”.`]);
    const title = run.around.title.replace(/\d+$/, state);
    frame.show({ ...run.around, ...hubs[state], title, nodes, edge: get("edge") });
    const chosen = rows().find(({ edge }) => edge === get("edge"));
    step(box, run, "edge", chosen?.tip, chosen && pairs[chosen.edge]);
  };
}

/** The layer slider, in place of a menu. @param {Element} parent @param {NonNullable<Chapter["stops"]>} stops */
function slider(parent, stops) {
  const stage = parent.appendChild(html("div", { class: "view bare" }, html("div"))).children[0];
  const look = { muted: "currentColor", closed: new AbortController().signal };
  const rested = (/** @type {number} */ at) => put({ ...FORGOTTEN, states: stops[at].run });
  const player = new Player(
    { stage: /** @type {HTMLDivElement} */ (stage), ...look },
    () => {},
    rested,
  );
  let at = 0;
  new ResizeObserver(() => player.show(stops, at)).observe(stage);
  return (/** @type {string} */ run) =>
    player.show(stops, at = Math.max(0, stops.findIndex((stop) => stop.run === run)));
}

/** @param {Element} article @param {Chapter} chapter */
export function states(article, chapter) {
  const controls = html("div", { class: "controls pinned" });
  const parent = article.appendChild(html("div", {}, controls));
  const slide = chapter.stops && slider(controls, chapter.stops);
  const chosenRun = pieces.runMenu(slide ? html("div") : controls, chapter, "states", FORGOTTEN);
  const reveal = () => parent.lastElementChild?.scrollIntoView();
  const draws = [roles(parent, reveal), wordLists(parent, reveal), steps(parent)];
  return async () => {
    const { id, part: at, name } = chosenRun();
    slide?.(id);
    if (chapter.runs.length > 1) controls.dataset.run = name;
    const run = await part(at);
    for (const draw of draws) await draw(run);
  };
}
