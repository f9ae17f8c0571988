// How each point of a map looks. A tone is a class of the legend, faint, plain or lit; or chosen.

import { mixed } from "./dom.js";
import { isLit } from "./selection.js";

/** @typedef {import("./map.js").MapData} MapData */

/** All classes faint, then all plain, then all lit, then the chosen. @param {MapData} data */
export function toned({ plane: { owner }, paint: { codes }, legend, only, lit, chosen }) {
  const classes = legend.length;
  const alone = legend.findIndex((swatch) => swatch.name === only);
  const tones = new Uint8Array(codes.length);
  let bright = 0;
  for (let i = 0; i < tones.length; i++) {
    const isOn = (alone < 0 || codes[i] === alone) && (!lit || isLit(lit, i));
    const level = !isOn ? 0 : lit ? 2 : 1;
    tones[i] = isOn && owner?.[i] === chosen ? 3 * classes : level * classes + codes[i];
    bright += +isOn;
  }
  return { tones, bright, isFaint: (/** @type {number} */ point) => tones[point] < classes };
}

/**
 * An ink for each tone.
 * @param {import("./frame.js").Frame} frame @param {number} opacity of a plain dot
 * @param {number} grown what a lit dot adds to its radius
 * @returns {import("./cloud.js").Ink[]}
 */
export function inks({ data, ink, paper }, opacity, grown) {
  /** @type {MapData} */
  const { legend, marked, lit } = data;
  const faint = { colour: mixed(ink, paper, 0.14), opacity, grown: 0, depth: 0 };
  const strong = { opacity: Math.max(0.7, opacity), grown: lit ? grown : 0, depth: 3 };
  return [
    ...legend.map(() => faint),
    ...legend.map(({ colour, strength }) => (
      { colour: mixed(colour, paper, strength), opacity, grown: 0, depth: strength < 1 ? 1 : 2 }
    )),
    ...legend.map(({ colour }) => ({ ...strong, colour })),
    { ...strong, colour: marked },
  ];
}
