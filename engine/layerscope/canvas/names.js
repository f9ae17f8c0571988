// Names on a map. Each is drawn only if it covers none before it, so more appear as one zooms in.

import { clamp, shortened, svg, text, widthOf } from "./dom.js";

/** @typedef {{x: number, y: number, width: number, height: number, point: number, words?: string}} Box */

const PICTURE = 52;
const ECHO = 90; // the least distance between two names that are the same

export class Names {
  layer = svg("g", { class: "names", "text-anchor": "middle", "stroke-linejoin": "round" });
  /** @type {Box[]} */
  #boxes = [];
  /** @type {Map<string, Element>} those of the last frame move, which is quicker than new ones */
  #before = new Map();
  /** @type {Map<string, Element>} */
  #now = new Map();

  /** @param {import("./frame.js").Frame} frame */
  constructor(frame) {
    this.frame = frame;
  }

  get count() {
    return this.#now.size;
  }

  /** @param {number[][]} kept x, y, width and height of what no name may cover */
  begin(kept) {
    [this.#before, this.#now] = [this.#now, new Map()];
    this.#boxes = kept.map(([x, y, width, height]) => ({ x, y, width, height, point: -1 }));
    this.layer.setAttribute("stroke", this.frame.paper);
  }

  end() {
    for (const [key, element] of this.#before) if (!this.#now.has(key)) element.remove();
  }

  /**
   * @param {number} point @param {string} words @param {number} x @param {number} y
   * @param {number} size @param {boolean} isBold @param {string} fill @param {number} air around it
   */
  write(point, words, x, y, size, isBold, fill, air) {
    if (!words || !this.#isFree(x, y, size, size, air)) return;
    const echoes = (/** @type {Box} */ box) =>
      box.words === words && Math.hypot(box.x - x, box.y - y) < ECHO;
    if (this.#boxes.some(echoes)) return;
    const short = shortened(words.slice(0, 120), isBold ? this.frame.width - 8 : 190, size, isBold);
    const look = { fill, "font-weight": isBold ? 700 : 400, "paint-order": "stroke" };
    const halo = { "stroke-width": 3.5, "stroke-opacity": 0.85 };
    const box = { x, y, width: widthOf(short, size, isBold), height: 1.2 * size, point, words };
    const key = `${point} ${size} ${fill} ${short}`;
    this.#add(key, box, air, () => text(short, 0, 0, size, { ...look, ...halo }));
  }

  /** @param {number} point @param {() => string} address @param {number} x @param {number} y */
  picture(point, address, x, y) {
    const side = { width: PICTURE, height: PICTURE };
    const look = { ...side, x: -PICTURE / 2, y: -PICTURE / 2 };
    const key = `${point} of ${this.frame.data.subject}`;
    this.#add(key, { ...side, x, y, point }, 14, () => svg("image", { ...look, href: address() }));
  }

  /** The point whose name lies here, or -1. @param {number[]} place */
  at([x, y]) {
    return this.#boxes.find((box) =>
      Math.abs(box.x - x) < box.width / 2 && Math.abs(box.y - y) < box.height / 2
    )?.point ?? -1;
  }

  /** @param {number} x @param {number} y @param {number} width @param {number} height @param {number} air */
  #isFree(x, y, width, height, air) {
    const isInSight = x > 0 && x < this.frame.width && y > -20 && y < this.frame.height;
    return isInSight &&
      this.#boxes.every((box) =>
        Math.abs(box.x - x) > (box.width + width) / 2 + air ||
        Math.abs(box.y - y) > (box.height + height) / 2 + 0.6 * air
      );
  }

  /**
   * @param {string} key @param {Box} box
   * @param {number} air @param {() => Element} make
   */
  #add(key, box, air, make) {
    if (!this.#isFree(box.x, box.y, 0, 0, 0)) return;
    box.x = clamp(box.x, box.width / 2 + 2, this.frame.width - box.width / 2 - 2);
    box.y = clamp(box.y, box.height / 2 + 2, this.frame.height - box.height / 2 - 2);
    if (!this.#isFree(box.x, box.y, box.width, box.height, air)) return;
    const element = this.#before.get(key) ?? this.layer.appendChild(make());
    element.setAttribute("transform", `translate(${Math.round(box.x)} ${Math.round(box.y)})`);
    this.#boxes.push(box);
    this.#now.set(key, element);
  }
}
