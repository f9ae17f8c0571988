// Streamlit calls this for each element that mount.py makes, and again when its data changes.

import { changes, instead } from "./ahead.js";
import { around } from "./around.js";
import { chains } from "./chains.js";
import { Frame } from "./frame.js";
import { grammar } from "./grammar.js";
import { map } from "./map.js";
import { network } from "./network.js";
import { assembled, stampOf, unpack } from "./packing.js";

/**
 * @typedef {object} Component
 * @property {string} key
 * @property {Uint8Array} data
 * @property {ShadowRoot} parentElement
 * @property {(name: string, value: object) => void} setTriggerValue
 */

/** @type {Record<string, (frame: Frame) => (data: any) => void>} each returns its `draw` */
const VIEWS = { around, chains, grammar, map, network };
/** @type {import("./frame.js").Page} */
const PAGE = {
  isLocal: false,
  readZoom: () => new URLSearchParams(location.search).get("zoom") ?? "",
  writeZoom(zoom) {
    const url = new URL(location.href);
    if (zoom) url.searchParams.set("zoom", zoom);
    else url.searchParams.delete("zoom");
    history.replaceState(history.state, "", url);
  },
};

/** @type {Map<string, {stamp: number, content: any, frame?: Frame}>} by element */
const elements = new Map();

/** A view and its parts arrive in any order. Draw each view whose parts are all here. */
function drawReady() {
  const parts = new Map([...elements.values()].map((each) => [each.stamp, each.content]));
  for (const { content, frame } of elements.values()) {
    const own = assembled(content, parts);
    if (!frame || !own) continue;
    const other = instead(content, parts);
    frame.root.inert = !!other; // the page would take a click for one on its own map
    frame.show(other ?? own);
  }
}

changes.addEventListener("change", drawReady);

/** @param {Component} component */
export default function ({ key, data, parentElement, setTriggerValue }) {
  const [stamp, before] = [stampOf(data), elements.get(key)];
  const content = before?.stamp === stamp ? before.content : unpack(data);
  let frame = before?.frame;
  if (frame && before?.content.kind !== content.kind) frame = void frame.close();
  if (content.kind) {
    frame ??= new Frame(parentElement, VIEWS[content.kind], PAGE);
    frame.send = (message) => setTriggerValue("message", message);
  }
  elements.set(key, { stamp, content, frame });
  drawReady();
  return () => {
    elements.get(key)?.frame?.close();
    elements.delete(key);
  };
}
