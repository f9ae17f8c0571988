// The inverse of `pack` in results/canvas/packing.py.

const ARRAYS = {
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  float32: Float32Array,
};

/** @param {Uint8Array} bytes */
export const stampOf = (bytes) => new DataView(bytes.buffer, bytes.byteOffset).getUint32(0, true);

/** @param {Uint8Array} bytes */
export function unpack(bytes) {
  let at = 8 + new DataView(bytes.buffer, bytes.byteOffset).getUint32(4, true);
  const { plain, arrays } = JSON.parse(new TextDecoder().decode(bytes.subarray(8, at)));
  for (const [name, type, size] of arrays) {
    const Kind = ARRAYS[/** @type {keyof ARRAYS} */ (type)];
    plain[name] = new Kind(new Uint8Array(bytes.subarray(at, at += size)).buffer);
  }
  return plain;
}

/**
 * A view's data with its parts in the place of their stamps, if all of them are here.
 * @param {any} content @param {Map<number, object>} parts  by stamp
 */
export function assembled(content, parts) {
  const own = Object.entries(content.parts ?? {}).map(([name, stamp]) => [name, parts.get(stamp)]);
  return own.every(([, part]) => part) ? { ...content, ...Object.fromEntries(own) } : undefined;
}
