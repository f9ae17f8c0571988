// A profile's map through depth, beside its groups, what was found, or an item's neighbours.

import { counted, html } from "../dom.js";
import { Frame } from "../frame.js";
import { map } from "../map.js";
import { caught, followed, found, isLit, lighting, neighbours, placeIn } from "../selection.js";
import { entry, shown } from "../texts.js";
import { get, number, page, put } from "./address.js";
import { part, whole } from "./parts.js";
import * as pieces from "./pieces.js";
import { fill, line, link, small } from "./pieces.js";

/** @typedef {import("../map.js").MapData} MapData */
/**
 * @typedef {object} Stop
 * @property {number} layer
 * @property {string[]} finding
 * @property {string} caption
 * @property {{name: string, items: number, central: number | null}[]} groups
 * @property {number} [members]  the part with each point's group, from 1
 * @property {any} [grouped]  the map in the colours of these groups
 */
/**
 * @typedef {object} Maps
 * @property {string | null} label
 * @property {number} items
 * @property {any} map
 * @property {Stop[]} stops
 * @property {Uint32Array} rows  each point's row among the run's items
 */

const MOST_LISTED = 100;
export const UNLIT = { find: null, lasso: null, group: null };

/** A point's id, and its class if it has one. @param {MapData} data @param {number} point */
const headOf = ({ names }, point) => entry(names.head, names.headEnds, point).split("\n");

/** @param {Maps} run @param {MapData} data @param {number} point */
function item(run, data, point) {
  const [id, name] = headOf(data, point);
  const { colour } = data.legend[data.paint.codes[point]];
  const follow = () => put({ item: run.rows[point] + 1 });
  return line(follow, name ?? id, name ? id : "", shown(data.texts, point), colour);
}

/** @param {Maps} run @param {MapData} data @param {number} point */
function neighbourhood(run, data, point) {
  const [near, k] = [neighbours(data, data.stop, point), data.near?.k ?? 0];
  const isSample = run.rows.length < run.items;
  const lacking = isSample
    ? `${near.length} of its ${k} nearest items are in this file's sample.`
    : near.length
    ? ""
    : "The run holds none of this item at this layer.";
  return [
    link("← Back", () => put({ item: null })),
    html("h3", {}, headOf(data, point).reverse().join(" · ")),
    html("p", { class: "own" }, shown(data.texts, point)),
    html("h4", {}, `Its neighbours at layer ${run.stops[data.stop].layer}, nearest first`),
    lacking && small(lacking),
    ...near.map((each) => item(run, data, each)),
  ];
}

/** @param {Maps} run @param {MapData} data @param {Uint8Array} lit @param {string} subject */
function listing(run, data, lit, subject) {
  const points = [...run.rows.keys()].filter((point) => isLit(lit, point));
  const count = `${counted(points.length)} ${points.length === 1 ? "item" : "items"}`;
  return [
    link("← Back", () => put(UNLIT)),
    html("h3", {}, `${count} ${subject}`),
    points.length > MOST_LISTED && small(`These are ${MOST_LISTED} of them, at random.`),
    ...points.slice(0, MOST_LISTED).map((point) => item(run, data, point)),
  ];
}

/** @param {Stop} stop @param {MapData} data */
function groupList({ groups, layer }, data) {
  const lines = groups.map(({ name, items, central }, group) => {
    const open = () => put({ ...UNLIT, group: `${layer}_${group}` });
    if (central === null) return line(open, name, counted(items));
    const { colour } = data.legend[data.paint.codes[central]];
    return line(open, name, counted(items), shown(data.texts, central), colour);
  });
  return [
    groups.length > 0 && html("h3", {}, `The groups of layer ${layer}, largest first`),
    html("p", { class: "small how" }, "Click a dot, or find an item, to see its neighbours."),
    ...lines,
  ];
}

/** @param {Element} article @param {import("./start.js").Chapter} chapter */
export function profile(article, chapter) {
  const { body, say } = pieces.section(article, "Items");
  const controls = body.appendChild(html("div", { class: "controls" }));
  const forgotten = { ...UNLIT, item: null, only: null, layer: null };
  const chosenRun = pieces.runMenu(controls, chapter, "run", forgotten);
  const onchange = () => put({ grouped: toggle.checked ? 1 : null, only: null });
  const toggle = html("input", { type: "checkbox", onchange });
  const choice = controls.appendChild(html("label", {}, toggle, "Colour by group"));
  const { left, panel } = pieces.columns(body);
  const frame = new Frame(left, map, page("zoom"));
  /** @type {Maps} */
  let run;
  /** @type {Uint16Array | undefined} */
  let members;

  frame.send = (/** @type {any} */ said) => {
    if ("only" in said) put({ only: said.only });
    if ("sought" in said) put({ ...UNLIT, find: said.sought, item: null }, !get("find"));
    if ("outline" in said) put({ ...UNLIT, lasso: pieces.lassoText(said.outline), item: null });
    if ("stop" in said) put({ layer: run.stops[said.stop].layer });
    if ("chosen" in said) put({ item: said.chosen === null ? null : run.rows[said.chosen] + 1 });
  };
  frame.foot.append(pieces.csv("map", () => {
    const { plane, stop } = frame.data, { layer, groups } = run.stops[stop];
    return Array.from(run.rows.keys()).sort((a, b) => run.rows[a] - run.rows[b]).map((point) => {
      const [[id, name], [x, y]] = [headOf(frame.data, point), placeIn(plane, stop, point)];
      const group = groups[(members?.[point] ?? 0) - 1]?.name;
      return { id, layer, x, y, coloured_as: name, group };
    });
  }));

  return async () => {
    run = await part(chosenRun().part);
    const asked = run.stops.findIndex(({ layer }) => layer === number("layer"));
    const at = asked < 0 ? run.map.stop : asked, stop = run.stops[at];
    choice.hidden = !run.label || !run.stops.some((each) => each.grouped);
    toggle.checked = !run.label || !!get("grouped");
    const scene = await whole(toggle.checked && stop.grouped || run.map);
    const only = scene.legend.find((/** @type {any} */ each) => each.name === get("only"))?.name;
    /** @type {MapData} */
    const data = { ...scene, stop: at, caption: stop.caption, only: only ?? null };
    members = stop.members === undefined ? undefined : (await part(stop.members)).group;

    // A group is of the layer where it was chosen, and its items stay lit at the others.
    const [from, group] = get("group").split("_").map(Number);
    const source = run.stops.find(({ layer }) => layer === from);
    const [sought, outline] = [get("find"), pieces.lassoOf(get("lasso"), run.stops.length)];
    let subject = "selected";
    if (sought) [data.lit, subject] = [found(data, sought), `with “${sought}”`];
    else if (outline) data.lit = caught(data, outline.stop, outline.corners);
    else if (source?.members !== undefined && source.groups[group]) {
      const own = (await part(source.members)).group;
      data.lit = lighting(data, (point) => own[point] === group + 1);
      subject = `in “${source.groups[group].name}”, a group of layer ${from}`;
    }
    const point = run.rows.indexOf((number("item") ?? 0) - 1), { lit } = data;
    say(stop.finding);
    const held = { sought, isLassoed: !sought && !!lit };
    frame.show({ ...data, ...held, ...followed(data, point < 0 ? null : point) });
    if (point >= 0) fill(panel, `item ${point}`, neighbourhood(run, data, point));
    else if (lit) fill(panel, subject, listing(run, data, lit, subject));
    else fill(panel, "groups", groupList(stop, data));
  };
}
