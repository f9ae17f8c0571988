// What a report's sections are built from.

import { html } from "../dom.js";
import { download } from "../save.js";
import { get, put } from "./address.js";

/** @typedef {Record<string, unknown>} Row */
/** @typedef {import("../dom.js").Child} Child */

/** @param {Child[]} words */
export const small = (...words) => html("p", { class: "small" }, ...words);

/** A section under a finding. The first of the file is its headline. @param {Element} parent @param {string} title */
export function section(parent, title) {
  const [heading, more] = [html(document.querySelector("h1") ? "h2" : "h1"), html("p")];
  const body = parent.appendChild(html("section", { "data-title": title }, heading, more));
  more.className = "more";
  /** @param {string[]} finding */
  const say = ([first, rest = ""]) => [heading.textContent, more.textContent] = [first, rest];
  return { body, say };
}

/** A place for a view, and a panel beside it. @param {Element} parent */
export function columns(parent) {
  const [left, panel] = [html("div"), html("aside")];
  parent.append(html("div", { class: "columns" }, left, panel));
  return { left, panel };
}

/**
 * A menu of a chapter's runs, if it has several. It gives the one that is chosen.
 * @param {Element} parent @param {import("./start.js").Chapter} chapter @param {string} name
 * @param {Record<string, null>} forgotten the choices that belong to one run
 */
export function runMenu(parent, { runs, lead }, name, forgotten) {
  const options = runs.map((run) => html("option", { value: run.id }, run.name));
  const onchange = () => put({ ...forgotten, [name]: menu.value });
  const menu = html("select", { onchange }, ...options);
  if (runs.length > 1) parent.append(html("label", {}, "Run", menu));
  return () => {
    const run = runs.find(({ id }) => id === get(name)) ?? runs.find(({ id }) => id === lead);
    menu.value = run?.id ?? "";
    return run ?? runs[0];
  };
}

/**
 * A line of a list, which a click follows.
 * @param {() => void} onclick @param {Child} name @param {string} figure @param {Child} [about]
 * @param {string} [colour]
 */
export function line(onclick, name, figure, about, colour) {
  return html(
    "button",
    { class: "line", onclick },
    colour && html("i", { style: `background: ${colour}` }),
    html("b", {}, name),
    html("small", { title: figure }, figure),
    about && html("span", {}, about),
  );
}

/** @param {string} words @param {() => void} onclick */
export const link = (words, onclick) => html("button", { class: "link", onclick }, words);

/** A panel starts from its top when its subject changes. @param {HTMLElement} panel @param {string} subject @param {Child[]} children */
export function fill(panel, subject, children) {
  panel.replaceChildren(...children.filter((child) => child instanceof Node));
  if (panel.dataset.subject !== subject) panel.scrollTop = 0;
  panel.dataset.subject = subject;
}

/** A spreadsheet would run text such as =1+1, so that gets a leading apostrophe. @param {unknown} value */
function cell(value) {
  if (typeof value !== "string") return `${value ?? ""}`;
  const isRisky = /^(\s*[=+\-@]|[\t\r])/.test(value) && !/^[+-]?\d+(\.\d+)?$/.test(value);
  return `"${isRisky ? "'" : ""}${value.replaceAll('"', '""')}"`;
}

/** The button for a figure's data. @param {string} name @param {() => Row[]} rows */
export function csv(name, rows) {
  function onclick() {
    const all = rows(), header = Object.keys(all[0] ?? {});
    const lines = [header, ...all.map((row) => header.map((column) => row[column]))];
    const text = lines.map((cells) => `${cells.map(cell)}\r\n`);
    download(new Blob(text, { type: "text/csv" }), `${name}.csv`);
  }
  return html("button", { onclick, "aria-label": `CSV of the ${name}` }, "CSV");
}

/** A lasso as a choice: its stop, then at most 60 corners. @param {{stop: number, corners: number[][]} | null} outline */
export function lassoText(outline) {
  if (!outline) return null;
  const some = outline.corners.filter((_, at, all) => at % Math.ceil(all.length / 60) === 0);
  return [outline.stop, ...some.flat().map((value) => +value.toFixed(4))].join("_");
}

/** The inverse, or null. @param {string} text @param {number} stops */
export function lassoOf(text, stops) {
  const [stop, ...values] = text.split("_").map(Number);
  const corners = values.flatMap((x, at) => at % 2 ? [] : [[x, values[at + 1]]]);
  const isWhole = corners.length > 2 && corners.flat().every(Number.isFinite);
  return isWhole && stop in Array(stops).fill(0) ? { stop, corners } : null;
}
