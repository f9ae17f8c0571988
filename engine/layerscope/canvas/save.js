// The current view as a file, with its title and legend.

import { FONT, html, svg, text, widthOf, wrapped } from "./dom.js";

const MARGIN = 16;

/** @param {import("./frame.js").Frame} frame */
function figure(frame) {
  const { width, height, ink, muted, paper } = frame;
  /** @type {import("./frame.js").Shown} */
  const { title, caption, source, legend } = frame.data;
  const page = svg("g", { transform: `translate(${MARGIN} ${MARGIN})` });
  let y = 0;
  /** @param {string} words @param {number} size @param {boolean} bold */
  function paragraph(words, size, bold) {
    for (const line of wrapped(words, width, size, bold)) {
      page.append(
        text(line, 0, y + size / 2, size, bold ? { "font-weight": 700 } : { fill: muted }),
      );
      y += 1.4 * size;
    }
  }
  paragraph(title, 15, true);
  const drawn = [...frame.picture.children].map((child) => child.cloneNode(true));
  const window = svg("svg", { y: y += 6, width, height });
  for (const each of [...frame.backdrop(), ...drawn]) window.append(each);
  page.append(window);
  y += height + 16;
  let x = 0;
  for (const { name, colour, strength } of legend) {
    const room = widthOf(name, 12) + 30;
    if (x && x + room > width) [x, y] = [0, y + 18];
    page.append(svg("circle", { cx: x + 5, cy: y, r: 5, fill: colour, opacity: strength }));
    page.append(text(name, x + 14, y, 12));
    x += room;
  }
  y += 16;
  paragraph(caption, 11, false);
  paragraph(source, 11, false);
  const size = { width: width + 2 * MARGIN, height: Math.ceil(y) + 2 * MARGIN };
  const sheet = svg("rect", { ...size, fill: paper });
  const whole = svg("svg", { ...size, "font-family": FONT, fill: ink }, sheet, page);
  // XML has no way to hold control characters, which a token may.
  const xml = new XMLSerializer().serializeToString(whole).replace(/\p{Cc}/gu, "\ufffd");
  return new Blob([xml], { type: "image/svg+xml" });
}

/** @param {Blob} drawing @returns {Promise<Blob>} */
async function doubled(drawing) {
  const image = html("img", { src: URL.createObjectURL(drawing) });
  await image.decode();
  const canvas = html("canvas", { width: 2 * image.width, height: 2 * image.height });
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  URL.revokeObjectURL(image.src);
  return new Promise((done) => canvas.toBlob((blob) => blob && done(blob)));
}

/** @param {import("./frame.js").Frame} frame @param {string} form `svg` or `png` */
export async function save(frame, form) {
  const drawing = figure(frame);
  const name = frame.data.title.toLowerCase().match(/[\p{L}\p{N}]+/gu).join("-").slice(0, 100);
  download(form === "png" ? await doubled(drawing) : drawing, `${name}.${form}`);
}

/** @param {Blob} content @param {string} name */
export function download(content, name) {
  const href = URL.createObjectURL(content);
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
