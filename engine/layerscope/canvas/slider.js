// The bar's layer slider: a map's player, with no map. Streamlit calls this for `slider.py`.

import { slideTo } from "./ahead.js";
import { html } from "./dom.js";
import { Player } from "./player.js";

/**
 * @typedef {object} Component
 * @property {{stops: import("./player.js").Stop[], layer: number}} data
 * @property {ShadowRoot} parentElement
 * @property {(name: string, value: number) => void} setTriggerValue
 */

/** @type {WeakMap<ShadowRoot, {show: (now: Component) => void, close: () => void}>} */
const sliders = new WeakMap();

/** @param {Component} component */
function slider(component) {
  const [stage, closing] = [html("div"), new AbortController()];
  const root = html("div", { class: "view bare" }, stage);
  component.parentElement.append(root);
  /** @type {Player} */
  const player = new Player(
    { stage, muted: "currentColor", closed: closing.signal },
    () => slideTo(player.wanted.layer),
    (stop) => component.setTriggerValue("layer", component.data.stops[stop].layer),
  );
  function draw() {
    const { stops, layer } = component.data;
    player.show(stops, stops.findIndex((stop) => stop.layer === layer));
  }
  const watcher = new ResizeObserver(draw);
  watcher.observe(root);
  return {
    show(/** @type {Component} */ now) {
      component = now;
      draw();
    },
    close() {
      closing.abort();
      watcher.disconnect();
      root.remove();
      sliders.delete(component.parentElement);
    },
  };
}

/** @param {Component} component */
export default function (component) {
  const shown = sliders.get(component.parentElement) ?? slider(component);
  sliders.set(component.parentElement, shown);
  shown.show(component);
  return shown.close;
}
