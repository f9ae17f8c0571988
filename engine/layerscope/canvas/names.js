// Names on a map. Each is drawn only if it covers none before it, so more appear as one zooms in.

import { clamp, shortened, svg, text, widthOf } from "./dom.js";

/** @typedef {{x: number, y: number, width: number, height: number, point: number, words?: string}} Box */

const PICTURE = 52;
const CELL = 3; // pixels, of the grid that knows where the dots are
const ECHO = 90; // the least distance between two names that are the same
const SHORE = [0, 15, 30, 45, 60, 75, 90]; // pixels from its middle, at which an island's name may lie
const WAYS = [[0, -1], [0, 1], [1, 0], [-1, 0], [0.7, -0.7], [-0.7, -0.7], [0.7, 0.7], [-0.7, 0.7]];

export class Names {
  layer = svg("g", { class: "names", "text-anchor": "middle", "stroke-linejoin": "round" });
  /** @type {Box[]} */
  #boxes = [];
  /** @type {Map<string, Element>} those of the last frame move, which is quicker than new ones */
  #before = new Map();
  /** @type {Map<string, Element>} */
  #now = new Map();
  #dotted = new Uint8Array();

  /** @param {import("./frame.js").Frame} frame */
  constructor(frame) {
    this.frame = frame;
  }

  get count() {
    return this.#now.size;
  }

  /**
   * @param {number[][]} kept x, y, width and height of what no name may cover
   * @param {number[][]} dots the places that no caption may cover
   */
  begin(kept, dots) {
    this.#dotted = new Uint8Array(this.#cell(this.frame.width, this.frame.height) + 1);
    for (const [x, y] of dots) this.#dotted[this.#cell(x, y)] = 1;
    [this.#before, this.#now] = [this.#now, new Map()];
    this.#boxes = kept.map(([x, y, width, height]) => ({ x, y, width, height, point: -1 }));
    this.layer.setAttribute("stroke", this.frame.paper);
  }

  end() {
    for (const [key, element] of this.#before) if (!this.#now.has(key)) element.remove();
  }

  /**
   * The name of a state or a class.
   * @param {number} point @param {string} words @param {number} x @param {number} y
   * @param {number} size @param {string} fill @param {number} air around it
   */
  title(point, words, x, y, size, fill, air) {
    if (!this.#isWanted(words, x, y, size, air)) return;
    const short = shortened(words.slice(0, 120), this.frame.width - 8, size, true);
    const box = { x, y, width: widthOf(short, size, true), height: 1.2 * size, point, words };
    this.#write(short, box, size, { fill, "font-weight": 700 }, air);
  }

  /**
   * The name of a class or a group: at the nearest place that is clear of dots, else among them.
   * @param {number} point @param {string} words @param {number} x @param {number} y
   * @param {number} size @param {number} air around it
   */
  island(point, words, x, y, size, air) {
    const [width, height] = [widthOf(words.slice(0, 120), size, true), 1.2 * size];
    const clear = SHORE.flatMap((far) => WAYS.map(([right, down]) => [far * right, far * down]))
      .map(([right, down]) => ({ x: x + right, y: y + down, width, height, point }))
      .find((box) => this.#isClear(box, 3) && this.#isFree(box.x, box.y, width, height, air));
    this.title(point, words, clear?.x ?? x, clear?.y ?? y, size, this.frame.ink, air);
  }

  /**
   * A dot's own words, on a side of it where they cover no dot.
   * @param {number} point @param {string} words @param {number} x @param {number} y
   * @param {number} gap to keep from any dot's middle
   */
  caption(point, words, x, y, gap) {
    if (!this.#isWanted(words, x, y, 0, 0)) return;
    const short = shortened(words.slice(0, 120), 190, 12);
    const [width, height] = [widthOf(short, 12), 14];
    const [across, up] = [width / 2 + gap + CELL, height / 2 + gap + CELL];
    const box = [[0, -up], [0, up], [across, 0], [-across, 0]]
      .map(([right, down]) => ({ x: x + right, y: y + down, width, height, point, words }))
      .find((box) => this.#isClear(box, gap - 2) && this.#isFree(box.x, box.y, width, height, 5));
    if (box) this.#write(short, box, 12, { fill: this.frame.muted }, 5);
  }

  /** @param {string} words @param {number} x @param {number} y @param {number} size @param {number} air */
  #isWanted(words, x, y, size, air) {
    const echoes = (/** @type {Box} */ box) =>
      box.words === words && Math.hypot(box.x - x, box.y - y) < ECHO;
    return words && this.#isFree(x, y, size, size, air) && !this.#boxes.some(echoes);
  }

  /**
   * @param {string} words @param {Box} box @param {number} size
   * @param {import("./dom.js").Attributes} look @param {number} air
   */
  #write(words, box, size, look, air) {
    const halo = { "stroke-width": 3.5, "stroke-opacity": 0.85, "paint-order": "stroke" };
    const key = `${box.point} ${size} ${look.fill} ${words}`;
    this.#add(key, box, air, () => text(words, 0, 0, size, { ...look, ...halo }));
  }

  /** @param {number} x @param {number} y */
  #cell(x, y) {
    return Math.floor(y / CELL) * Math.ceil(this.frame.width / CELL + 1) + Math.floor(x / CELL);
  }

  /** Whether a box and its margin lie in the picture and hold no dot. @param {Box} box @param {number} margin */
  #isClear({ x, y, width, height }, margin) {
    const [left, right] = [x - width / 2 - margin, x + width / 2 + margin];
    const [top, bottom] = [y - height / 2 - margin, y + height / 2 + margin];
    if (left < 0 || top < 0 || right > this.frame.width || bottom > this.frame.height) return false;
    for (let row = top - top % CELL; row <= bottom; row += CELL) {
      const cells = this.#dotted.subarray(this.#cell(left, row), this.#cell(right, row) + 1);
      if (cells.includes(1)) return false;
    }
    return true;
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
