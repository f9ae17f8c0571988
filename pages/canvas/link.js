// Streamlit loads one script. It holds the other modules as text, and links them here.

/** @type {Record<string, string>} by relative path; mount.py fills it */
const sources = {};
/** @type {Record<string, string>} */
const addresses = {};

/** @param {string} path @returns {string} */
function address(path) {
  if (!addresses[path]) {
    const text = sources[path].replace(/"(\.\/\w+\.js)";/g, (_, other) => `"${address(other)}";`);
    addresses[path] = URL.createObjectURL(new Blob([text], { type: "text/javascript" }));
  }
  return addresses[path];
}

/** @param {import("./main.js").Component} component */
export default async function (component) {
  return (await import(address("./main.js"))).default(component);
}
