// Streamlit calls this for each element that mount.py makes, and again when its data changes.

import { around } from "./around.js";
import { chains } from "./chains.js";
import { Frame } from "./frame.js";
import { grammar } from "./grammar.js";
import { map } from "./map.js";
import { network } from "./network.js";

/**
 * @typedef {object} Component
 * @property {string} key
 * @property {Uint8Array} data
 * @property {ShadowRoot} parentElement
 * @property {(name: string, value: object) => void} setTriggerValue
 */

/** @type {Record<string, (frame: Frame) => (data: any) => void>} each returns its `draw` */
const VIEWS = { around, chains, grammar, map, network };
const ARRAYS = {
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  float32: Float32Array,
};

/** @type {Map<string, {stamp: number, content: any, frame?: Frame}>} by element */
const elements = new Map();

/** The inverse of `pack` in mount.py. @param {Uint8Array} bytes @param {number} length */
function unpack(bytes, length) {
  let at = 8 + length;
  const { plain, arrays } = JSON.parse(new TextDecoder().decode(bytes.subarray(8, at)));
  for (const [name, type, size] of arrays) {
    const Kind = ARRAYS[/** @type {keyof ARRAYS} */ (type)];
    plain[name] = new Kind(new Uint8Array(bytes.subarray(at, at += size)).buffer);
  }
  return plain;
}

/** A view and its parts arrive in any order. Draw each view whose parts are all here. */
function drawReady() {
  const parts = new Map([...elements.values()].map((each) => [each.stamp, each.content]));
  for (const { content, frame } of elements.values()) {
    const own = Object.entries(content.parts ?? {}).map((
      [name, stamp],
    ) => [name, parts.get(stamp)]);
    if (frame && own.every(([, part]) => part)) {
      frame.show({ ...content, ...Object.fromEntries(own) });
    }
  }
}

/** @param {Component} component */
export default function ({ key, data, parentElement, setTriggerValue }) {
  const numbers = new DataView(data.buffer, data.byteOffset);
  const stamp = numbers.getUint32(0, true);
  const before = elements.get(key);
  const content = before?.stamp === stamp
    ? before.content
    : unpack(data, numbers.getUint32(4, true));
  let frame = before?.frame;
  if (frame && before?.content.kind !== content.kind) frame = void frame.close();
  if (content.kind) {
    frame ??= new Frame(parentElement, VIEWS[content.kind]);
    frame.send = (message) => setTriggerValue("message", message);
  }
  elements.set(key, { stamp, content, frame });
  drawReady();
  return () => {
    elements.get(key)?.frame?.close();
    elements.delete(key);
  };
}
