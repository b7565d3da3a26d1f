/** Which symbols and rows a regular expression or a group picks out, by the rules of `report`. */

import { KIND } from "./profile.js";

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
      kind === KIND.kernel ? inKernel : kind === KIND.user ? elsewhere : ROLE.passes);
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

/**
 * @param {import("./profile.js").NamedSymbol} symbol
 * @param {RegExp} expression
 */
function symbolMatches(symbol, expression) {
  if (expression.test(symbol.name) || (symbol.formerName && expression.test(symbol.formerName))) {
    return true;
  }
  // The kernel's suffix may be asked for, but its "k" alone is no match.
  const found = symbol.kind === KIND.kernel ? expression.exec(symbol.key) : null;
  return found !== null && found.index + found[0].length === symbol.key.length;
}

export class Search {
  /**
   * @param {Tree} tree
   * @param {string} query
   * @param {boolean} ignoreCase
   * @param {Group[]} groups
   */
  constructor(tree, query, ignoreCase, groups) {
    const { profile } = tree;
    this.tree = tree;
    this.group = groups.find((group) => group.name === query);
    /** What is wrong with the query, or "". */
    this.fault = "";
    this.roles = new Uint8Array(profile.symbols.length);
    /** By row: whether it counts. */
    this.holds = new Uint8Array(profile.rowCount);
    /** By row: the depth of the match that is farthest from the root, or 0. */
    this.reach = new Int32Array(profile.rowCount);
    if (this.group) {
      this.roles = groupRoles(profile, this.group);
    } else if (query) {
      this.castExpression(query, ignoreCase, groups);
    }
    this.active = query !== "" && !this.fault && !this.group?.unavailable;
    if (this.active) {
      this.followRows();
    }
  }

  /**
   * @param {string} query
   * @param {boolean} ignoreCase
   * @param {Group[]} groups
   */
  castExpression(query, ignoreCase, groups) {
    try {
      const expression = new RegExp(query, ignoreCase ? "i" : "");
      for (const symbol of this.tree.profile.symbols) {
        this.roles[symbol.id] = symbolMatches(symbol, expression) ? ROLE.enters : ROLE.passes;
      }
    } catch (error) {
      this.fault = `Not a regular expression: ${String(error).split(": ").pop()?.toLowerCase()}`;
      return;
    }
    if (/^@[\w-]*$/.test(query) && !this.roles.includes(ROLE.enters)) {
      const near = groups.map((group) => group.name).filter((name) => name.startsWith(query));
      const names = near.length > 0 ? near : groups.map((group) => group.name);
      this.fault = `No such group. Try ${names.join(", ")}`;
    }
  }

  followRows() {
    const { roles, tree } = this;
    const { starts, symbolPath } = tree.profile;
    // Time is the user's until a kernel frame takes it, and no later frame gives it back.
    const fromRoot = this.group?.kind === "user";
    for (const row of tree.anyTime) {
      const first = tree.firsts[row];
      const end = starts[row + 1];
      let holds = fromRoot;
      let reach = 0;
      for (let at = first; at < end; at++) {
        const role = roles[symbolPath[at]];
        if (role === ROLE.enters) {
          holds ||= !fromRoot;
          reach = tree.reversed ? reach || end - at : at - first + 1;
        } else if (role === ROLE.leaves) {
          holds = false;
        }
      }
      this.holds[row] = Number(holds);
      this.reach[row] = holds ? reach : 0;
    }
  }

  /** @param {import("./profile.js").NamedSymbol | null} symbol */
  matches(symbol) {
    return this.active && symbol !== null && this.roles[symbol.id] === ROLE.enters;
  }

  /**
   * A column's total, by side, over the node's rows that count.
   * @param {import("./tree.js").TreeNode} node
   * @param {Float64Array} column
   */
  sum(node, column) {
    return this.tree.sum(node, column, (row) => this.holds[row]);
  }
}

/**
 * The expression that finds one symbol.
 * @param {import("./profile.js").NamedSymbol} symbol
 */
export function exactQuery(symbol) {
  return `^${symbol.name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}$`;
}
