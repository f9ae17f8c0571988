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
 * @property {number} asked  rises when the page wants the view in sight
 */

const NARROW = 560; // pixels, below which tools stand above the picture

export class Frame {
  /** @type {(message: object) => void} tells the page of a choice */
  send = () => {};
  /** @type {() => Element[]} what lies under the picture, for saving */
  backdrop = () => [];
  /** @type {any} */
  data;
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

  /** @param {ShadowRoot} parent @param {(frame: Frame) => (data: any) => void} view */
  constructor(parent, view) {
    const saves = ["svg", "png"].map((form) =>
      html("button", { onclick: () => save(this, form) }, form.toUpperCase())
    );
    const foot = html("div", { class: "foot" }, this.caption, ...saves);
    this.root = html("div", { class: "view" }, this.stage, this.legend, foot, this.tooltip);
    parent.append(this.root);
    this.host = parent.host;
    this.draw = view(this);
    const watcher = new ResizeObserver(() => {
      if (this.data && this.root.clientWidth !== this.width) this.show(this.data);
    });
    watcher.observe(this.root);
    this.closed.addEventListener("abort", () => watcher.disconnect());
  }

  get isNarrow() {
    return this.width < NARROW;
  }

  close() {
    this.#closing.abort();
    this.root.remove();
  }

  /** @param {Shown} data */
  show(data) {
    const isAsked = this.data && this.data.asked !== data.asked;
    this.data = data;
    this.width = this.root.clientWidth;
    if (!this.width) return;
    this.root.classList.toggle("narrow", this.isNarrow);
    const style = getComputedStyle(this.root);
    this.paper = style.getPropertyValue("--st-background-color");
    this.ink = style.getPropertyValue("--st-text-color");
    this.muted = mixed(this.ink, this.paper, 0.68);
    this.picture.setAttribute("fill", this.ink);
    this.picture.setAttribute("aria-label", data.title);
    this.caption.textContent = `${data.caption} ${data.how}`;
    this.legend.replaceChildren(...data.legend.map((swatch) => this.#entry(swatch)));
    this.draw(data);
    this.host.toggleAttribute("data-drawn", true); // the page's placeholder goes
    if (isAsked) this.root.scrollIntoView({ block: "center" });
  }

  /** Tell the page of a choice, and show it without waiting for the answer. @param {object} choice */
  choose(choice) {
    this.send(choice);
    this.show({ ...this.data, ...choice });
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
