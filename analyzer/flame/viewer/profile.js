/** The samples of one profile, or of the two sides of a diff, in flat arrays. */

import { hashText } from "./text.js";

/** The values of `enum frame_kind`. */
export const KIND = {
  user: 0, kernel: 1, command: 2, marker: 3, python: 4, java: 5, javascript: 6, interpreter: 7,
};
/** The words of frame_runtime_word, by kind. */
export const RUNTIME_WORDS = new Map(
  Object.entries(KIND).filter(([, kind]) => kind >= KIND.python && kind <= KIND.interpreter)
    .map(([word, kind]) => [kind, word]));
/**
 * The module of a frame that gives a box its width, and counts in no figure: one of the other side
 * of a diff (see analyzer/flame/diff_paths.h), or one for the callees that a picture left out.
 */
export const STAND_IN = "[stand-in]";
export const NOT_DRAWN = "[not drawn]";
const LARGE_ROW_COUNT = 20000;

/**
 * @typedef {object} Frame
 * @property {string} name
 * @property {number} kind
 * @property {boolean} inlined
 * @property {string} module
 * @property {string} file
 * @property {number} line
 */

/**
 * What a reader gives. A row's frames are `path` from `starts[row]` up to `starts[row + 1]`, root
 * first, after one spare slot that a view fills with the thread's name.
 * @typedef {object} Side
 * @property {Frame[]} frames
 * @property {Int32Array} path
 * @property {number[]} starts
 * @property {Columns} columns
 * @property {import("./log.js").TimeLog | null} log
 */

/** @typedef {Record<"samples" | "weight" | "tid" | "cpu" | "slice", number[]>} Columns */

/** @returns {Columns} */
export function emptyColumns() {
  return { samples: [], weight: [], tid: [], cpu: [], slice: [] };
}

/** A name, in the kernel or outside it. */
export class NamedSymbol {
  /**
   * @param {number} id
   * @param {string} key the name, with "_[k]" in the kernel
   * @param {Frame} frame one of those that bear it
   */
  constructor(id, key, frame) {
    this.id = id;
    this.key = key;
    this.frame = frame;
    this.name = frame.name;
    this.kind = frame.kind;
    this.knownHash = 0;
    /** What the earlier profile of a diff called it, if something else. */
    this.formerName = "";
    /** @type {NamedSymbol} the one that stands for all of its function's clones */
    this.lead = this;
    /** @type {NamedSymbol[] | null} at a lead, all that it stands for, if there are clones */
    this.clones = null;
    this.functionName = frame.name;
    /** @type {NamedSymbol} whose box holds it; only a stand-in's is another */
    this.drawnAs = this;
  }

  get hash() {
    this.knownHash ||= hashText(this.name);
    return this.knownHash;
  }
}

/**
 * @param {string} name
 * @param {number} kind
 */
export function symbolKey(name, kind) {
  return kind === KIND.kernel ? `${name}_[k]` : name;
}

export class Profile {
  /** @param {Side[]} sides */
  constructor(sides) {
    /** @type {Frame[]} */
    this.frames = [];
    /** @type {number[]} */
    this.frameSymbols = [];
    /** @type {NamedSymbol[]} */
    this.symbols = [];
    /** @type {Map<string, NamedSymbol>} */
    this.symbolsByKey = new Map();

    this.sideCount = sides.length;
    /** Rows from this one on are the second side's. */
    this.secondSide = sides[0].columns.samples.length;
    /** @param {keyof Columns} name */
    const joined = (name) => sides[0].columns[name].concat(sides[1]?.columns[name] ?? []);
    this.samples = new Float64Array(joined("samples"));
    this.weight = new Float64Array(joined("weight"));
    this.tid = new Int32Array(joined("tid"));
    this.cpu = new Int32Array(joined("cpu"));
    this.slice = new Int32Array(joined("slice"));
    this.rowCount = this.samples.length;
    this.isLarge = this.rowCount > LARGE_ROW_COUNT;
    this.weighted = this.weight.some((weight, row) => weight !== this.samples[row]);
    /** Also where a choice of time has left the rows less. */
    this.wholeWeight = this.weight.reduce((sum, weight) => sum + weight, 0);
    this.log = sides.length === 1 && sides[0].log?.count ? sides[0].log : null;

    /** @type {Profile | null} the one with every frame, if this one has some folded away */
    this.unfolded = null;
    this.starts = new Int32Array(this.rowCount + 1);
    /** Frames, and beside them their symbols. */
    this.path = sides[1] ? new Int32Array(sides[0].path.length + sides[1].path.length) :
      sides[0].path;
    this.symbolPath = new Int32Array(this.path.length);
    sides.forEach((side, index) => this.addSide(side, index * this.secondSide));
  }

