// Routes bands between boxes that stand in columns, so that no band runs under a box.

import { bend } from "./pills.js";

/** @typedef {{column: number, x: number, y: number, width: number, height: number}} Place  x, y: its middle */
/** @typedef {{from: Place, to: Place, thick: number}} Band */
/** @typedef {{low: number, high: number, first: number, last: number, cost: number}} Obstacle */

const CLEAR = 3;

/**
 * The height at which a band crosses some columns: near its ends, and clear of what is there.
 * @param {Band} band @param {number[]} crossed @param {Obstacle[]} obstacles @param {number} height
 */
function lane({ from, to, thick }, [first, last], obstacles, height) {
  const near = obstacles.filter((each) => each.first <= last && each.last >= first);
  let [best, lowest] = [0, Infinity];
  for (let y = thick / 2 + 1; y < height - thick / 2; y++) {
    let cost = Math.abs(y - from.y) + Math.abs(y - to.y) + 0.01 * Math.abs(y - to.y);
    for (const each of near) {
      const overlap = Math.min(each.high, y + thick / 2) - Math.max(each.low, y - thick / 2);
      cost += each.cost * Math.max(0, overlap) / thick;
    }
    if (cost < lowest) [best, lowest] = [y, cost];
  }
  return best;
}

/**
 * Where each band meets its box at one end, stacked in the order in which they head off.
 * @param {Band[]} bands @param {"from" | "to"} end @param {number[]} heading
 */
function ports(bands, end, heading) {
  const found = bands.map(() => 0);
  for (const [box, own] of Map.groupBy(bands.keys(), (at) => bands[at][end])) {
    const total = own.reduce((sum, at) => sum + bands[at].thick + 2, 0);
    const squeeze = Math.min(1, (box.height - 8) / total);
    let y = box.y - squeeze * total / 2;
    for (const at of own.sort((a, b) => heading[a] - heading[b])) {
      const room = squeeze * (bands[at].thick + 2);
      found[at] = (y += room) - room / 2;
    }
  }
  return found;
}

/**
 * For each band its path `d`, whether it leads `back`, and the point at which it `arrives`.
 * @param {Band[]} bands the most important first @param {Place[]} boxes
 * @param {number} gutter between two columns @param {number} height
 */
export function routed(bands, boxes, gutter, height) {
  /** @type {Obstacle[]} */
  const obstacles = boxes.map(({ column, y, height }) => {
    const reach = height / 2 + CLEAR;
    return { low: y - reach, high: y + reach, first: column, last: column, cost: 1e5 };
  });
  const lanes = bands.map((band) => {
    const [a, b] = [band.from.column, band.to.column];
    if (b === a + 1) return null;
    const [first, last] = b > a ? [a + 1, b - 1] : [b, a];
    const y = lane(band, [first, last], obstacles, height);
    const reach = band.thick / 2 + 2;
    obstacles.push({ low: y - reach, high: y + reach, first, last, cost: 160 });
    return y;
  });
  const leaves = ports(bands, "from", bands.map(({ to }, at) => lanes[at] ?? to.y));
  const enters = ports(bands, "to", bands.map(({ from }, at) => lanes[at] ?? from.y));
  return bands.map(({ from, to }, at) => {
    const [x0, y0] = [from.x + from.width / 2, leaves[at]];
    const [x1, y1] = [to.x - to.width / 2, enters[at]];
    const [y, back] = [lanes[at], to.column <= from.column];
    const turn = (/** @type {number} */ span) => Math.min(0.6 * gutter, 14 + 0.12 * Math.abs(span));
    let d = `M ${bend([x0, y0], [x1, y1])}`;
    if (y !== null && !back) {
      d = `M ${bend([x0, y0], [x0 + gutter, y])} L ${bend([x1 - gutter, y], [x1, y1])}`;
    } else if (y !== null) {
      const [out, home] = [x0 + turn(y - y0), x1 - 6 - turn(y - y1)];
      d = `M ${x0} ${y0} C ${out} ${y0} ${out} ${y} ${x0} ${y} L ${x1} ${y} ` +
        `C ${home} ${y} ${home} ${y1} ${x1 - 4} ${y1}`;
    }
    return { d, back, arrives: [x1, y1] };
  });
}
