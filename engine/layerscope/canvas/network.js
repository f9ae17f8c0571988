// Named states joined by arrows: the backbone, or the commonest states.

import { Camera } from "./camera.js";
import { svg } from "./dom.js";
import { arrange } from "./forces.js";
import { measured, pill } from "./pills.js";

/** @typedef {import("./forces.js").Body & import("./pills.js").Box} Body */
/**
 * @typedef {object} Network
 * @property {(import("./pills.js").State & {x: number, y: number})[]} nodes
 * @property {{edge: string, ends: number[], count: number, tip: string[]}[]} edges
 * @property {number | null} state
 * @property {string | null} edge
 * @property {string} marked
 */

const HEIGHT = 600;

/** Where the line from a box's middle to a point leaves it. @param {Body} box @param {number[]} to */
function rim(box, [x, y]) {
  const [dx, dy] = [x - box.x, y - box.y];
  const share = Math.min((box.width / 2 + 2) / Math.abs(dx), (box.height / 2 + 2) / Math.abs(dy));
  return [box.x + share * dx, box.y + share * dy];
}

/** A line that bows, so that the two directions part, and its head. @param {Body[]} ends @param {number} width */
function arrow([a, b], width) {
  const via = [(a.x + b.x) / 2 + 0.1 * (b.y - a.y), (a.y + b.y) / 2 - 0.1 * (b.x - a.x)];
  const [start, [x, y]] = [rim(a, via), rim(b, via)];
  const size = (4.5 + 1.1 * width) / Math.hypot(b.x - via[0], b.y - via[1]);
  const [dx, dy] = [size * (b.x - via[0]), size * (b.y - via[1])];
  const wing = (/** @type {number} */ side) => [x - dx + side * dy, y - dy - side * dx];
  return [`M ${start} Q ${via} ${wing(0)}`, `M ${[x, y]} L ${wing(0.55)} L ${wing(-0.55)} Z`];
}

/** Boxes about the origin, and how far they reach. @param {Network} data @param {number} aspect */
function laidOut({ nodes, edges }, aspect) {
  const most = Math.max(...nodes.map((node) => node.count));
  const spread = 30 * Math.sqrt(nodes.length);
  const bodies = nodes.map((node, at) => ({
    ...measured(node.label, 12 + 4 * Math.sqrt(node.count / most)),
    x: spread * node.x + Math.cos(at),
    y: spread * node.y + Math.sin(at),
  }));
  arrange(bodies, edges.map(({ ends }) => ends.map((end) => bodies[end])), aspect);
  const reach = /** @type {const} */ ([["x", "width"], ["y", "height"]]).map(([axis, side]) => {
    const low = Math.min(...bodies.map((body) => body[axis] - body[side] / 2));
    const high = Math.max(...bodies.map((body) => body[axis] + body[side] / 2));
    for (const body of bodies) body[axis] -= (low + high) / 2;
    return Math.max(200, (high - low) / 2);
  });
  return { bodies, reach };
}

/** @param {import("./frame.js").Frame} frame */
export function network(frame) {
  const plane = svg("g");
  const camera = new Camera(frame, () => {
    plane.setAttribute("transform", `translate(${camera.toScreen(0, 0)}) scale(${camera.scale})`);
  });
  frame.picture.append(plane);
  frame.resize(HEIGHT);
  let [drawn, layout] = ["", { bodies: /** @type {Body[]} */ ([]), reach: [1, 1] }];

  return (/** @type {Network} */ data) => {
    const subject = JSON.stringify([data.nodes.map((n) => n.label), data.edges.map((e) => e.edge)]);
    if (subject !== drawn) [drawn, layout] = [subject, laidOut(data, frame.width / HEIGHT / 1.15)];
    const most = Math.max(...data.edges.map((edge) => edge.count));
    const arrows = data.edges.map(({ edge, ends, count, tip }) => {
      const width = 1 + 5 * Math.sqrt(count / most);
      const [d, head] = arrow(ends.map((end) => layout.bodies[end]), width);
      const isMarked = edge === data.edge;
      const colour = isMarked ? data.marked : frame.muted;
      return svg(
        "g",
        { class: "edge", "data-edge": edge, ...frame.button(tip, { edge }) },
        svg("path", { d, fill: "none", stroke: "#000", opacity: 0, "stroke-width": 12 }),
        svg(
          "g",
          { class: "ribbon", opacity: isMarked ? 1 : 0.6 },
          svg("path", { d, fill: "none", stroke: colour, "stroke-width": width }),
          svg("path", { d: head, fill: colour }),
        ),
      );
    });
    const pills = data.nodes.map((node, at) => {
      const [body, { state }] = [layout.bodies[at], node];
      return pill(frame, node, body, body.x, body.y, { state }, state === data.state);
    });
    plane.replaceChildren(...arrows, ...pills);
    frame.resize(HEIGHT);
    camera.frameOn(subject, layout.reach);
    camera.moved();
  };
}
