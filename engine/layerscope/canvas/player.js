// The slider and the play button that move through the layers, and the ID curve over the slider.

import { clamp, html, svg, text } from "./dom.js";

/** @typedef {{layer: number, id: number | null}} Stop */

const HEIGHT = 58;
const INSET = 14; // from the curve's edge to the first layer
const PLAYING = 900; // ms from one layer to the next
const GLIDING = 300; // ms to a layer that was chosen
const REST = 250; // ms without another key, before the page hears of the layer

export class Player {
  /** Between two stops while the points move. */
  position = 0;
  /** @type {Stop[]} */
  #stops = [];
  #goal = 0;
  /** The stop that the rest of the page shows. */
  #told = -1;
  #motion = 0;
  #rest = 0;
  #button = html("button", { class: "play", onclick: () => this.#toggle() }, "Play");
  #slider = html("input", { type: "range", min: 0, step: "any", "aria-label": "Layer" });
  #curve = svg("svg", { height: HEIGHT, role: "img", "aria-label": "ID by layer" });
  #cursor = svg("g", { class: "cursor" });
  #reading = html("output");
  /** @type {(position: number) => number[]} */
  #onCurve = () => [0, 0];

  /**
   * @param {Pick<import("./frame.js").Frame, "stage" | "muted" | "closed">} frame
   * @param {() => void} moved @param {(stop: number) => void} rested
   */
  constructor(frame, moved, rested) {
    this.frame = frame;
    this.moved = moved;
    this.rested = rested;
    const track = html("div", { class: "track" }, this.#curve, this.#slider);
    this.root = html("div", { class: "player" }, this.#button, track, this.#reading);
    frame.stage.before(this.root);
    this.#slider.addEventListener("input", () => {
      this.#halt();
      this.#goal = Math.round(this.#slider.valueAsNumber);
      this.#moveTo(this.#slider.valueAsNumber);
    });
    this.#slider.addEventListener("change", () => this.#settle(this.stop));
    this.#slider.addEventListener("keydown", (event) => {
      const step = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 }[event.key];
      if (!step) return;
      event.preventDefault();
      this.#settle(clamp(this.#goal + step, 0, this.#stops.length - 1), REST);
    });
    frame.closed.addEventListener("abort", () => this.#halt());
  }

  /** The nearest stop. */
  get stop() {
    return Math.round(this.position);
  }

  /** The stop that the slider is at, or on its way to. */
  get wanted() {
    return this.#stops[this.#goal];
  }

  /** An answer to some other click leaves the slider where it is. @param {Stop[]} stops @param {number} at */
  show(stops, at) {
    const isNew = stops !== this.#stops;
    this.#stops = stops;
    this.root.hidden = stops.length < 2;
    this.#slider.max = `${stops.length - 1}`;
    this.#drawCurve();
    if (isNew && (at !== this.#told || Math.max(this.position, this.#goal) > stops.length - 1)) {
      this.#halt();
      this.position = this.#goal = at;
    } else if (at !== this.#told) this.#travel(at, GLIDING);
    this.#told = at;
    this.#moveTo(this.position);
  }

  #drawCurve() {
    const [stops, { muted }] = [this.#stops, this.frame];
    const pitch = (this.#curve.clientWidth - 2 * INSET) / Math.max(1, stops.length - 1);
    const most = Math.max(1, ...stops.map((stop) => stop.id ?? 0));
    const floor = HEIGHT - 14;
    const y = (/** @type {number} */ at) => floor - (floor - 6) * (stops[at].id ?? 0) / most;
    this.#onCurve = (at) => [
      INSET + pitch * at,
      y(Math.floor(at)) + at % 1 * (y(Math.ceil(at)) - y(Math.floor(at))),
    ];
    const steps = stops.map(({ id }, at) =>
      id === null ? "" : `${stops[at - 1]?.id ? "L" : "M"} ${this.#onCurve(at)} h 0`
    );
    const look = { fill: muted, "text-anchor": "middle" };
    const ticks = stops.map(({ layer }, at) =>
      at % Math.ceil(26 / pitch) ? "" : text(`${layer}`, INSET + pitch * at, HEIGHT - 5, 10, look)
    );
    this.#cursor.replaceChildren(svg("line", { y2: HEIGHT - 12 }), svg("circle", { r: 4 }));
    this.#curve.replaceChildren(svg("path", { d: steps.join(" ") }), ...ticks, this.#cursor);
  }

  /** @param {number} position */
  #moveTo(position) {
    this.#slider.valueAsNumber = this.position = position;
    const [{ layer, id }, [x, y]] = [this.#stops[this.stop], this.#onCurve(position)];
    this.#slider.ariaValueText = `Layer ${layer}`;
    this.#reading.replaceChildren(
      html("b", {}, `Layer ${layer}`),
      id === null ? "No ID" : `ID ${id.toFixed(1)}`,
    );
    this.#cursor.setAttribute("transform", `translate(${x} 0)`);
    this.#cursor.lastElementChild?.setAttribute("cy", `${y}`);
    this.moved();
  }

  #halt() {
    cancelAnimationFrame(this.#motion);
    clearTimeout(this.#rest);
    this.#button.textContent = "Play";
  }

  /** @param {number} goal @param {number} span in ms */
  #travel(goal, span, then = () => {}) {
    this.#halt();
    const [from, start] = [this.position, performance.now()];
    const step = () => {
      const time = Math.min(1, (performance.now() - start) / span);
      this.#moveTo(time < 1 ? from + (goal - from) * time * time * (3 - 2 * time) : goal);
      if (time < 1) this.#motion = requestAnimationFrame(step);
      else then();
    };
    this.#goal = goal;
    this.#motion = requestAnimationFrame(step);
  }

  /** Come to rest on a layer, and only then let the rest of the page follow. @param {number} stop */
  #settle(stop, wait = 0) {
    this.#travel(stop, GLIDING / 2);
    this.#rest = setTimeout(() => stop !== this.#told && this.rested(this.#told = stop), wait);
  }

  #toggle() {
    if (this.#button.textContent === "Pause") return this.#settle(this.stop);
    const last = this.#stops.length - 1;
    const next = () => {
      if (this.position === last) return this.#settle(last);
      this.#travel(Math.floor(this.position) + 1, PLAYING, next);
      this.#button.textContent = "Pause";
    };
    if (this.stop === last) this.#moveTo(0);
    next();
  }
}
