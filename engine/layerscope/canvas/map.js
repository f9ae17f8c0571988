// A map of tokens or items: dots on a canvas, and names and the selection in a picture over it.

import { Camera } from "./camera.js";
import { Cloud } from "./cloud.js";
import { clamp, html, svg, text, widthOf } from "./dom.js";
import { finder } from "./finder.js";
import { lasso } from "./lasso.js";
import { Names } from "./names.js";
import { Player } from "./player.js";
import { caught, followed } from "./selection.js";
import { entry, quoted, shown, thumbnail } from "./texts.js";
import { inks, toned } from "./tones.js";

/**
 * @typedef {object} Plane  where the points lie
 * @property {Uint16Array} places  [stops, points, 2], in steps of `unit` from `corner`
 * @property {number[]} corner
 * @property {number} unit
 * @property {number[]} home  the middle of all places
 * @property {number[]} reach
 * @property {(import("./player.js").Stop & {heading: string})[]} stops
 * @property {Float32Array} sizes  of the last points, which are states
 * @property {Uint32Array} [states]  their numbers
 * @property {boolean} [isSample]  few tokens have a place, so a lasso catches states
 * @property {Uint32Array} [owner]  the point that a click on each one chooses, if not itself
 */
/**
 * @typedef {object} Naming
 * @property {{points: number[], words: string[], sizes: number[], pictures?: number[]}[]} stops
 *   the best names first, and the points whose pictures come before any others
 * @property {Uint8Array} head  a tooltip's first lines, for each of the last points
 * @property {Uint32Array} headEnds
 */
/**
 * @typedef {object} Choices
 * @property {string} subject
 * @property {Plane} plane
 * @property {{codes: Uint8Array}} paint  each point's place in the legend
 * @property {Naming} names
 * @property {import("./texts.js").Texts} texts
 * @property {{k: number, points: Uint16Array}} [near]  [stops, points, k], unless they are too many
 * @property {string} finder  what the search box asks for; without it there is none
 * @property {number} stop
 * @property {number | null} chosen
 * @property {number[][][]} tracks  in the plane at each stop: the chosen point, then its neighbours
 * @property {number[][]} spokes  at each stop, which tracks are its neighbours
 * @property {Uint8Array | null} lit  a bit for each point
 * @property {string} sought  the search that lit them, if one did
 * @property {boolean} isLassoed
 */
/** @typedef {import("./frame.js").Shown & Choices} MapData */

const MOST_NAMES = 110;
const FEW = 1200; // points in sight, from which each shows its own words
const MOST_SHAPES = 20_000; // a saved SVG holds more points than this as one image