  /**
   * @param {Side} side
   * @param {number} firstRow
   */
  addSide(side, firstRow) {
    const firstFrame = this.frames.length;
    side.frames.forEach((frame) => this.addFrame(frame));
    const offset = this.starts[firstRow];
    side.starts.forEach((start, row) => {
      this.starts[firstRow + row] = offset + start;
    });
    this.addPath(side.path, offset, firstFrame);
  }

  /**
   * @param {Int32Array} frames
   * @param {number} offset
   * @param {number} firstFrame
   */
  addPath(frames, offset, firstFrame) {
    const { path, symbolPath } = this;
    const frameSymbols = new Int32Array(this.frameSymbols);
    for (let i = 0; i < frames.length; i++) {
      const frame = firstFrame + frames[i];
      path[offset + i] = frame;
      symbolPath[offset + i] = frameSymbols[frame];
    }
  }

  /**
   * @param {string} key
   * @param {Frame} frame
   */
  addSymbol(key, frame) {
    let symbol = this.symbolsByKey.get(key);
    if (!symbol) {
      symbol = new NamedSymbol(this.symbols.length, key, frame);
      this.symbols.push(symbol);
      this.symbolsByKey.set(key, symbol);
    } else if (symbol.kind === KIND.command) {
      // A function may have the name of its command.
      symbol.kind = frame.kind;
      symbol.frame = frame;
    }
    return symbol;
  }

  /** @param {Frame} frame */
  addFrame(frame) {
    let symbol = this.addSymbol(symbolKey(frame.name, frame.kind), frame);
    if (frame.module === STAND_IN) {
      // Like a thread's name, it is in no table and no group. No name has a newline.
      const drawnAs = symbol;
      symbol = this.addSymbol(`\n${drawnAs.key}`, { ...frame, kind: KIND.command });
      symbol.drawnAs = drawnAs;
    }
    this.frameSymbols.push(symbol.id);
    return this.frames.push(frame) - 1;
  }

  /** @param {[string, string][]} renamed keys, each with what the earlier side called it */
  recallNames(renamed) {
    for (const [key, formerName] of renamed) {
      const symbol = this.symbolsByKey.get(key);
      if (symbol) {
        symbol.formerName = formerName;
      }
    }
  }

  /** @param {[string, string][]} clones each one's key, and its function's name */
  joinClones(clones) {
    /** @type {Map<string, NamedSymbol>} */
    const leads = new Map();
    for (const [key, functionName] of new Map(clones)) {
      const clone = this.symbolsByKey.get(key);
      if (clone) {
        const plainKey = symbolKey(functionName, clone.kind);
        const lead = this.symbolsByKey.get(plainKey) ?? leads.get(plainKey) ?? clone;
        leads.set(plainKey, lead);
        lead.functionName = functionName;
        lead.clones = lead === clone ? [clone] : [...lead.clones ?? [lead], clone];
        clone.lead = lead;
      }
    }
  }

  /** @param {number} frame */
  symbolOf(frame) {
    return this.symbols[this.frameSymbols[frame]];
  }
}
