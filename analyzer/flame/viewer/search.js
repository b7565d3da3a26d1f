/** Which symbols and rows a regular expression or a group picks out, by the rules of `report`. */

import { KIND } from "./profile.js";
import { findSymbols } from "./query.js";

/** @typedef {import("./tree.js").Tree} Tree */
/** @typedef {import("./settings.js").Group} Group */

const ROLE = { passes: 0, enters: 1, leaves: 2 };

/**
 * @param {import("./profile.js").Profile} profile
 * @param {Group} group
 */
function groupRoles(profile, group) {
  if (group.kind !== "functions") {
    const inKernel = group.kind === "kernel" ? ROLE.enters : ROLE.leaves;
    const elsewhere = group.kind === "kernel" ? ROLE.passes : ROLE.enters;
    return Uint8Array.from(profile.symbols, ({ kind }) =>
      kind === KIND.kernel ? inKernel
        : kind === KIND.command || kind === KIND.marker ? ROLE.passes : elsewhere);
  }
  const roles = new Uint8Array(profile.symbols.length);
  for (const role of /** @type {const} */ (["enters", "leaves"])) {
    for (const key of group[role]) {
      const symbol = profile.symbolsByKey.get(key);
      if (symbol) {
        roles[symbol.id] = ROLE[role];
      }
    }
  }
  return roles;
}

export class Search {
  /**
   * @param {Tree} tree
   * @param {string} typed
   * @param {boolean} ignoreCase
   * @param {import("./settings.js").Settings} settings
   */
  constructor(tree, typed, ignoreCase, { groups, aliases }) {
    const query = typed.trim();
    const { profile } = tree;
    this.tree = tree;
    this.group = groups.find((group) => group.name === query);
    /** What is wrong with the query, or "". */
    this.fault = "";
    /** @type {string[]} What this kernel calls the function, where that is what was found. */
    this.otherNames = [];
    this.roles = new Uint8Array(profile.symbols.length);
    /** By row: whether it counts. */
    this.holds = new Uint8Array(profile.rowCount);
    /** By row: the depth of the match that is farthest from the root, or 0. */
    this.reach = new Int32Array(profile.rowCount);
    if (this.group) {
      this.roles = groupRoles(profile, this.group);
    } else if (query) {
      this.matchExpression(query, ignoreCase, groups);
      this.matchAliases(aliases.find((names) => names.includes(query)) ?? []);
    }
    this.active = query !== "" && !this.fault && !this.group?.unavailable;
    /** Some rows count only for a frame that is folded away. */
    this.findsFolded = false;
    if (this.active) {
      this.followRows();
    }
    if (this.active && !this.group && profile.unfolded) {
      this.followFolded(profile.unfolded);
    }
  }

  /**
   * @param {string} query
   * @param {boolean} ignoreCase
   * @param {Group[]} groups
   */
  matchExpression(query, ignoreCase, groups) {
    const { found, fault } = findSymbols(this.tree.profile, query, ignoreCase ? "i" : "");
    this.fault = fault;
    for (const { id } of found) {
      this.roles[id] = ROLE.enters;
    }
    if (/^@[\w-]*$/.test(query) && !this.roles.includes(ROLE.enters)) {
      const near = groups.map((group) => group.name).filter((name) => name.startsWith(query));
      const names = near.length > 0 ? near : groups.map((group) => group.name);
      this.fault = `No such group. Try ${names.join(", ")}`;
    }
  }

  /**
   * "No match" would be wrong for a function that is there under another name.
   * @param {string[]} names
   */
  matchAliases(names) {
    if (names.length === 0 || this.roles.includes(ROLE.enters)) {
      return;
    }
    const { symbols } = this.tree.profile;
    const found = symbols.filter((symbol) =>
      symbol.drawnAs === symbol && names.includes(symbol.name.split(".")[0]));
    for (const { id } of found) {
      this.roles[id] = ROLE.enters;
    }
    this.otherNames = found.map(({ name }) => name).sort();
  }

  /** A row counts by the last of its frames that has a role, so each is read from its end. */
  followRows() {
    const { roles, holds, reach } = this;
    const { anyTime, firsts, reversed, profile: { starts, symbolPath } } = this.tree;
    // A row counts for @user only if it has no kernel frame at all.
    const ofUser = this.group?.kind === "user";
    for (let i = 0; i < anyTime.length; i++) {
      const row = anyTime[i];
      const first = firsts[row];
      const end = starts[row + 1];
      let last = end - 1;
      while (last >= first && roles[symbolPath[last]] === ROLE.passes) {
        last--;
      }
      let counts = last >= first ? roles[symbolPath[last]] === ROLE.enters : ofUser;
      for (let at = first; ofUser && at < last; at++) {
        counts &&= roles[symbolPath[at]] !== ROLE.leaves;
      }
      holds[row] = Number(counts);
      if (counts && last >= first) {
        let earliest = first;
        while (reversed && roles[symbolPath[earliest]] !== ROLE.enters) {
          earliest++;
        }
        reach[row] = reversed ? end - earliest : last - first + 1;
      }
    }
  }

  /**
   * The matched share is the same whether or not the interpreter is folded.
   * @param {import("./profile.js").Profile} unfolded
   */
  followFolded({ starts, path, symbolPath, frames }) {
    const { roles, holds } = this;
    for (const row of this.tree.anyTime) {
      for (let at = starts[row] + 1; !holds[row] && at < starts[row + 1]; at++) {
        if (roles[symbolPath[at]] === ROLE.enters && frames[path[at]].kind === KIND.interpreter) {
          holds[row] = 1;
          this.findsFolded = true;
        }
      }
    }
  }

  /** @param {import("./profile.js").NamedSymbol | null} symbol */
  matches(symbol) {
    return this.active && symbol !== null && this.roles[symbol.id] === ROLE.enters;
  }

  /**
   * Whether the function or any of its clones matches.
   * @param {import("./profile.js").NamedSymbol} lead
   */
  matchesFunction(lead) {
    return lead.clones ? lead.clones.some((clone) => this.matches(clone)) : this.matches(lead);
  }

  findsOnlyKernel() {
    const { symbols } = this.tree.profile;
    return symbols.every((symbol) => symbol.kind === KIND.kernel || !this.matches(symbol));
  }

  /**
   * A column's total, by side, over the node's rows that count.
   * @param {import("./tree.js").TreeNode} node
   * @param {Float64Array} column
   */
  sum(node, column) {
    const { holds, tree: { order, profile: { secondSide } } } = this;
    const sums = new Float64Array(2);
    for (let i = node.from; i < node.to; i++) {
      const row = order[i];
      sums[row < secondSide ? 0 : 1] += holds[row] * column[row];
    }
    return [...sums];
  }
}
