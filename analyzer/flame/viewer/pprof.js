/** Reads the embedded profile: gzipped pprof, in the layout that docs/formats.md gives. */

import { TimeLog } from "./log.js";
import { KIND, emptyColumns } from "./profile.js";
import { clean } from "./text.js";
import { Wire } from "./wire.js";

/** @typedef {import("./profile.js").Side} Side */
/** @typedef {import("./wire.js").Location} Location */

const FIELD = { sample: 2, mapping: 3, location: 4, function: 5, string: 6, log: 100 };
/** The repeated numbers of a TimeLog message, by their field numbers. */
const LOG_COLUMNS = new Map([[3, "threshold"], [5, "sample"], [6, "gap"], [7, "duration"],
  [8, "weight"], [9, "kind"], [10, "wokenBy"]]);
const LENGTH_DELIMITED = 2;
/** What a mapping's file offset holds. */
const OFFSET = { kindMask: 255, inlined: 256 };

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
 * Everything but the samples, of which it keeps only the offsets.
 * @param {Wire} wire
 */
function readTables(wire) {
  /** @type {Record<"mappings" | "functions", number[][]>} */
  const tables = { mappings: [], functions: [] };
  /** @type {Location[]} written in the order of their ids, from 1 */
  const locations = [];
  /** @type {number[]} */
  const stringBounds = [];
  /** @type {number[]} */
  const samples = [];
  let log = 0;
  const byField = new Map([
    [FIELD.mapping, tables.mappings],
    [FIELD.function, tables.functions],
  ]);
  while (wire.at < wire.bytes.length) {
    const tag = wire.number();
    const table = byField.get(tag >> 3);
    if ((tag & 7) !== LENGTH_DELIMITED) {
      wire.number();
    } else if (tag >> 3 === FIELD.location) {
      locations.push(wire.location());
    } else if (table) {
      const fields = wire.flatMessage([0, 0, 0, 0, 0, 0]);
      table[fields[1]] = fields;
    } else {
      const start = wire.at;
      const end = wire.end();
      if (tag >> 3 === FIELD.sample) {
        samples.push(start);
      } else if (tag >> 3 === FIELD.string) {
        stringBounds.push(wire.at, end);
      } else if (tag >> 3 === FIELD.log) {
        log = start;
      }
      wire.at = end;
    }
  }
  return { ...tables, locations, strings: readStrings(wire.bytes, stringBounds), samples, log };
}

/**
 * Location N has the frames from `ends[N - 1]` up to `ends[N]`, innermost first.
 * @param {ReturnType<typeof readTables>} tables
 */
function readFrames({ mappings, locations, functions, strings }) {
  const frames = [];
  const ends = new Int32Array(locations.length + 1);
  const kindCount = Object.keys(KIND).length;
  let longest = 1;
  for (let id = 1; id <= locations.length; id++) {
    const { mapping, lines } = locations[id - 1];
    const { 4: offset, 5: module } = mappings[mapping];
    const kind = offset & OFFSET.kindMask;
    for (let i = 0; i < lines.length; i++) {
      const { 2: name, 4: file } = functions[lines[i][1]];
      frames.push({
        name: strings[name],
        kind: kind < kindCount ? kind : KIND.user,
        inlined: i + 1 < lines.length || (offset & OFFSET.inlined) !== 0,
        module: strings[module],
        file: strings[file],
        line: lines[i][2],
      });
    }
    ends[id] = frames.length;
    longest = Math.max(longest, lines.length);
  }
  return { frames, ends, longest };
}

/** The frames of all samples, one after another. */
class Path {
  /**
   * @param {ReturnType<typeof readFrames>} locations
   * @param {number} room to begin with
   */
  constructor({ ends, longest }, room) {
    this.ends = ends;
    this.longest = longest;
    this.frames = new Int32Array(room);
    this.length = 0;
  }

