// A map's search box. Dots light up as one types, and a server hears of it only on Enter.

import { html } from "./dom.js";
import { found } from "./selection.js";

/** @param {import("./frame.js").Frame} frame */
export function finder(frame) {
  const box = html("input", { class: "finder", type: "text", enterkeyhint: "search" });
  Object.assign(box, { maxLength: 200, spellcheck: false, dir: "auto" });
  let isUntold = false;
  function tell() {
    if (!isUntold) return;
    isUntold = false;
    frame.send({ sought: box.value.trim() });
  }
  box.addEventListener("input", () => {
    const sought = box.value.trim();
    isUntold = true;
    if (!frame.page.isLocal) {
      frame.assume({ sought, lit: sought ? found(frame.data, sought) : null });
    }
    if (frame.page.isLocal || !sought) tell();
  });
  box.addEventListener("change", tell);
  // Streamlit cannot see into a component, and would take some letters for its shortcuts.
  for (const event of ["keydown", "keyup"]) box.addEventListener(event, (e) => e.stopPropagation());

  /** @param {import("./map.js").MapData} data */
  function show({ finder, sought }) {
    box.hidden = !finder;
    box.ariaLabel = box.placeholder = finder;
    if (!isUntold && box.value.trim() !== sought) box.value = sought;
  }
  return { box, show };
}
