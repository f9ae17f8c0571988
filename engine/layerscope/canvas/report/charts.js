// The opening of a chapter: its finding and the dashboard's charts, drawn by Vega.

import { html } from "../dom.js";
import { put } from "./address.js";
import { part } from "./parts.js";
import { csv, section, small } from "./pieces.js";
import { UNLIT } from "./profile.js";
import { FORGOTTEN } from "./states.js";

/** @typedef {{specs: any[], vega: number, rows: import("./pieces.js").Row[]}} Charts */

const LOOK = {
  font: "Helvetica, Arial, sans-serif",
  view: { stroke: null },
  title: { fontSize: 15, color: "#1f2430", offset: 10 },
  axis: {
    domain: false,
    ticks: false,
    gridColor: "#eceef2",
    labelColor: "#667085",
    labelFontSize: 12,
    titleColor: "#667085",
    titleFontSize: 12,
    titleFontWeight: 400,
  },
  legend: { labelColor: "#475467", labelFontSize: 12 },
};

/** @param {number} code the part that holds Vega @returns {Promise<any>} */
async function vega(code) {
  const script = html("script", {}, (await part(code)).code);
  if (!("vegaEmbed" in globalThis)) document.head.append(script);
  return Reflect.get(globalThis, "vegaEmbed");
}

/**
 * @param {HTMLElement} holder @param {any} spec @param {number} code
 * @param {(datum: any) => Record<string, unknown> | undefined} opening the choices that a click on a mark makes
 */
async function draw(holder, spec, code, opening) {
  const embed = await vega(code);
  const width = holder.clientWidth - 70; // Vega fits only a single panel to its container
  const fitted = spec.vconcat
    ? { vconcat: spec.vconcat.map((/** @type {object} */ panel) => ({ ...panel, width })) }
    : { width: "container", autosize: { type: "fit-x", contains: "padding" } };
  // With `ast`, Vega interprets its expressions. The file's policy forbids compiling them.
  const how = { actions: false, ast: true, renderer: "svg", config: LOOK };
  const { view } = await embed(holder, { ...spec, ...fitted }, how);
  view.addEventListener("click", (/** @type {Event} */ _, /** @type {any} */ mark) => {
    const choices = opening(mark?.datum ?? {});
    if (!choices) return;
    put(choices);
    const own = holder.closest("section");
    (own?.nextElementSibling ?? own?.previousElementSibling)?.scrollIntoView();
  });
}

/** @param {import("./pieces.js").Row[]} rows */
function table(rows) {
  const columns = Object.keys(rows[0]).filter((name) => rows.some((row) => row[name]));
  /** @param {"th" | "td"} tag @param {unknown[]} cells */
  const line = (tag, cells) => html("tr", {}, ...cells.map((cell) => html(tag, {}, `${cell}`)));
  const lines = rows.map((row) => line("td", columns.map((name) => row[name])));
  return html("div", { class: "wide" }, html("table", {}, line("th", columns), ...lines));
}

/** @param {Element} article @param {import("./start.js").Chapter} chapter @param {Charts} charts */
export function figures(article, chapter, { specs, vega: code, rows }) {
  const title = chapter.kind === "profile" || chapter.stops ? "Curves" : "Scores";
  const { body, say } = section(article, title);
  say(chapter.finding ?? [""]);
  const holders = specs.map(() => html("div", { class: "chart" }));
  const drawn = specs.map(({ description }, at) => {
    const reading = description.replace(/; click .*/, "."); // a file has no other page to open
    return html("figure", {}, holders[at], html("figcaption", { class: "small" }, reading));
  });
  const how = chapter.kind === "profile" ? "Click a point for the map of that layer." : "";
  const data = csv(title.toLowerCase(), () => rows);
  body.append(
    html("div", { class: "figures" }, ...drawn),
    html("div", { class: "foot" }, html("p", { class: "caption how" }, how), data),
    ...(chapter.warnings ?? []).map((warning) => small(warning)),
    chapter.table?.length ? table(chapter.table) : "",
  );
  /** @param {any} datum */
  function opening({ run_id: run, layer }) {
    if (chapter.kind === "profile") return run && { ...UNLIT, run, layer, item: null };
    const states = chapter.stops?.find((stop) => stop.layer === layer)?.run ?? run;
    return states && { ...FORGOTTEN, states };
  }
  return Promise.all(specs.map((spec, at) => draw(holders[at], spec, code, opening)));
}
