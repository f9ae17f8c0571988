// The reader's choices. They stand in the URL's fragment, so that a link opens the same view.

// A notebook's frame has no address of its own.
const hasAddress = location.protocol !== "about:";
let choices = new URLSearchParams(location.hash.slice(1));
/** @type {(() => Promise<void>)[]} */
const watchers = [];

/** @param {string} name */
export const get = (name) => choices.get(name) ?? "";

/** A choice that is a whole number, or else null. @param {string} name */
export const number = (name) => /^-?\d+$/.test(get(name)) ? Number(get(name)) : null;

/** @param {Record<string, unknown>} changes @param {boolean} isStep whether Back undoes it */
function write(changes, isStep) {
  const before = `${choices}`;
  for (const [name, value] of Object.entries(changes)) {
    if (value === null || value === "") choices.delete(name);
    else choices.set(name, `${value}`);
  }
  if (!hasAddress || `${choices}` === before) return;
  history[isStep ? "pushState" : "replaceState"](null, "", `#${choices}`);
}

/** @param {Record<string, unknown>} changes */
export function put(changes, isStep = true) {
  write(changes, isStep);
  return Promise.all(watchers.map((draw) => draw()));
}

/** Draw now and after each change, one drawing after the other. @param {() => Promise<void>} draw */
export function watch(draw) {
  let last = draw();
  watchers.push(() => last = last.then(draw, draw));
  return last;
}

/** For a view whose zoom has this name. @param {string} name @returns {import("../frame.js").Page} */
export function page(name = "") {
  return {
    isLocal: true,
    readZoom: () => get(name),
    writeZoom: (zoom) => write({ [name]: zoom }, false),
  };
}

addEventListener("popstate", () => {
  choices = new URLSearchParams(location.hash.slice(1));
  put({});
});
