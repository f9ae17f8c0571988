// Up to 300,000 dots, blended straight into pixels. The canvas's own circles are too slow for that.

import { channels } from "./dom.js";

/**
 * @typedef {object} Ink
 * @property {string} colour
 * @property {number} opacity
 * @property {number} grown  adds to the radius
 * @property {number} depth  from 0 to 3; a higher one lies on top
 */

const MOST_PIXELS = 1.6e6; // blended in a frame; where more dots are in sight, they are smaller
const EDGE = 32; // spare pixels all round, so that no dot needs clipping

export class Cloud {
  /** Each point's place on the screen. */
  left = new Float32Array();
  top = new Float32Array();
  /** The points in sight, from the bottom up. */
  seen = new Uint32Array();
  /** Radii of the last points, which stand for groups of the others. 0 hides one. @type {Float32Array} */
  sizes = new Float32Array();
  radius = 1;
  swell = 1;
  #image = new ImageData(1, 1);
  #order = new Uint32Array();

  /** Stack the points by their inks' depth. @param {Uint8Array} tones @param {Ink[]} inks */
  stack(tones, inks) {
    const order = this.#order = new Uint32Array(tones.length);
    for (let depth = 0, at = 0; depth < 4; depth++) {
      for (let i = 0; i < tones.length; i++) if (inks[tones[i]].depth === depth) order[at++] = i;
    }
  }

  /**
   * Put the points on the screen, `part` of the way between two sets of places.
   * @param {Uint16Array} from @param {Uint16Array} to @param {number} part
   * @param {number[]} corner where the place (0, 0) lands @param {number} step pixels for each unit
   * @param {number} width @param {number} height
   */
  project(from, to, part, [x0, y0], step, width, height) {
    const count = from.length / 2;
    if (count !== this.left.length) {
      [this.left, this.top] = [new Float32Array(count), new Float32Array(count)];
      this.seen = new Uint32Array(count);
    }
    const { left, top } = this, order = this.#order;
    const seen = new Uint32Array(this.seen.buffer);
    const a = (1 - part) * step, b = part * step;
    let found = 0;
    for (let at = 0; at < count; at++) {
      const i = order[at];
      const x = left[i] = x0 + a * from[2 * i] + b * to[2 * i];
      const y = top[i] = y0 - a * from[2 * i + 1] - b * to[2 * i + 1];
      if (x >= 0 && x < width && y >= 0 && y < height) seen[found++] = i;
    }
    this.seen = seen.subarray(0, found);
  }

  /** @param {number} point */
  radiusOf(point) {
    const group = point - this.left.length + this.sizes.length;
    return group < 0 ? this.radius : this.sizes[group] * this.swell;
  }

  /**
   * Paint each point in sight with `inks[tones[point]]`.
   * @param {HTMLCanvasElement} canvas @param {number} ratio its pixels for each of the page's
   * @param {string} paper @param {Uint8Array} tones @param {Ink[]} inks
   */
  paint(canvas, ratio, paper, tones, inks) {
    const stride = canvas.width + 2 * EDGE, rows = canvas.height + 2 * EDGE;
    if (this.#image.width !== stride || this.#image.height !== rows) {
      this.#image = new ImageData(stride, rows);
    }
    const pixels = new Int32Array(this.#image.data.buffer).fill(packed(paper));
    const { left, top, seen } = this;
    const radius = Math.min(ratio * this.radius, Math.sqrt(MOST_PIXELS / seen.length / Math.PI));
    const colours = Int32Array.from(inks, (ink) => packed(ink.colour));
    const dots = inks.map((ink) => disc(radius + ratio * ink.grown, ink.opacity, stride));
    const groups = left.length - this.sizes.length;
    for (let at = 0; at < seen.length; at++) {
      const i = seen[at], tone = tones[i];
      const dot = i < groups
        ? dots[tone]
        : disc(ratio * this.radiusOf(i), inks[tone].opacity, stride);
      const middle = (top[i] * ratio + EDGE | 0) * stride + (left[i] * ratio + EDGE | 0);
      stamp(pixels, middle, dot, colours[tone]);
    }
    canvas.getContext("2d", { alpha: false })?.putImageData(this.#image, -EDGE, -EDGE);
  }

  /**
   * The point under the pointer, or -1.
   * @param {number[]} place @param {(point: number) => boolean} isFaint these give way
   */
  nearest([x, y], isFaint) {
    let best = -1, least = 12;
    for (const i of this.seen) {
      const dx = this.left[i] - x, dy = this.top[i] - y;
      if (dx * dx + dy * dy > 900) continue;
      const radius = this.radiusOf(i);
      const gap = Math.hypot(dx, dy) - radius / 2 + 5 * +isFaint(i);
      if (radius && gap < least) [best, least] = [i, gap];
    }
    return best;
  }
}

/** A colour as one pixel. @param {string} colour */
function packed(colour) {
  return new Int32Array(Uint8Array.of(...channels(colour), 255).buffer)[0];
}

/** @type {Map<number, Int32Array>} */
const discs = new Map();

/**
 * A dot's pixels, as pairs of an offset and an opacity out of 256.
 * @param {number} wanted its radius @param {number} opacity @param {number} stride
 */
function disc(wanted, opacity, stride) {
  const eighths = Math.round(8 * Math.min(wanted, EDGE - 1)), full = Math.round(64 * opacity);
  const key = (stride * 256 + eighths) * 65 + full;
  const known = discs.get(key);
  if (known) return known;
  const pairs = [], radius = eighths / 8, reach = Math.ceil(radius);
  for (let y = -reach; y <= reach && radius; y++) {
    for (let x = -reach; x <= reach; x++) {
      const cover = Math.min(1, radius + 0.5 - Math.hypot(x, y));
      if (cover > 0.1) pairs.push(y * stride + x, Math.round(4 * full * cover));
    }
  }
  if (discs.size > 2000) discs.clear();
  const made = Int32Array.from(pairs);
  discs.set(key, made);
  return made;
}

/**
 * Red and blue share one multiplication, since each has a spare byte above it.
 * @param {Int32Array} pixels @param {number} middle @param {Int32Array} dot @param {number} colour
 */
function stamp(pixels, middle, dot, colour) {
  const outer = colour & 0xff00ff, green = colour & 0xff00;
  for (let k = 0; k < dot.length; k += 2) {
    const at = middle + dot[k], own = dot[k + 1], rest = 256 - own, below = pixels[at];
    pixels[at] = 0xff000000 |
      (Math.imul(outer, own) + Math.imul(below & 0xff00ff, rest) + 0x800080) >>> 8 & 0xff00ff |
      (green * own + (below & 0xff00) * rest + 0x8000) >>> 8 & 0xff00;
  }
}
