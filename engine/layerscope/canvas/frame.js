// What surrounds every view: its picture, tooltip, legend, caption and downloads.

import { clamp, FONT, html, mixed, svg } from "./dom.js";
import { save } from "./save.js";

/** @typedef {{name: string, colour: string, strength: number}} Swatch */
/**
 * @typedef {object} Shown  what every view is sent
 * @property {string} kind
 * @property {string} title  heads a saved picture
 * @property {string} caption
 * @property {string} source  the run and the choices, under a saved picture
 * @property {string} how  what one can do with it, which a saved picture leaves out
 * @property {Swatch[]} legend
 * @property {string | null} [only]  the isolated class, in a view that can isolate one
 * @property {string} marked  the colour of a selection
 * @property {number} [asked]  rises when the page wants the view in sight
 */
/**
 * @typedef {object} Page  what a view stands on: the dashboard, or a report
 * @property {boolean} isLocal  it answers without a server, and its reader scrolls past the views
 * @property {() => string} readZoom  from its address
 * @property {(zoom: string) => void} writeZoom
 */

const NARROW = 560; // pixels, below which tools stand above the picture

export class Frame {
  /** @type {(message: object) => void} tells the page of a choice */
  send = () => {};
  /** @type {() => Element[]} what lies under the picture, for saving */
  backdrop = () => [];
  /** @type {any} */
  data;
  /** On a phone, a picture keeps this width and scrolls sideways. */
  least = 0;
  #room = 0;
  /** @type {Element | null} a page's place for a map */
  #holder;
  width = 0;
  height = 0;
  paper = "";
  ink = "";
  muted = "";
  picture = svg("svg", { "font-family": FONT, role: "group" });
  stage = html("div", { class: "stage" }, this.picture);
  tooltip = html("div", { class: "tooltip", role: "tooltip", hidden: "" });
  legend = html("div", { class: "legend" });
  caption = html("p", { class: "caption" });
  #closing = new AbortController();
  closed = this.#closing.signal;

  /**
   * @param {ShadowRoot | Element} parent @param {(frame: Frame) => (data: any) => void} view
   * @param {Page} page
   */
  constructor(parent, view, page) {
    this.page = page;
    const saves = ["svg", "png"].map((form) =>
      html("button", { onclick: () => save(this, form) }, form.toUpperCase())
    );
    this.foot = html("div", { class: "foot" }, this.caption, ...saves);
    this.root = html("div", { class: "view" }, this.stage, this.legend, this.foot, this.tooltip);
    parent.append(this.root);
    this.#holder = parent instanceof ShadowRoot ? parent.host.closest("[class*=st-key-map]") : null;
    this.draw = view(this);
    const watcher = new ResizeObserver(() => {
      if (this.data && this.root.clientWidth !== this.#room) this.show(this.data);
    });
    watcher.observe(this.root);
    this.closed.addEventListener("abort", () => watcher.disconnect());
  }

  get isNarrow() {
    return this.#room < NARROW;
  }

  close() {
    this.#closing.abort();
    this.root.remove();
    this.#holder?.removeAttribute("data-drawn");
  }

  /** @param {Shown & Record<string, any>} data */
  show(data) {
    const isAsked = this.data && this.data.asked !== data.asked;
    this.data = data;
    this.#room = this.root.clientWidth;
    if (!this.#room) return;
    this.width = this.isNarrow ? Math.max(this.#room, this.least) : this.#room;
    const isWide = this.stage.classList.toggle("wide", this.width > this.#room);
    this.root.classList.toggle("narrow", this.isNarrow);
    const style = getComputedStyle(this.root);
    this.paper = style.getPropertyValue("--st-background-color");
    this.ink = style.getPropertyValue("--st-text-color");
    this.muted = mixed(this.ink, this.paper, 0.68);
    this.picture.setAttribute("fill", this.ink);
    this.picture.setAttribute("aria-label", data.title);
    const how = isWide ? `Swipe sideways for the rest. ${data.how}` : data.how;
    this.caption.replaceChildren(`${data.caption} `, html("span", { class: "how" }, how));
    this.legend.replaceChildren(...data.legend.map((swatch) => this.#entry(swatch)));
    this.draw(data);
    this.#holder?.toggleAttribute("data-drawn", true); // its placeholder goes
    if (isAsked) this.root.scrollIntoView({ block: "center" });
  }

  /** Show what a choice leads to, without waiting for the page. @param {object} changes */
  assume(changes) {
    this.show({ ...this.data, ...changes });
  }

  /** Show a choice, and tell the page of it. @param {object} choice */
  choose(choice, changes = choice) {
    this.assume(changes);
    this.send(choice);
  }

  /** @param {Swatch} swatch */
  #entry({ name, colour, strength }) {
    const dot = html("i", { style: `background: ${colour}; opacity: ${strength}` });
    const { only } = this.data;
    if (only === undefined) return html("span", {}, dot, name);
    const look = { "aria-pressed": only === name, class: only && only !== name ? "off" : "" };
    const onclick = () => this.choose({ only: only === name ? null : name });
    return html("button", { ...look, onclick, title: "Show this class alone" }, dot, name);
  }

  /** @param {number} height */
  resize(height) {
    this.height = height;
    this.picture.setAttribute("width", `${this.width}`);
    this.picture.setAttribute("height", `${height}`);
    this.picture.setAttribute("viewBox", `0 0 ${this.width} ${height}`); // paper is narrower
  }

  /** With no lines, the tooltip goes. @param {(string | Node)[]} lines @param {MouseEvent} [event] */
  tip(lines = [], event) {
    const { tooltip } = this;
    tooltip.hidden = !lines.length;
    if (!event || tooltip.hidden) return;
    tooltip.replaceChildren(...lines.map((line) => html("div", { dir: "auto" }, line)));
    const box = this.root.getBoundingClientRect();
    const [x, y] = [event.clientX - box.x, event.clientY - box.y];
    const isLow = y + tooltip.offsetHeight + 16 > this.height;
    tooltip.style.left = `${clamp(x + 14, 0, box.width - tooltip.offsetWidth)}px`;
    tooltip.style.top = `${isLow ? y - tooltip.offsetHeight - 12 : y + 16}px`;
  }

  /**
   * The attributes of a shape that has a tooltip and takes a click or the Enter key.
   * @param {string[]} lines @param {object} message
   */
  button(lines, message) {
    const onclick = () => {
      this.tip();
      this.send(message);
    };
    return {
      role: "button",
      tabindex: 0,
      "aria-label": lines[0],
      onclick,
      onkeydown: (/** @type {KeyboardEvent} */ event) => event.key === "Enter" && onclick(),
      onpointermove: (/** @type {MouseEvent} */ event) => this.tip(lines, event),
      onpointerleave: () => this.tip(),
    };
  }
}
