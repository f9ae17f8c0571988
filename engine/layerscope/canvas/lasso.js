// Drawing an outline round some points: with the Lasso button down, or with the Shift key.

import { html } from "./dom.js";

/**
 * @param {import("./frame.js").Frame} frame @param {import("./camera.js").Camera} camera
 * @param {(corners: number[][], isDone: boolean) => void} drawn in the plane; none if it is given up
 */
export function lasso(frame, camera, drawn) {
  const { picture, closed: signal } = frame;
  /** @type {number[][]} */
  let corners = [];
  const button = html("button", { title: "Or drag with the Shift key down" }, "Lasso");
  const isArmed = () => button.ariaPressed === "true";
  const arm = (/** @type {boolean} */ isOn) => {
    button.ariaPressed = `${isOn}`;
    frame.stage.classList.toggle("lassoing", isOn);
  };
  const corner = (/** @type {PointerEvent} */ event) => {
    const [left, top] = camera.place(event);
    return camera.toPlane(left, top);
  };
  arm(false);
  button.addEventListener("click", () => arm(!isArmed()));
  camera.tools.prepend(button);
  camera.yields = (event) => isArmed() || event.shiftKey;

  picture.addEventListener("pointerdown", (event) => {
    if (!event.button && camera.yields(event)) corners = [corner(event)];
  });
  addEventListener("pointermove", (event) => {
    if (!corners.length) return;
    corners.push(corner(event));
    drawn(corners, false);
  }, { signal });
  for (const end of ["pointerup", "pointercancel"]) {
    addEventListener(end, () => {
      if (!corners.length) return;
      const isDone = camera.dragged = end === "pointerup" && corners.length > 3;
      drawn(isDone ? corners : [], isDone);
      corners = [];
      arm(false);
    }, { signal });
  }
}
