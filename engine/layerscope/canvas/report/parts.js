// The data that the file holds. A part is unpacked when it is first needed.

import { unpack } from "../packing.js";

/** @type {Map<number, Promise<any>>} */
const unpacked = new Map();

/** @param {number} number */
async function read(number) {
  const letters = atob(document.getElementById(`part-${number}`)?.textContent ?? "");
  const bytes = new Uint8Array(letters.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = letters.charCodeAt(at);
  const stream = new Response(bytes).body?.pipeThrough(new DecompressionStream("gzip"));
  return unpack(new Uint8Array(await new Response(stream).arrayBuffer()));
}

/** @param {number} number */
export function part(number) {
  const known = unpacked.get(number) ?? read(number);
  unpacked.set(number, known);
  return known;
}

/** What a view is sent, with its parts in place. @param {{parts: Record<string, number>}} scene @returns {Promise<any>} */
export async function whole(scene) {
  const parts = Object.entries(scene.parts).map(async ([name, at]) => [name, await part(at)]);
  return { ...scene, ...Object.fromEntries(await Promise.all(parts)) };
}
