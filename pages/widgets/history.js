// One entry of the browser's history for each thing that the user does. Streamlit adds one for
// every change of address, and opening a page takes up to three, which Back would have to undo.
if (!Object.hasOwn(history, "pushState")) {
  let acted = false;
  for (const event of ["pointerdown", "pointerup", "keydown"]) {
    addEventListener(event, () => acted = true, true);
  }
  addEventListener("popstate", () => acted = false);
  history.pushState = (...entry) => {
    History.prototype[acted ? "pushState" : "replaceState"].apply(history, entry);
    acted = false;
  };
}