/** @param {import("./frame.js").Frame} frame */
export function map(frame) {
  const [canvas, cloud, names] = [html("canvas"), new Cloud(), new Names(frame)];
  const [marks, hovered] = [svg("g", { fill: "none" }), svg("circle", { fill: "none" })];
  frame.stage.prepend(canvas);
  const raised = svg("g");
  frame.picture.append(marks, names.layer, raised, hovered);
  /** @type {MapData} */
  let data;
  /** @type {ReturnType<typeof toned>} */
  let look;
  /** @type {number[][]} */
  let drawing = [];
  let waiting = 0;
  const redraw = () => waiting ||= requestAnimationFrame(() => (waiting = 0, draw()));
  const player = new Player(frame, redraw, (stop) => frame.choose({ stop }));
  const camera = new Camera(frame, redraw);
  const search = finder(frame);
  const dropper = html("button", { title: "Or press Escape", onclick: deselect }, "Deselect");
  const placeOf = (/** @type {number} */ point) => [cloud.left[point], cloud.top[point]];
  const ownerOf = (/** @type {number} */ point) => data.plane.owner?.[point] ?? point;

  function palette() {
    const crowd = cloud.seen.length * cloud.radius ** 2 / (frame.width * frame.height);
    const opacity = clamp(0.85 - 3.5 * crowd, cloud.radius > 2 ? 0.65 : 0.33, 0.85);
    return inks(frame, opacity, clamp(60 / Math.sqrt(look.bright) - cloud.radius, 0, 1.6));
  }

  /** @param {HTMLCanvasElement} sheet @param {number} ratio */
  function paint(sheet, ratio) {
    const [width, height] = [frame.width, frame.height].map((side) => Math.round(ratio * side));
    if (sheet.width !== width || sheet.height !== height) Object.assign(sheet, { width, height });
    cloud.paint(sheet, ratio, frame.paper, look.tones, palette());
    return sheet;
  }

  function project() {
    const { places, corner: [x, y], unit, stops } = data.plane;
    const size = places.length / stops.length;
    const [from, to] = [Math.floor, Math.ceil].map((round) => round(player.position))
      .map((stop) => places.subarray(stop * size, (stop + 1) * size));
    const [origin, step] = [camera.toScreen(x, y), unit * camera.scale];
    cloud.project(from, to, player.position % 1, origin, step, frame.width, frame.height);
  }

  function draw() {
    const { sizes } = data.plane;
    project();
    const usual = sizes[0] ? 0.9 : clamp(190 / Math.sqrt(look.tones.length), 0.6, 4);
    cloud.radius = Math.min(usual * camera.zoom ** 0.6, 4.5);
    [cloud.sizes, cloud.swell] = [sizes, Math.min(camera.zoom ** 0.55, 2.6)];
    paint(canvas, Math.min(2, devicePixelRatio));
    drawMarks();
    drawNames();
    hovered.removeAttribute("r");
    frame.root.dataset.seen = `${cloud.seen.length}`;
  }

  /** The chosen point with its neighbours, a lasso under way, and what the map is of. */
  function drawMarks() {
    const { tracks, spokes, marked, plane } = data;
    const { position, stop } = player;
    const places = tracks.map((track) => {
      const [a, b] = [track[Math.floor(position)], track[Math.ceil(position)]];
      const [x, y] = a.map((value, axis) => value + position % 1 * (b[axis] - value));
      return camera.toScreen(x, y);
    });
    const near = spokes[stop] ?? [];
    /** @param {number[]} place @param {number} r @param {number} width */
    const ring = ([cx, cy], r, width) =>
      svg("circle", { cx, cy, r, stroke: marked, "stroke-width": width });
    const points = drawing.map(([x, y]) => camera.toScreen(x, y)).join(" ");
    const d = near.map((at) => `M ${places[0]} L ${places[at]}`).join(" ");
    const radius = Math.max(4, cloud.radiusOf(data.chosen ?? 0));
    const halo = { stroke: frame.paper, "stroke-width": 4, "paint-order": "stroke" };
    const heading = { ...halo, fill: frame.muted, class: "heading" };
    marks.replaceChildren(
      svg("polygon", { points, stroke: frame.ink, "stroke-dasharray": "5 4", "stroke-width": 1.3 }),
      svg("path", { d, stroke: marked, opacity: 0.7 }),
      ...near.map((at) => ring(places[at], cloud.radius + 1.5, 1.3)),
      ...places.slice(0, 1).map((place) => ring(place, radius + 5, 2.5)),
      text(plane.stops[stop].heading, 12, frame.height - 16, 12, heading),
    );
  }

  function drawNames() {
    const { left, top, seen } = cloud;
    const { texts, chosen } = data;
    const { points, words, sizes, pictures = [] } = data.names.stops[player.stop];
    const heading = widthOf(data.plane.stops[player.stop].heading, 12);
    const box = data.finder ? [[130, 22, 250, 34]] : [];
    const tools = frame.isNarrow ? [] : [[frame.width - 135, 22, 260, 34], ...box];
    const dots = seen.length <= FEW ? [...seen].filter((point) => cloud.radiusOf(point)) : [];
    names.begin([[12 + heading / 2, frame.height - 16, heading, 14], ...tools], dots.map(placeOf));
    const own = points.indexOf(chosen ?? -1);
    if (chosen !== null && data.plane.owner) {
      const y = top[chosen] - Math.max(4, cloud.radiusOf(chosen)) - 17;
      names.title(chosen, words[own], left[chosen], y, 15, data.marked, 0);
    }
    const air = camera.zoom < 2 ? 13 : 6;
    for (let at = 0; at < points.length && names.count < MOST_NAMES; at++) {
      const point = points[at];
      if (at === own && data.plane.owner || look.isFaint(point)) continue;
      const y = top[point] - (cloud.radiusOf(point) && cloud.radiusOf(point) + 7);
      if (data.plane.owner) {
        names.title(point, words[at], left[point], y, sizes[at], frame.ink, air);
      } else names.island(point, words[at], left[point], y, sizes[at], air);
    }
    // Until one zooms in, only the most central pictures stand for their groups.
    const pictured = pictures.length && camera.zoom < 2 && !data.lit ? pictures : seen;
    const plain = texts.image ? pictured : seen.length <= FEW ? seen : [];
    for (let at = 0, tried = 0; at < plain.length && tried < FEW; at++) {
      const point = plain[at];
      if (look.isFaint(point) || names.count >= MOST_NAMES) continue;
      tried++;
      const [x, y] = [left[point], top[point]];
      if (texts.image) names.picture(point, () => thumbnail(texts, point), x, y);
      else names.caption(point, quoted(texts, point)[1], x, y, cloud.radius + 4);
    }
    names.end();
    // A title or a picture has to stand where it does, so the dots under it are drawn again.
    const hidden = dots.filter((point) => {
      const above = names.at(placeOf(point));
      return above >= 0 && !(texts.image && above === point);
    });
    raised.replaceChildren(...circles(hidden));
  }

  /** @param {number[]} points */
  function circles(points) {
    const all = palette();
    return points.map((point) => {
      const { colour: fill, opacity, grown } = all[look.tones[point]];
      const [cx, cy, r] = [...placeOf(point), cloud.radiusOf(point) + grown]
        .map((value) => value.toFixed(1));
      return svg("circle", { cx, cy, r, fill, opacity });
    });
  }

  /** A dot under the pointer comes first, unless a state's name or a picture lies over a crowd. */
  function pointAt(/** @type {MouseEvent} */ event) {
    const place = camera.place(event);
    const [dot, name] = [cloud.nearest(place, look.isFaint), names.at(place)];
    if (name < 0 || dot < 0) return Math.max(dot, name);
    if (cloud.seen.length > FEW) return data.plane.owner || data.texts.image ? name : dot;
    const gap = Math.hypot(...placeOf(dot).map((value, axis) => value - place[axis]));
    return gap <= cloud.radiusOf(dot) + 2 ? dot : name;
  }

  /** The chosen point goes first, and the lasso's after it. */
  function deselect() {
    if (data.tracks.length) frame.choose({ chosen: null }, followed(data, null));
    else if (data.isLassoed) {
      frame.choose({ outline: null }, { isLassoed: false, lit: data.sought ? data.lit : null });
    }
  }

  /** Bring into sight what a search or a table has just chosen. @param {MapData} before */
  function follow(before) {
    const isFound = data.sought && data.sought !== before.sought;
    if (!isFound && data.chosen === before.chosen) return;
    project();
    const lit = cloud.seen.filter((point) => !look.isFaint(point));
    if (isFound && lit.length < look.bright) camera.look(0, 0, 1);
    else if (data.chosen !== null && !cloud.seen.includes(data.chosen)) {
      const [x, y] = placeOf(data.chosen);
      camera.pan(frame.width / 2 - x, frame.height / 2 - y);
    }
  }

  /** @param {PointerEvent} event */
  function hover(event) {
    const point = event.buttons || event.type === "pointerleave" ? -1 : pointAt(event);
    frame.stage.classList.toggle("pointing", point >= 0);
    if (point < 0) return hovered.removeAttribute("r"), frame.tip();
    const { head, headEnds } = data.names;
    const lines = entry(head, headEnds, ownerOf(point) - look.tones.length + headEnds.length);
    const body = shown(data.texts, point);
    frame.tip(body ? [...lines.split("\n", 2), body] : lines.split("\n"), event);
    const ring = { cx: cloud.left[point], cy: cloud.top[point], r: cloud.radiusOf(point) + 3 };
    for (const [name, value] of Object.entries({ ...ring, stroke: frame.ink })) {
      hovered.setAttribute(name, `${value}`);
    }
  }

  frame.picture.addEventListener("pointermove", hover);
  frame.picture.addEventListener("pointerleave", hover);
  frame.picture.addEventListener("click", (event) => {
    if (camera.dragged) return;
    if (pointAt(event) < 0) return deselect();
    const chosen = ownerOf(pointAt(event));
    frame.choose({ chosen }, followed(data, chosen));
  });
  frame.picture.addEventListener("keydown", (event) => event.key === "Escape" && deselect());
  lasso(frame, camera, (corners, isDone) => {
    drawing = corners;
    if (!isDone) return data && drawMarks();
    const { stop } = player;
    const held = { lit: caught(data, stop, corners), isLassoed: true, sought: "" };
    frame.choose({ outline: { stop, corners } }, { ...followed(data, null), ...held });
  });
  camera.tools.prepend(dropper);
  camera.toolbar.prepend(search.box);

  frame.backdrop = () => {
    const { width, height } = frame;
    if (cloud.seen.length > MOST_SHAPES) {
      return [svg("image", { width, height, href: paint(html("canvas"), 2).toDataURL() })];
    }
    return circles([...cloud.seen].filter((point) => cloud.radiusOf(point)));
  };

  return (/** @type {MapData} */ next) => {
    const before = data;
    [data, look, drawing] = [next, toned(next), []];
    search.show(data);
    dropper.hidden = !data.tracks.length && !data.isLassoed;
    cloud.stack(look.tones, inks(frame, 1, 0));
    const above = data.plane.stops.length > 1 ? 360 : 290;
    frame.resize(clamp(Math.min(0.88 * frame.width, innerHeight - above), 320, 760));
    camera.frameOn(data.subject, data.plane.reach, data.plane.home);
    player.show(data.plane.stops, data.stop);
    if (before?.subject === data.subject) follow(before);
  };
}
