// Zoom and pan by wheel, drag, pinch or keys. The URL follows, without a call to the server.

import { clamp, html } from "./dom.js";

const CLOSEST = 200;
const WHOLE = "1_0_0"; // zoom, x and y
const STILL = 4; // a press that moves fewer pixels is a click
/** @type {Record<string, number[]>} */
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

/** @type {Set<Camera>} Those of one `Page` share its address, and so move as one. */
const cameras = new Set();

export class Camera {
  x = 0;
  y = 0;
  zoom = 1;
  /** The middle of all that there is to see, from which x and y count; and half its size. */
  home = [0, 0];
  reach = [1, 1];
  /** Whether the last press moved the picture. */
  dragged = false;
  /** @type {(event: PointerEvent) => boolean} whether a press belongs to another tool */
  yields = () => false;
  /** @type {Map<number, number[]>} */
  #pointers = new Map();
  #travelled = 0;
  #subject = "";

  /** @param {import("./frame.js").Frame} frame @param {() => void} moved */
  constructor(frame, moved) {
    this.frame = frame;
    this.moved = moved;
    this.tools = html(
      "div",
      { class: "tools" },
      html("button", { "aria-label": "Zoom in", onclick: () => this.zoomBy(1.6) }, "+"),
      html("button", { "aria-label": "Zoom out", onclick: () => this.zoomBy(1 / 1.6) }, "−"),
      html("button", { onclick: () => this.look(0, 0, 1) }, "Fit"),
    );
    this.toolbar = html("div", { class: "toolbar" }, this.tools);
    frame.stage.before(this.toolbar);
    frame.stage.classList.add("movable");
    this.#listen();
    this.#readUrl();
    // Streamlit rewrites the URL after each rerun, and says nothing of it.
    const page = location.pathname;
    const timer = setInterval(() => location.pathname === page && this.#writeUrl(), 300);
    cameras.add(this);
    frame.closed.addEventListener("abort", () => (clearInterval(timer), cameras.delete(this)));
  }

  /** Pixels for each unit of the plane. */
  get scale() {
    const { width, height } = this.frame;
    return this.zoom * Math.min((width - 48) / this.reach[0], (height - 40) / this.reach[1]) / 2;
  }

  /** @param {number} x @param {number} y */
  toScreen(x, y) {
    const { scale, frame, home } = this;
    const [right, up] = [x - home[0] - this.x, y - home[1] - this.y];
    return [frame.width / 2 + right * scale, frame.height / 2 - up * scale];
  }

  /** @param {number} left @param {number} top */
  toPlane(left, top) {
    const [x, y] = this.toScreen(0, 0);
    return [(left - x) / this.scale, (y - top) / this.scale];
  }

  /** Where in the picture an event lies. @param {MouseEvent} event */
  place(event) {
    const box = this.frame.picture.getBoundingClientRect();
    return [event.clientX - box.x, event.clientY - box.y];
  }

  /** Another subject starts from the whole picture. @param {string} subject @param {number[]} reach */
  frameOn(subject, reach, home = [0, 0]) {
    if (this.#subject && this.#subject !== subject) [this.x, this.y, this.zoom] = [0, 0, 1];
    [this.#subject, this.reach, this.home] = [subject, reach, home];
  }

  /** @param {number} x @param {number} y @param {number} zoom */
  look(x, y, zoom) {
    const place = [x, y].map((at, axis) => clamp(at, -2 * this.reach[axis], 2 * this.reach[axis]));
    for (const each of cameras) {
      if (each.frame.page !== this.frame.page) continue;
      [each.x, each.y, each.zoom] = [place[0], place[1], clamp(zoom, 0.5, CLOSEST)];
      each.frame.tip();
      if (each.frame.data) each.moved();
    }
  }

  /** The place under `about` stays where it is. @param {number} factor */
  zoomBy(factor, about = [this.frame.width / 2, this.frame.height / 2]) {
    const [x, y] = this.toPlane(about[0], about[1]).map((value, axis) => value - this.home[axis]);
    const zoom = clamp(this.zoom * factor, 0.5, CLOSEST);
    const shrink = this.zoom / zoom;
    this.look(x + (this.x - x) * shrink, y + (this.y - y) * shrink, zoom);
  }

  /** @param {number} right @param {number} down in pixels */
  pan(right, down) {
    this.look(this.x - right / this.scale, this.y + down / this.scale, this.zoom);
  }

  /** @param {PointerEvent} event */
  #drag(event) {
    const before = this.#pointers.get(event.pointerId);
    if (!before) return;
    const now = this.place(event);
    this.#pointers.set(event.pointerId, now);
    this.#travelled += Math.hypot(now[0] - before[0], now[1] - before[1]);
    this.dragged = this.#travelled > STILL;
    if (!this.dragged) return;
    const other = [...this.#pointers.values()].find((place) => place !== now);
    if (!other) return this.pan(now[0] - before[0], now[1] - before[1]);
    const apart = (/** @type {number[]} */ [x, y]) => Math.hypot(x - other[0], y - other[1]) || 1;
    this.zoomBy(apart(now) / apart(before), other);
  }

  #listen() {
    const { picture, page, closed: signal } = this.frame;
    picture.setAttribute("tabindex", "0");
    picture.addEventListener("wheel", (event) => {
      if (page.isLocal && !event.ctrlKey && !picture.matches(":focus")) return;
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
      this.zoomBy(Math.exp(-pixels * (event.ctrlKey ? 0.01 : 0.002)), this.place(event));
    }, { passive: false });
    picture.addEventListener("pointerdown", (event) => {
      [this.#travelled, this.dragged] = [0, false];
      if (event.button || this.yields(event)) return;
      this.#pointers.set(event.pointerId, this.place(event));
    });
    picture.addEventListener("click", (event) => this.dragged && event.stopPropagation(), true);
    picture.addEventListener("keydown", (event) => {
      const arrow = ARROWS[event.key];
      if (arrow) this.pan(60 * arrow[0], 60 * arrow[1]);
      else if ("+=-".includes(event.key)) this.zoomBy(event.key === "-" ? 1 / 1.6 : 1.6);
      else return;
      event.preventDefault();
    });
    const lift = (/** @type {PointerEvent} */ event) => this.#pointers.delete(event.pointerId);
    addEventListener("pointermove", (event) => this.#drag(event), { signal });
    addEventListener("pointerup", lift, { signal });
    addEventListener("pointercancel", lift, { signal });
    addEventListener("popstate", () => (this.#readUrl(), this.moved()), { signal });
  }

  #readUrl() {
    const given = this.frame.page.readZoom().split("_").map(Number);
    const [zoom, x, y] = given.length === 3 && given.every(Number.isFinite) ? given : [1, 0, 0];
    [this.zoom, this.x, this.y] = [clamp(zoom, 0.5, CLOSEST), x, y];
  }

  #writeUrl() {
    const { page } = this.frame;
    const now = [this.zoom, this.x, this.y].map((value) => +value.toFixed(4)).join("_");
    if (now !== (page.readZoom() || WHOLE)) page.writeZoom(now === WHOLE ? "" : now);
  }
}
