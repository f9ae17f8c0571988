// What a search, a lasso or a click picks out of a map. None of it waits for a server.

import { entries, plain } from "./texts.js";

/** @typedef {import("./map.js").MapData} MapData */
/** @typedef {(point: number) => boolean} Test */

/** @param {Uint8Array} bits @param {number} point */
export const isLit = (bits, point) => (bits[point >> 3] >> (point & 7) & 1) > 0;

/**
 * A bit for each point that passes, and for the state that holds it.
 * @param {MapData} data @param {Test} test
 */
export function lighting({ paint: { codes }, plane: { owner } }, test) {
  const bits = new Uint8Array(Math.ceil(codes.length / 8));
  for (let point = 0; point < codes.length; point++) {
    if (!test(point)) continue;
    for (const each of [point, owner?.[point] ?? point]) bits[each >> 3] |= 1 << (each & 7);
  }
  return bits;
}

/**
 * Whether a token lies where its sentence has the words that are sought.
 * @param {import("./texts.js").Texts} texts @param {string} sought @param {boolean} isWhole
 * @returns {Test}
 */
function spelling({ text, textEnds, line, start, end }, sought, isWhole) {
  if (!line || !start || !end) return () => false;
  const words = sought.normalize().replace(/[$()*+./?[\\\]^{|}]/g, "\\$&")
    .replace(/['\u2019]/g, "['\u2019]").replace(/\s+/g, "\\s+");
  const letter = "[\\p{L}\\p{M}\\p{N}]";
  const pattern = new RegExp(isWhole ? `(?<!${letter})${words}(?!${letter})` : words, "giu");
  const spans = entries(text, textEnds).map((each) =>
    Array.from(
      each.matchAll(pattern),
      ({ index, 0: own }) => [index, index + own.length].map((at) => [...each.slice(0, at)].length),
    )
  );
  return (point) => spans[line[point]]?.some(([a, b]) => a < end[point] && b > start[point]);
}

/** What a search lights: the first of these readings that finds anything. @param {MapData} data @param {string} sought */
export function found(data, sought) {
  const { texts, plane: { owner }, paint: { codes }, names: { head, headEnds } } = data;
  const [wanted, first] = [plain(sought), codes.length - headEnds.length];
  /** @param {boolean[]} fits for each state or item @returns {Test} */
  const among = (fits) => (point) => fits[(owner?.[point] ?? point) - first];
  const holds = (/** @type {string} */ words) => plain(words).includes(wanted);
  const heads = entries(head, headEnds);
  /** @type {(() => Test)[]} */
  const readings = [
    () => among(Array.from(data.plane.states ?? [], (state) => `${state}` === sought)),
    () => spelling(texts, sought, true),
    () => {
      const bodies = texts.line ? [] : entries(texts.text, texts.textEnds);
      const named = (/** @type {string} */ lines) => owner ? lines.split("\n")[0] : lines;
      return among(heads.map((lines, at) => holds(named(lines)) || holds(bodies[at] ?? "")));
    },
    () => spelling(texts, sought, false),
  ];
  let bits = new Uint8Array();
  readings.some((reading) => (bits = lighting(data, reading())).some(Boolean));
  return bits;
}

/** @param {import("./map.js").Plane} plane @param {number} stop @param {number} point */
export function placeIn({ places, corner, unit, stops }, stop, point) {
  const at = stop * places.length / stops.length + 2 * point;
  return [corner[0] + unit * places[at], corner[1] + unit * places[at + 1]];
}

/**
 * What a lasso catches of the classes in sight, by the even-odd rule.
 * @param {MapData} data @param {number} stop @param {number[][]} corners
 */
export function caught(data, stop, corners) {
  const { plane, paint: { codes }, legend, only } = data;
  const alone = legend.findIndex((swatch) => swatch.name === only);
  const heights = corners.map(([, y]) => y);
  const [low, high] = [Math.min(...heights), Math.max(...heights)];
  const tokens = codes.length - plane.sizes.length;
  return lighting(data, (point) => {
    if (point >= tokens && !plane.isSample) return false;
    const own = plane.isSample ? plane.owner?.[point] ?? point : point;
    const [x, y] = placeIn(plane, stop, own);
    if (y < low || y > high || alone >= 0 && codes[own] !== alone) return false;
    let isOdd = false, before = corners[corners.length - 1];
    for (const now of corners) {
      const along = (y - before[1]) / (now[1] - before[1]);
      if (before[1] > y !== now[1] > y && x < before[0] + along * (now[0] - before[0])) {
        isOdd = !isOdd;
      }
      before = now;
    }
    return isOdd;
  });
}

/** Those of an item's neighbours that are on the map, nearest first. @param {MapData} data @param {number} stop @param {number} point */
export function neighbours({ near, paint: { codes } }, stop, point) {
  if (!near) return [];
  const at = (stop * codes.length + point) * near.k;
  return [...near.points.subarray(at, at + near.k)].filter((each) => each < codes.length);
}

/** The choices that follow a point, or none, through the stops. @param {MapData} data @param {number | null} chosen */
export function followed(data, chosen) {
  if (chosen === null) return { chosen, tracks: [], spokes: [] };
  const { plane } = data;
  const lists = plane.stops.map((_, stop) => neighbours(data, stop, chosen));
  const points = [...new Set([chosen, ...lists.flat()])];
  return {
    chosen,
    tracks: points.map((point) => plane.stops.map((_, stop) => placeIn(plane, stop, point))),
    spokes: lists.map((own) => own.map((point) => points.indexOf(point))),
  };
}
