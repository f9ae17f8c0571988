// A series' other maps, fetched while the reader looks at one, so that the slider waits for none.
// Streamlit calls this for `ahead.py`, and each answer leads to the next question.

import { assembled, stampOf, unpack } from "./packing.js";
import { found } from "./selection.js";

/**
 * @typedef {object} Component
 * @property {Uint8Array} data
 * @property {ShadowRoot} parentElement
 * @property {(name: string, value: number) => void} setTriggerValue
 */

/** It says "change" when another map is to be shown. */
export const changes = new EventTarget();
const announce = () => changes.dispatchEvent(new Event("change"));
/** @type {Map<number, {shown: any, parts: Map<number, object>}>} by layer */
const maps = new Map();
let [subject, wantedLayer] = ["", -1];

/** @param {number} layer  the one under the slider */
export function slideTo(layer) {
  if (layer === wantedLayer) return;
  wantedLayer = layer;
  if (maps.size) announce();
}

/**
 * The map to show in place of the page's own, until the page follows the slider.
 * @param {any} own @param {Map<number, object>} parts  the page's, by stamp
 */
export function instead(own, parts) {
  const other = maps.get(wantedLayer);
  if (!other?.shown || other.shown.subject === own.subject) return;
  const shown = assembled(other.shown, new Map([...parts, ...other.parts]));
  if (!shown) return;
  const data = { ...own, ...shown, sought: own.sought };
  const only = data.legend.find((/** @type {any} */ { name }) => name === own.only)?.name ?? null;
  return { ...data, only, lit: own.sought ? found(data, own.sought) : null };
}

function forget() {
  if (!maps.size) return;
  maps.clear();
  announce(); // one of them may be in sight
}

/** @param {Component} component */
export default function ({ data, parentElement, setTriggerValue }) {
  const { of, here, layers, layer, shown, ...packed } = unpack(data);
  if (of !== subject) forget();
  subject = of;
  if (layer !== null) {
    const parts = new Map(Object.values(packed).map((part) => [stampOf(part), unpack(part)]));
    maps.set(layer, { shown, parts });
    if (layer === wantedLayer && shown?.subject !== here) announce();
  }
  const away = (/** @type {number} */ layer) => Math.abs(layer - wantedLayer);
  const missing = /** @type {number[]} */ (layers).filter((each) => !maps.has(each));
  parentElement.host.setAttribute("data-missing", `${missing.length}`);
  if (missing.length) setTriggerValue("wanted", missing.sort((a, b) => away(a) - away(b))[0]);
  return forget;
}