  /**
   * Appends one sample's frames, root first.
   * @param {Wire} wire
   */
  readStack(wire) {
    const end = wire.end();
    const most = this.length + (end - wire.at) * this.longest + 1;
    if (most > this.frames.length) {
      const larger = new Int32Array(2 * most);
      larger.set(this.frames);
      this.frames = larger;
    }
    const { frames, ends } = this;
    let length = this.length;
    while (wire.at < end) {
      const id = wire.number();
      for (let frame = ends[id - 1]; frame < ends[id]; frame++) {
        frames[length++] = frame;
      }
    }
    for (let low = this.length, high = length - 1; low < high; low++, high--) {
      const frame = frames[low];
      frames[low] = frames[high];
      frames[high] = frame;
    }
    this.length = length;
  }
}

/**
 * @param {Wire} wire
 * @param {ReturnType<typeof readFrames>} locations
 */
function readWaker(wire, locations) {
  const path = new Path(locations, 0);
  const fields = [0, 0, 0, 0, 0];
  for (const end = wire.end(); wire.at < end;) {
    const field = wire.number() >> 3;
    if (field === 1) {
      path.readStack(wire);
    } else {
      fields[field] = wire.number();
    }
  }
  const [, , pid, tid, flags] = fields;
  return { frames: Array.from(path.frames.subarray(0, path.length)), pid, tid, flags };
}

/**
 * @param {Wire} wire
 * @param {ReturnType<typeof readFrames>} locations
 * @returns {import("./log.js").StoredLog}
 */
function readLog(wire, locations) {
  /** @type {Record<string, number[]>} */
  const columns = Object.fromEntries(Array.from(LOG_COLUMNS.values(), (name) => [name, []]));
  const scalars = [0, 0, 0];
  const wakers = [];
  for (const end = wire.end(); wire.at < end;) {
    const field = wire.number() >> 3;
    const column = LOG_COLUMNS.get(field);
    if (column) {
      columns[column] = wire.numbers();
    } else if (field === 4) {
      wakers.push(readWaker(wire, locations));
    } else {
      scalars[field] = wire.number();
    }
  }
  return { tickNs: scalars[1], sliceNs: scalars[2], wakers, columns };
}

/**
 * @param {Uint8Array} bytes
 * @returns {Side}
 */
function readPprof(bytes) {
  const wire = new Wire(bytes);
  const tables = readTables(wire);
  const columns = emptyColumns();
  const locations = readFrames(tables);
  const path = new Path(locations, bytes.length);
  const starts = [0];
  const label = [0, 0, 0, 0, 0];
  const rowOfSample = [];
  for (const offset of tables.samples) {
    const row = columns.samples.push(0) - 1;
    columns.weight.push(0);
    columns.tid.push(0);
    columns.cpu.push(-1);
    columns.slice.push(0);
    path.length++;
    wire.at = offset;
    for (const end = wire.end(); wire.at < end;) {
      const field = wire.number() >> 3;
      if (field === 1) {
        path.readStack(wire);
      } else if (field === 2) {
        const valuesEnd = wire.end();
        columns.samples[row] = wire.number();
        columns.weight[row] = wire.number();
        wire.at = valuesEnd;
      } else {
        const { 1: key, 3: value } = wire.flatMessage(label.fill(0));
        const name = tables.strings[key];
        if (name === "tid" || name === "cpu" || name === "slice") {
          columns[name][row] = value;
        }
      }
    }
    if (columns.samples[row] > 0 || columns.weight[row] > 0) {
      starts.push(path.length);
      rowOfSample.push(row);
    } else {
      // Only the profile's other events have samples in this row.
      Object.values(columns).forEach((column) => column.pop());
      path.length = starts[row];
      rowOfSample.push(-1);
    }
  }
  wire.at = tables.log;
  const log = tables.log ? new TimeLog(readLog(wire, locations), rowOfSample) : null;
  const { frames } = locations;
  return { frames, path: path.frames.subarray(0, path.length), starts, columns, log };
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
