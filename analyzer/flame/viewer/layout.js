/** Where the boxes of a zoom stand, row by row, in pixels from the left. */

import { NOT_DRAWN } from "./profile.js";

/** @typedef {import("./tree.js").TreeNode} TreeNode */
/** @typedef {{node: TreeNode, x: number, width: number}} Box */

/**
 * Neighbours that are each too narrow to draw, and the range of the tree's rows that they hold.
 * @typedef {{x: number, width: number, depth: number, from: number, to: number}} Remnant
 */

export class Layout {
  /**
   * @param {import("./tree.js").Tree} tree
   * @param {TreeNode} focus
   * @param {{width: number, narrowest: number, widths: string}} options
   */
  constructor(tree, focus, { width, narrowest, widths }) {
    this.tree = tree;
    this.focus = focus;
    this.width = width;
    this.narrowest = narrowest;
    // A zoom on code that one side lacks can take its widths only from the other.
    const lacks = widths === "before" ? focus.first === 0 : focus.second === 0;
    const [first, second] = tree.shares([
      Number(widths !== "after" || lacks),
      Number(widths !== "before" || lacks),
    ]);
    const scale = width / (focus.first * first + focus.second * second || 1);
    /** Pixels for a unit of each side's weight. */
    this.scales = [first * scale, second * scale];
    /** @type {Box[][]} by depth, from left to right */
    this.rows = [];
    /** @type {Remnant[]} */
    this.remnants = [];

    for (let node = /** @type {TreeNode | null} */ (focus); node; node = node.parent) {
      this.rows.push([{ node, x: 0, width }]);
    }
    this.rows.reverse();
    for (let parents = this.rows[focus.depth]; ;) {
      /** @type {Box[]} */
      const row = [];
      parents.forEach((parent) => this.placeChildren(parent, row));
      if (row.length === 0) {
        break;
      }
      this.rows.push(row);
      parents = row;
    }
  }

  /**
   * @param {Box} parent
   * @param {Box[]} row
   */
  placeChildren(parent, row) {
    let { x } = parent;
    /** @type {Remnant | null} */
    let remnant = null;
    for (const node of this.tree.childrenOf(parent.node)) {
      const width = node.first * this.scales[0] + node.second * this.scales[1];
      if (node.gap > 0) {
        x += node.gap * this.scales[0];
        remnant = null;
      }
      const leftOut = node.firstAbsent + node.secondAbsent > 0 && node.symbol?.key === NOT_DRAWN;
      if (width >= this.narrowest && width > 0 && !leftOut) {
        row.push({ node, x, width });
        remnant = null;
      } else if (remnant) {
        remnant.width += width;
        remnant.to = node.to;
      } else {
        remnant = { x, width, depth: node.depth, from: node.from, to: node.to };
        this.remnants.push(remnant);
      }
      x += width;
    }
  }

  /**
   * @param {number} depth
   * @param {number} x
   */
  boxAt(depth, x) {
    return this.rows[depth]?.find((box) => x >= box.x && x < box.x + Math.max(box.width, 1));
  }

  /**
   * The widest first.
   * @param {(symbol: import("./profile.js").NamedSymbol | null) => boolean} wanted
   */
  boxesWhere(wanted) {
    const found = [];
    for (const row of this.rows) {
      for (const box of row) {
        if (wanted(box.node.symbol)) {
          found.push(box);
        }
      }
    }
    return found.sort((one, other) => other.width - one.width);
  }

  /**
   * The last depth at which a box is so wide.
   * @param {number} width
   */
  depthOf(width) {
    const beyond = this.rows.findIndex((row) => row.every((box) => box.width < width));
    return (beyond < 0 ? this.rows.length : beyond) - 1;
  }

  /** @param {TreeNode} node */
  boxOf(node) {
    return this.rows[node.depth]?.find((box) => box.node === node);
  }

  /**
   * The neighbour in the same row, the parent, or the widest child.
   * @param {Box} box
   * @param {"left" | "right" | "inward" | "outward"} direction
   */
  beside(box, direction) {
    const { node } = box;
    if (direction === "inward") {
      return node.parent ? this.boxOf(node.parent) : undefined;
    }
    if (direction === "outward") {
      const children = (this.rows[node.depth + 1] ?? []).filter((at) => at.node.parent === node);
      return children.sort((one, other) => other.width - one.width)[0];
    }
    const row = this.rows[node.depth];
    return row[row.indexOf(box) + (direction === "left" ? -1 : 1)];
  }
}
