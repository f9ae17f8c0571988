// Elements and text. A string child is always a text node, so users' text stays text.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, any>} Attributes  `onclick` and the like take a function */

// The page's own font would be missing from a saved picture.
export const FONT = "Helvetica, Arial, sans-serif";

/**
 * @template {Element} E
 * @param {E} element @param {Attributes} attributes @param {Child[]} children
 */
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value !== undefined) element.setAttribute(name, value);
  }
  for (const child of children) if (child) element.append(child);
  // A text runs in its own direction. In a drawing that would move its anchor, so `text` sees to it.
  const hasText = children.some((child) => typeof child === "string");
  if (hasText && element instanceof HTMLElement) element.dir ||= "auto";
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag @param {Attributes} attributes @param {Child[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

/** @param {string} tag @param {Attributes} attributes @param {Child[]} children */
export function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * Text, centred on y.
 * @param {string} words @param {number} x @param {number} y @param {number} size
 * @param {Attributes} look
 */
export function text(words, x, y, size, look = {}) {
  return svg("text", { x, y: y + 0.35 * size, "font-size": size, ...look }, isolated(words));
}

export const LEFTWARDS = /[\p{sc=Arab}\p{sc=Hebr}\p{sc=Syrc}\p{sc=Thaa}\p{sc=Nkoo}\p{sc=Adlm}]/u;

/** @param {string} words */
const isolated = (words) => LEFTWARDS.test(words) ? `\u2068${words}\u2069` : words;

/** Characters as a reader sees them, or words. @param {string} words @param {"grapheme" | "word"} granularity */
export function segments(words, granularity) {
  return Array.from(SEGMENTERS[granularity].segment(words), (each) => each.segment);
}

const SEGMENTERS = {
  grapheme: new Intl.Segmenter(),
  word: new Intl.Segmenter(undefined, { granularity: "word" }),
};

const ruler = /** @type {CanvasRenderingContext2D} */ (html("canvas").getContext("2d"));
/** @type {Map<string, number>} at a size of 100 */
const widths = new Map();

/** @param {string} words @param {number} size */
export function widthOf(words, size, bold = false) {
  const key = `${+bold}${words}`;
  if (!widths.has(key)) {
    ruler.font = `${bold ? "bold " : ""}100px ${FONT}`;
    widths.set(key, ruler.measureText(words).width);
  }
  return (widths.get(key) ?? 0) * size / 100;
}

/**
 * Lines no wider than `width`, with nothing left out.
 * @param {string} words @param {number} width @param {number} size
 */
export function wrapped(words, width, size, bold = false) {
  const lines = [""];
  const fits = (/** @type {string} */ line) => widthOf(line.trimEnd(), size, bold) <= width;
  for (const word of words.split(/(?<= )/)) {
    for (const part of fits(word) ? [word] : segments(word, "grapheme")) {
      if (fits(lines.at(-1) + part)) lines[lines.length - 1] += part;
      else lines.push(part);
    }
  }
  return lines.map((line) => line.trimEnd());
}

/** One line, ended with dots if need be. @param {string} words @param {number} width @param {number} size */
export function shortened(words, width, size, bold = false) {
  if (widthOf(words, size, bold) <= width) return words;
  return `${wrapped(words, width - size, size, bold)[0]}…`;
}

/** Red, green and blue of any CSS colour. @param {string} colour */
export function channels(colour) {
  ruler.fillStyle = colour;
  return [1, 3, 5].map((at) => parseInt(`${ruler.fillStyle}`.slice(at, at + 2), 16));
}

/** An opaque colour with `share` of the first. @param {string} a @param {string} b @param {number} share */
export function mixed(a, b, share) {
  const [first, second] = [channels(a), channels(b)];
  return `rgb(${first.map((value, at) => Math.round(share * value + (1 - share) * second[at]))})`;
}

/** @param {number} value @param {number} low @param {number} high */
export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

/** @param {number} value */
export const counted = (value) => value.toLocaleString("en");
