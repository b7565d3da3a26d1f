/** Reads the embedded profile: gzipped pprof, in the layout that docs/formats.md gives. */

import { emptyColumns } from "./profile.js";
import { clean } from "./text.js";

/** @typedef {import("./profile.js").Side} Side */

const FIELD = { sample: 2, mapping: 3, location: 4, function: 5, string: 6 };
const LENGTH_DELIMITED = 2;

class Wire {
  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.bytes = bytes;
    this.at = 0;
  }

  /** Exact up to 2^53. */
  number() {
    let byte = this.bytes[this.at++];
    let value = byte & 127;
    for (let scale = 128; byte >= 128; scale *= 128) {
      byte = this.bytes[this.at++];
      value += (byte & 127) * scale;
    }
    return value;
  }

  /** Reads a length, and gives the place where what it measures ends. */
  end() {
    const end = this.number() + this.at;
    if (end > this.bytes.length) {
      throw new Error("it is cut short");
    }
    return end;
  }

  /**
   * Reads a message of numbers into `fields`. Those of a message inside it follow from `nested` on.
   * @param {number[]} fields
   * @param {number} nested
   * @param {number} first
   */
  flatMessage(fields, nested, first = 0) {
    for (const end = this.end(); this.at < end;) {
      const tag = this.number();
      if ((tag & 7) === LENGTH_DELIMITED) {
        this.flatMessage(fields, nested, nested);
      } else {
        fields[first + (tag >> 3)] = this.number();
      }
    }
    return fields;
  }
}

/**
 * A decoder is slow to call, so the plain strings are cut from one decoding of them all.
 * @param {Uint8Array} bytes
 * @param {number[]} bounds where each string starts and ends
 */
function readStrings(bytes, bounds) {
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  const [first] = bounds;
  const bytewise = new TextDecoder("latin1").decode(bytes.subarray(first));
  const strings = [];
  for (let i = 0; i < bounds.length; i += 2) {
    const plain = bytewise.slice(bounds[i] - first, bounds[i + 1] - first);
    strings.push(/[^ -~]/.test(plain) ?
      clean(decoder.decode(bytes.subarray(bounds[i], bounds[i + 1]))) : plain);
  }
  return strings;
}

/**
 * Everything but the samples, whose places it notes.
 * @param {Wire} wire
 */
function readTables(wire) {
  /** @type {Record<"mappings" | "locations" | "functions", number[][]>} */
  const tables = { mappings: [], locations: [], functions: [] };
  /** @type {number[]} */
  const stringBounds = [];
  /** @type {number[]} */
  const samples = [];
  const byField = new Map([
    [FIELD.mapping, tables.mappings],
    [FIELD.location, tables.locations],
    [FIELD.function, tables.functions],
  ]);
  while (wire.at < wire.bytes.length) {
    const tag = wire.number();
    const table = byField.get(tag >> 3);
    if ((tag & 7) !== LENGTH_DELIMITED) {
      wire.number();
    } else if (table) {
      const fields = wire.flatMessage([0, 0, 0, 0, 0, 0, 0, 0, 0], 6);
      table[fields[1]] = fields;
    } else {
      const start = wire.at;
      const end = wire.end();
      if (tag >> 3 === FIELD.sample) {
        samples.push(start);
      } else if (tag >> 3 === FIELD.string) {
        stringBounds.push(wire.at, end);
      }
      wire.at = end;
    }
  }
  return { ...tables, strings: readStrings(wire.bytes, stringBounds), samples };
}

/** @param {ReturnType<typeof readTables>} tables */
function readFrames({ mappings, locations, functions, strings }) {
  return locations.slice(1).map(({ 2: mapping, 3: address, 7: functionId, 8: line }) => ({
    name: strings[functions[functionId][2]],
    kind: address & 3,
    inlined: (address & 4) !== 0,
    module: mapping ? strings[mappings[mapping][5]] : "",
    file: strings[functions[functionId][4]],
    line,
  }));
}

/**
 * Appends one sample's frames to the path, root first, and returns the path's new length.
 * @param {Wire} wire
 * @param {Int32Array} path
 * @param {number} length
 */
function readStack(wire, path, length) {
  const first = length;
  for (const end = wire.end(); wire.at < end;) {
    path[length++] = wire.number() - 1;
  }
  for (let low = first, high = length - 1; low < high; low++, high--) {
    const frame = path[low];
    path[low] = path[high];
    path[high] = frame;
  }
  return length;
}

/**
 * @param {Uint8Array} bytes
 * @returns {Side}
 */
function readPprof(bytes) {
  const wire = new Wire(bytes);
  const tables = readTables(wire);
  const columns = emptyColumns();
  const path = new Int32Array(bytes.length);
  const starts = [0];
  const label = [0, 0, 0, 0, 0];
  let length = 0;
  for (const place of tables.samples) {
    const row = columns.samples.push(0) - 1;
    columns.weight.push(0);
    columns.tid.push(0);
    columns.cpu.push(-1);
    columns.slice.push(0);
    length++;
    wire.at = place;
    for (const end = wire.end(); wire.at < end;) {
      const field = wire.number() >> 3;
      if (field === 1) {
        length = readStack(wire, path, length);
      } else if (field === 2) {
        const valuesEnd = wire.end();
        columns.samples[row] = wire.number();
        columns.weight[row] = wire.at < valuesEnd ? wire.number() : columns.samples[row];
        wire.at = valuesEnd;
      } else {
        const { 1: key, 3: value } = wire.flatMessage(label.fill(0), 0);
        const name = tables.strings[key];
        if (name === "tid" || name === "cpu" || name === "slice") {
          columns[name][row] = value;
        }
      }
    }
    starts.push(length);
  }
  return { frames: readFrames(tables), path: path.subarray(0, length), starts, columns };
}

/**
 * @param {string} text
 * @returns {Uint8Array}
 */
function fromBase64(text) {
  if ("fromBase64" in Uint8Array && typeof Uint8Array.fromBase64 === "function") {
    return Uint8Array.fromBase64(text);
  }
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) {
    bytes[i] = binary.charCodeAt(i);
  }
  return bytes;
}

/** @param {Element} element holds the profile in base64 */
export async function readEmbedded(element) {
  const packed = fromBase64(element.textContent ?? "");
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
  return readPprof(new Uint8Array(await new Response(stream).arrayBuffer()));
}
