// Lays out named boxes so that edges are short and run from left to right, and no boxes overlap.

/** @typedef {{x: number, y: number, width: number, height: number}} Body */

const ROUNDS = 300;
const REACH = 130; // boxes further apart do not push each other
const EDGE = 44; // the clear length that an edge aims for

/** Moves overlapping boxes apart, and says whether there were any. @param {Body[]} bodies */
function separate(bodies) {
  let found = false;
  for (let i = 0; i < bodies.length; i++) {
    for (let j = 0; j < i; j++) {
      const [a, b] = [bodies[i], bodies[j]];
      const across = (a.width + b.width) / 2 + 10 - Math.abs(a.x - b.x);
      const down = (a.height + b.height) / 2 + 7 - Math.abs(a.y - b.y);
      if (across <= 0 || down <= 0) continue;
      found = true;
      const axis = across < down ? "x" : "y";
      const step = (a[axis] < b[axis] ? -1 : 1) * (Math.min(across, down) / 2 + 0.2);
      a[axis] += step;
      b[axis] -= step;
    }
  }
  return found;
}

/** @param {Body[]} bodies @param {number} heat */
function repel(bodies, heat) {
  for (let i = 0; i < bodies.length; i++) {
    for (let j = 0; j < i; j++) {
      const a = bodies[i], b = bodies[j];
      const dx = 0.6 * (a.x - b.x), dy = a.y - b.y; // boxes are wide
      const square = dx * dx + dy * dy;
      if (square > REACH * REACH) continue;
      const push = heat * 160 * (1 - square / (REACH * REACH)) / (square + 100);
      a.x += push * dx, a.y += push * dy;
      b.x -= push * dx, b.y -= push * dy;
    }
  }
}

/**
 * In place, from the places that the boxes have.
 * @param {Body[]} bodies @param {Body[][]} edges source and target @param {number} aspect
 */
export function arrange(bodies, edges, aspect) {
  const degree = new Map(bodies.map((body) => [body, 0]));
  for (const end of edges.flat()) degree.set(end, (degree.get(end) ?? 0) + 1);
  const pull = 0.16 / Math.sqrt(bodies.length + 20);
  for (let round = 0; round < ROUNDS; round++) {
    const heat = 1 - round / ROUNDS;
    repel(bodies, heat);
    for (const [a, b] of edges) {
      const dx = b.x - a.x - (a.width + b.width) / 2 - EDGE;
      const dy = 0.6 * (b.y - a.y);
      const [first, second] = [a, b].map((end) => 0.4 * heat / (degree.get(end) ?? 1));
      a.x += first * dx, a.y += first * dy;
      b.x -= second * dx, b.y -= second * dy;
    }
    for (const body of bodies) {
      body.x *= 1 - heat * pull / aspect ** 1.5;
      body.y *= 1 - heat * pull;
    }
    if (heat < 0.4) separate(bodies);
  }
  for (let round = 0; round < ROUNDS && separate(bodies); round++);
}
