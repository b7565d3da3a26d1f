/** The colours of boxes, from the tables of analyzer/flame/palette.c. */

import { Changes } from "./changes.js";
import { KIND, RUNTIME_WORDS } from "./profile.js";
import { stateWeights } from "./states.js";

/** @typedef {import("./settings.js").Ramp} Ramp */
/** @typedef {import("./profile.js").NamedSymbol} NamedSymbol */

export const MATCH_COLOUR = "#d070f5";

/** @param {number} colour */
export function hex(colour) {
  return `#${colour.toString(16).padStart(6, "0")}`;
}

/**
 * @param {Ramp} ramp
 * @param {number} step from 0 to 255
 */
function rampColour({ from, to }, step) {
  let colour = 0;
  for (let shift = 0; shift < 24; shift += 8) {
    const mixed = ((from >> shift) & 255) * (255 - step) + ((to >> shift) & 255) * step;
    colour |= Math.floor(mixed / 255) << shift;
  }
  return hex(colour);
}

export class Painter {
  /** @param {import("./settings.js").Settings} settings */
  constructor(settings) {
    this.settings = settings;
    this.shades = settings.palette.map(({ pattern, ramp }) => ({ test: RegExp(pattern), ramp }));
    this.noise = hex(settings.colours.noise);
    this.likelyKernel = new Set(settings.likelyKernel);
    this.changes = settings.diff && new Changes(settings.diff);
    /** @type {Map<import("./profile.js").Frame, string>} */
    this.known = new Map();
  }

  /**
   * False for a kernel function when one side of a diff has no kernel stacks.
   * @param {NamedSymbol | null} symbol
   */
  isComparable(symbol) {
    return this.changes?.of(symbol).share !== "n/a";
  }

  /**
   * @param {import("./tree.js").Tree} tree
   * @param {import("./tree.js").TreeNode} node
   */
  colour(tree, node) {
    const { symbol, frame } = node;
    if (this.settings.byState && symbol) {
      return this.stateColour(stateWeights(tree, node, this.settings));
    }
    if (this.changes) {
      return this.changeColour(this.changes, symbol, tree.shares(node.weights));
    }
    return frame && symbol ? this.frameColour(frame, symbol) : hex(this.settings.colours.command);
  }

  /**
   * That of the state that has most of the time, fading to grey as its share falls to a third.
   * @param {number[]} weights by state
   */
  stateColour(weights) {
    const { colours, stateColours } = this.settings;
    const [most, total] = [Math.max(...weights), weights[0] + weights[1] + weights[2]];
    const lead = total > 0 ? (3 * most - total) / (2 * total) : 0;
    return rampColour({ from: colours.command, to: stateColours[weights.indexOf(most)] },
      Math.floor(255 * lead));
  }

  /**
   * @param {NamedSymbol} symbol
   * @param {number[]} shares before and after
   */
  symbolColour(symbol, shares) {
    const { byState, colours } = this.settings;
    if (byState) {
      return hex(colours.command);
    }
    return this.changes ? this.changeColour(this.changes, symbol, shares) :
      this.frameColour(symbol.frame, symbol);
  }

  /**
   * @param {Changes} changes
   * @param {NamedSymbol | null} symbol
   * @param {number[]} shares
   */
  changeColour(changes, symbol, shares) {
    const direction = changes.direction(changes.of(symbol), shares);
    if (direction === 0) {
      return this.noise;
    }
    const [before, after] = changes.measure(shares);
    const step = Math.floor(255 * (Math.abs(after - before) / Math.max(before, after) || 0));
    return rampColour(direction > 0 ? changes.diff.grew : changes.diff.shrank, step);
  }

  /**
   * @param {import("./profile.js").Frame} frame
   * @param {NamedSymbol} symbol
   */
  frameColour(frame, { key, hash }) {
    const { kind, module } = frame;
    if (kind === KIND.command || kind === KIND.marker) {
      return hex(this.settings.colours[kind === KIND.command ? "command" : "marker"]);
    }
    let colour = this.known.get(frame);
    if (!colour) {
      const origin = RUNTIME_WORDS.has(kind) ? `[${RUNTIME_WORDS.get(kind)}]` : module;
      const mark = this.likelyKernel.has(key) ? "_[k]" : origin.startsWith("[") ? origin : "";
      const subject = kind === KIND.kernel ? key : key + mark;
      const shade = this.shades.find(({ test }) => test.test(subject)) ?? this.shades[0];
      colour = rampColour(shade.ramp, (hash ^ (hash >>> 13) ^ (hash >>> 24)) & 255);
      this.known.set(frame, colour);
    }
    return colour;
  }
}
