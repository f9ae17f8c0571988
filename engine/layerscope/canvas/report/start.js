// A report: its chapters, and the bar that leads to their sections.

import { html } from "../dom.js";
import { watch } from "./address.js";
import { figures } from "./charts.js";
import { part } from "./parts.js";
import { profile } from "./profile.js";
import { states } from "./states.js";

/**
 * @typedef {object} Chapter  profiles.py and states.py make these
 * @property {"profile" | "states"} kind
 * @property {string[]} [finding]  a sentence, and what more there is to say
 * @property {import("./charts.js").Charts} [charts]
 * @property {string[]} [warnings]
 * @property {import("./pieces.js").Row[]} [table]
 * @property {string} lead  the run that it opens on
 * @property {{id: string, name: string, part: number}[]} runs
 * @property {(import("../player.js").Stop & {run: string})[]} [stops]  if the runs are layers
 */

const KINDS = { profile, states };

/** @param {number} index the part that lists the chapters */
export async function start(index) {
  /** @type {Chapter[]} */
  const chapters = (await part(index)).chapters;
  const holder = /** @type {Element} */ (document.getElementById("chapters"));
  const charts = [], draws = [];
  for (const chapter of chapters) {
    const article = holder.appendChild(html("article"));
    // Layers open on their slider, and several runs on the charts that compare them.
    if (chapter.charts && !chapter.stops) charts.push(figures(article, chapter, chapter.charts));
    draws.push(KINDS[chapter.kind](article, chapter));
    if (chapter.charts && chapter.stops) charts.push(figures(article, chapter, chapter.charts));
  }
  const links = [...document.querySelectorAll("section")].map((section) => {
    const onclick = () => section.scrollIntoView();
    return html("button", { onclick }, section.dataset.title);
  });
  document.querySelector("nav")?.append(...links);
  await Promise.all([...charts, ...draws.map(watch)]);
  document.body.toggleAttribute("data-ready", true);
}
