// The communities as cards on both sides, and between them the hubs that join them all.

import { clamp, counted, mixed, shortened, svg, text, widthOf } from "./dom.js";
import { bend, heading, measured, pill } from "./pills.js";

/** @typedef {import("./frame.js").Frame} Frame */
/**
 * @typedef {object} Group
 * @property {number} community
 * @property {string} name
 * @property {string} facts
 * @property {string} colour
 * @property {string[]} words  of its commonest states
 */
/** @typedef {{hub: number, community: number, count: number}} Link */
/** @typedef {{groups: Group[], hubs: import("./pills.js").State[], links: Link[]}} Groups */

const TOP = 28;
const GAP = 12;

/**
 * @param {Frame} frame @param {Group} group
 * @param {{x: number, y: number, width: number, height: number}} box
 */
function card(frame, { community, name, facts, colour, words }, box) {
  const [left, room] = [box.x + 14, box.width - 28];
  const cloud = [];
  let [x, y] = [0, box.y + 64];
  for (const word of words) {
    const width = widthOf(word, 13);
    if (x + width > room) [x, y] = [0, y + 19];
    if (y > box.y + box.height - 14) break;
    cloud.push(text(shortened(word, room, 13), left + x, y, 13));
    x += width + 11;
  }
  const tip = [`Community ${community}: ${name}`, facts, "Click to open it."];
  return svg(
    "g",
    { class: "card", ...frame.button(tip, { community }) },
    svg("rect", { ...box, rx: 10, fill: mixed(colour, frame.paper, 0.12), stroke: colour }),
    text(shortened(name, room, 16, true), left, box.y + 21, 16, { "font-weight": 700 }),
    text(facts, left, box.y + 41, 12, { fill: frame.muted }),
    ...cloud,
  );
}

/** @param {Frame} frame */
export function groups(frame) {
  return (/** @type {Groups} */ { groups, hubs, links }) => {
    const width = clamp(0.29 * frame.width, 150, 340);
    const middle = frame.width / 2;
    const boxes = hubs.map((hub) => ({ ...measured(hub.name, 12, 170), width: 170 }));
    const stacked = boxes.reduce((sum, box) => sum + box.height + 8, 0);
    const tall = Math.max(470, stacked, Math.ceil(groups.length / 2) * 120);
    const slack = (tall - stacked) / Math.max(1, hubs.length);
    let filled = TOP;
    const heights = boxes.map((box) =>
      (filled += box.height + 8 + slack) - (box.height + 8 + slack) / 2
    );
    const scale = 13 / Math.max(...links.map((link) => link.count));

    const drawn = groups.map((group, at) => {
      const side = at % 2;
      const pitch = (tall + GAP) / Math.ceil((groups.length - side) / 2);
      const x = side ? frame.width - width - 1 : 1;
      const box = { x, y: TOP + pitch * (at >> 1), width, height: pitch - GAP };
      const own = hubs.map((hub) =>
        links.find((link) => link.hub === hub.state && link.community === group.community)?.count ??
          0
      );
      let joint = box.y + (box.height - scale * own.reduce((a, b) => a + b, 0)) / 2;
      const ribbons = own.map((count, place) => {
        const from = [side ? x : x + width, (joint += scale * count) - scale * count / 2];
        const to = [middle + (side - 0.5) * boxes[place].width, heights[place]];
        const tip = [`${hubs[place].name} and ${group.name}`, `${counted(count)} transitions`];
        return svg("path", {
          class: "ribbon",
          d: `M ${bend(from, to)}`,
          fill: "none",
          stroke: group.colour,
          "stroke-width": scale * count,
          opacity: 0.38,
          onpointermove: (/** @type {MouseEvent} */ event) => frame.tip(tip, event),
          onpointerleave: () => frame.tip(),
        });
      });
      return svg("g", { class: "row" }, ...ribbons, card(frame, group, box));
    });
    frame.resize(TOP + tall + 2);
    frame.picture.replaceChildren(
      heading(frame, "communities", width / 2, 10),
      heading(frame, hubs.length ? "hubs" : "", middle, 10),
      ...drawn,
      ...hubs.map((hub, at) =>
        pill(frame, hub, boxes[at], middle, heights[at], { centre: hub.state })
      ),
    );
  };
}
