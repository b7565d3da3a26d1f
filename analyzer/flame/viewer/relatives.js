/** A function's callers and callees, counted as analyzer/report/callers.c counts them. */

import { symbolKey } from "./profile.js";

/** @typedef {import("./profile.js").NamedSymbol} NamedSymbol */

/**
 * A box of a small graph. Weights are by side.
 * @typedef {{symbol: NamedSymbol, weights: number[], children: Relative[]}} Relative
 */

/**
 * Gives each symbol the id of the one that stands for its clones and aliases; a stand-in gets -1.
 * @param {import("./profile.js").Profile} profile
 * @param {string[][]} aliases
 */
function functionIds({ symbols }, aliases) {
  const firstNames = new Map(aliases.flatMap((names) => names.map((name) => [name, names[0]])));
  /** @type {Map<string, number>} */
  const leads = new Map();
  return Int32Array.from(symbols, (symbol) => {
    const { lead } = symbol;
    const alias = firstNames.get(lead.functionName);
    const key = alias && symbolKey(alias, lead.kind);
    if (symbol.drawnAs !== symbol) {
      return -1;
    }
    if (key && !leads.has(key)) {
      leads.set(key, lead.id);
    }
    return (key ? leads.get(key) : undefined) ?? lead.id;
  });
}

/** @type {WeakMap<import("./tree.js").Tree, Int32Array>} */
const FUNCTION_IDS = new WeakMap();

export class Relatives {
  /**
   * @param {import("./tree.js").Tree} tree
   * @param {NamedSymbol} symbol
   * @param {string[][]} aliases
   */
  constructor(tree, symbol, aliases) {
    const { profile, firsts, order } = tree;
    const { starts, symbolPath } = profile;
    this.tree = tree;
    this.symbol = symbol;
    this.ids = FUNCTION_IDS.get(tree) ?? functionIds(profile, aliases);
    FUNCTION_IDS.set(tree, this.ids);
    this.subject = this.ids[symbol.id];
    /** @type {number[]} those that hold the function */
    this.rows = [];
    /** By row: the first frame of its outermost run of calls, and of its innermost. */
    this.outermost = new Int32Array(profile.rowCount);
    this.innermost = new Int32Array(profile.rowCount);
    const { ids, subject } = this;
    for (const row of order.slice().sort()) {
      for (let at = firsts[row], previous = -1; at < starts[row + 1]; at++) {
        const id = ids[symbolPath[at]];
        if (id === subject && previous !== subject) {
          this.outermost[row] ||= at;
          this.innermost[row] = at;
        }
        previous = id < 0 ? previous : id;
      }
      if (this.outermost[row]) {
        this.rows.push(row);
      }
    }
    this.weights = this.weigh(this.rows);
  }

  /** @param {number[]} rows */
  weigh(rows) {
    const { weight, secondSide } = this.tree.profile;
    const sums = [0, 0];
    for (const row of rows) {
      sums[row < secondSide ? 0 : 1] += weight[row];
    }
    return sums;
  }

  /**
   * The mean of the sides' shares.
   * @param {number[]} weights
   */
  size(weights) {
    const [first, second] = this.tree.shares(weights);
    return first + second;
  }

  /**
   * Callers run outward from the innermost run of calls, and callees inward from the outermost.
   * @param {boolean} ofCallers
   * @param {number} narrowest as a part of the function
   * @param {number} deepest
   * @returns {Relative}
   */
  graph(ofCallers, narrowest, deepest) {
    const { ids, subject, tree: { firsts, profile: { starts, symbolPath, symbols } } } = this;
    const cursors = (ofCallers ? this.innermost : this.outermost).slice();
    const step = ofCallers ? -1 : 1;
    const least = narrowest * this.size(this.weights);
    /** @type {(from: number, rows: number[], depth: number) => Relative[]} */
    const split = (from, rows, depth) => {
      /** @type {Map<number, number[]>} */
      const groups = new Map();
      // Neighbours mostly go the same way, so the latest group is kept at hand.
      let [latest, group] = [-1, rows];
      const passed = from === subject ? subject : -1;
      for (const row of depth < deepest ? rows : []) {
        for (let at = cursors[row] + step; at >= firsts[row] && at < starts[row + 1]; at += step) {
          const id = ids[symbolPath[at]];
          if (id >= 0 && id !== passed) {
            cursors[row] = at;
            if (id !== latest) {
              latest = id;
              groups.set(id, group = groups.get(id) ?? []);
            }
            group.push(row);
            break;
          }
        }
      }
      return Array.from(groups, ([id, own]) => ({ id, own, weights: this.weigh(own) }))
        .filter(({ weights }) => this.size(weights) >= least)
        .sort((one, other) => this.size(other.weights) - this.size(one.weights))
        .map(({ id, own, weights }) =>
          ({ symbol: symbols[id], weights, children: split(id, own, depth + 1) }));
    };
    return { symbol: this.symbol, weights: this.weights, children: split(subject, this.rows, 0) };
  }

  /**
   * By side and by function: the weight in which it is a relative, and in which it is a direct one.
   * @param {boolean} ofCallers
   */
  count(ofCallers) {
    const { ids, subject, tree: { firsts, profile } } = this;
    const { starts, symbolPath, weight, secondSide } = profile;
    const [totals, directs] = [0, 1].map(() => [0, 1].map(() => new Float64Array(ids.length)));
    const [lastTotal, lastDirect] = [0, 1].map(() => new Int32Array(ids.length).fill(-1));
    const step = ofCallers ? -1 : 1;
    for (const row of this.rows) {
      const side = row < secondSide ? 0 : 1;
      const from = (ofCallers ? this.innermost : this.outermost)[row] + step;
      for (let at = from, direct = true; at >= firsts[row] && at < starts[row + 1]; at += step) {
        const id = ids[symbolPath[at]];
        if (id < 0 || id === subject) {
          direct ||= id === subject && !ofCallers;
          continue;
        }
        totals[side][id] += lastTotal[id] === row ? 0 : weight[row];
        lastTotal[id] = row;
        if (direct && lastDirect[id] !== row) {
          directs[side][id] += weight[row];
          lastDirect[id] = row;
        }
        direct = false;
      }
    }
    return { totals, directs };
  }
}
