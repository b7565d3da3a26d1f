/**
 * The call tree of the chosen rows. A node is a range of `order`, and is split into its children
 * only when they are asked for, so the cost follows what is on the screen.
 */

/** @typedef {import("./profile.js").Profile} Profile */
/** @typedef {import("./profile.js").NamedSymbol} NamedSymbol */
/** @typedef {import("./address.js").View} View */

export class TreeNode {
  /**
   * @param {TreeNode | null} parent
   * @param {NamedSymbol | null} symbol null at the root
   * @param {import("./profile.js").Frame | null} frame one of those that it stands for
   */
  constructor(parent, symbol, frame) {
    this.parent = parent;
    this.symbol = symbol;
    this.frame = frame;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    this.from = 0;
    this.to = 0;
    /** The weights of the first side and of the second. */
    this.first = 0;
    this.second = 0;
    /** Of those, in rows that have only a stand-in here. */
    this.firstAbsent = 0;
    this.secondAbsent = 0;
    /** In a chart: its parent's own weight between it and the child before it. */
    this.gap = 0;
    /** In every one of its rows. */
    this.inlined = parent !== null;
    /** @type {TreeNode[] | null} */
    this.children = null;
  }

  /** Its figures by side, where `first` and `second` are its width. */
  get weights() {
    return [this.first - this.firstAbsent, this.second - this.secondAbsent];
  }
}

/**
 * Continues the hash of a path.
 * @param {number} hash
 * @param {NamedSymbol} symbol
 */
function extendHash(hash, symbol) {
  const mixed = Math.imul(hash ^ symbol.hash, 0x9e3779b1) + symbol.key.length;
  return (mixed ^ (mixed >>> 15)) >>> 0;
}

/**
 * @param {TreeNode} one
 * @param {TreeNode} other
 */
function byName(one, other) {
  const a = /** @type {NamedSymbol} */ (one.symbol);
  const b = /** @type {NamedSymbol} */ (other.symbol);
  return a.name === b.name ? a.key.length - b.key.length : a.name < b.name ? -1 : 1;
}

export class Tree {
  /**
   * @param {import("./threads.js").Threads} threads
   * @param {View} view
   * @param {Profile} profile with only the weights of the view's time
   * @param {boolean} inOrder a flame chart: the rows keep their order, and only neighbours merge
   */
  constructor(threads, view, profile, inOrder) {
    this.profile = profile;
    this.inOrder = inOrder;
    this.reversed = view.root === "callees";
    /** By row: where its frames start in the profile's path. */
    this.firsts = new Int32Array(profile.rowCount);
    /** The rows of the chosen thread and CPU, at any time. */
    const anyTime = new Int32Array(profile.rowCount);
    let count = 0;
    const tid = view.thread === "" ? null : Number(view.thread);
    const cpu = view.cpu === "" ? null : Number(view.cpu);
    for (let row = 0; row < profile.rowCount; row++) {
      if (profile.tid[row] === (tid ?? profile.tid[row]) &&
          profile.cpu[row] === (cpu ?? profile.cpu[row])) {
        this.firsts[row] = threads.arrange(profile, row, view.threads);
        anyTime[count++] = row;
      }
    }
    this.anyTime = anyTime.subarray(0, count);
    this.order = view.time === "" ? this.anyTime.slice() : this.anyTime.filter(
      (row) => profile.samples[row] > 0 || profile.weight[row] > 0);
    this.root = new TreeNode(null, null, null);
    this.root.to = this.order.length;
    [this.root.first, this.root.second] = this.sum(this.root, profile.weight);

    this.rowChildren = new Int32Array(this.order.length);
    this.spare = new Int32Array(this.order.length);
    this.childOfSymbol = new Int32Array(profile.symbols.length).fill(-1);
    /** By symbol. */
    this.drawnAs = new Int32Array(profile.symbols.length);
    profile.symbols.forEach(({ drawnAs }, id) => {
      this.drawnAs[id] = drawnAs.id;
    });
    /** @type {Map<string, TreeNode>} */
    this.nodesById = new Map([["", this.root]]);
  }

  /**
   * Where the row's frame at a depth is in the profile's path; -1 beyond its last.
   * @param {number} row
   * @param {number} depth from 1
   */
  position(row, depth) {
    const first = this.firsts[row];
    const end = this.profile.starts[row + 1];
    if (depth > end - first) {
      return -1;
    }
    return this.reversed ? end - depth : first + depth - 1;
  }

  /**
   * @param {number} row one of the node's
   * @param {TreeNode} node
   */
  standsIn(row, { symbol, depth }) {
    return symbol !== null && this.profile.symbolPath[this.position(row, depth)] !== symbol.id;
  }

  /**
   * A column's total over the node's rows, by side.
   * @param {TreeNode} node
   * @param {Float64Array} column
   * @param {(row: number) => unknown} [counts]
   */
  sum(node, column, counts) {
    const sums = [0, 0];
    for (let i = node.from; i < node.to; i++) {
      const row = this.order[i];
      if (!counts || counts(row)) {
        sums[row < this.profile.secondSide ? 0 : 1] += column[row];
      }
    }
    return sums;
  }

  /**
   * Each side's weight as a part of that side's whole.
   * @param {number[]} weights
   * @param {TreeNode} whole
   */
  shares([first, second], whole = this.root) {
    return [first / (whole.first || 1), second / (whole.second || 1)];
  }

  /** @param {TreeNode} node */
  childrenOf(node) {
    node.children ??= this.inOrder ? this.splitInOrder(node) : this.split(node);
    return node.children;
  }

  /**
   * Each run of rows that go on to the same symbol is a child.
   * @param {TreeNode} node
   */
  splitInOrder(node) {
    const { path, symbolPath, symbols, frames, weight } = this.profile;
    /** @type {TreeNode[]} */
    const children = [];
    for (let i = node.from, gap = 0; i < node.to; i++) {
      const position = this.position(this.order[i], node.depth + 1);
      if (position < 0) {
        gap += weight[this.order[i]];
        continue;
      }
      let child = children.at(-1);
      if (child?.to !== i || child.symbol?.id !== symbolPath[position]) {
        child = new TreeNode(node, symbols[symbolPath[position]], frames[path[position]]);
        [child.from, child.gap, gap] = [i, gap, 0];
        children.push(child);
      }
      child.to = i + 1;
      child.first += weight[this.order[i]];
      child.inlined &&= frames[path[position]].inlined;
    }
    return children;
  }

  /**
   * Finds the node's children, and which of them each row goes on to. Leaves each child's count of
   * rows in its `to`.
   * @param {TreeNode} node
   */
  gather(node) {
    const { order, rowChildren, childOfSymbol, drawnAs } = this;
    const { path, symbolPath, symbols, frames, weight, secondSide } = this.profile;
    /** @type {TreeNode[]} */
    const found = [];
    for (let i = node.from; i < node.to; i++) {
      const row = order[i];
      const position = this.position(row, node.depth + 1);
      if (position < 0) {
        rowChildren[i] = -1;
        continue;
      }
      const symbol = drawnAs[symbolPath[position]];
      if (childOfSymbol[symbol] < 0) {
        const frame = frames[path[position]];
        childOfSymbol[symbol] = found.push(new TreeNode(node, symbols[symbol], frame)) - 1;
      }
      rowChildren[i] = childOfSymbol[symbol];
      const child = found[rowChildren[i]];
      child.to++;
      child.inlined &&= frames[path[position]].inlined;
      const absent = symbol === symbolPath[position] ? 0 : weight[row];
      if (row < secondSide) {
        child.first += weight[row];
        child.firstAbsent += absent;
      } else {
        child.second += weight[row];
        child.secondAbsent += absent;
      }
    }
    return found;
  }

  /**
   * Sorts the node's rows by child, with those that end here last.
   * @param {TreeNode} node
   */
  split(node) {
    const { order, spare, rowChildren } = this;
    const found = this.gather(node);
    const children = found.length > 1 ? found.slice().sort(byName) : found;
    let next = node.from;
    for (const child of children) {
      this.childOfSymbol[/** @type {NamedSymbol} */ (child.symbol).id] = -1;
      child.from = next;
      next += child.to;
      child.to = child.from;
    }
    if (children.length === 1 && next === node.to) {
      children[0].to = next;
      return children;
    }
    for (let i = node.from; i < node.to; i++) {
      spare[rowChildren[i] < 0 ? next++ : found[rowChildren[i]].to++] = order[i];
    }
    order.set(spare.subarray(node.from, node.to), node.from);
    return children;
  }

  /**
   * An id made of the node's depth and a hash of its path. It stays valid when other rows are
   * chosen.
   * @param {TreeNode} node
   */
  idOf(node) {
    const symbols = [];
    for (let at = node; at.parent && at.symbol; at = at.parent) {
      symbols.push(at.symbol);
    }
    if (symbols.length === 0) {
      return "";
    }
    const place = this.inOrder ? node.from : symbols.reduceRight(extendHash, 0);
    const id = `${node.depth}-${place.toString(36)}`;
    this.nodesById.set(id, node);
    return id;
  }

  /**
   * @param {number} depth
   * @param {number} place of one of the node's rows
   */
  findInOrder(depth, place) {
    /** @type {TreeNode | undefined} */
    let node = this.root;
    while (node && node.depth < depth) {
      node = this.childrenOf(node).find(({ from, to }) => place >= from && place < to);
    }
    return node;
  }

  /**
   * The node with an id from idOf; undefined if none of the chosen rows goes there.
   * @param {string} id
   */
  find(id) {
    if (this.nodesById.has(id)) {
      return this.nodesById.get(id);
    }
    const depth = parseInt(id, 10);
    const wanted = parseInt(id.split("-")[1], 36);
    if (this.inOrder) {
      return this.findInOrder(depth, wanted);
    }
    /** @type {(row: number, at: number) => NamedSymbol} */
    const symbolAt = (row, at) =>
      this.profile.symbols[this.profile.symbolPath[this.position(row, at)]].drawnAs;
    const found = this.order.find((row) => {
      if (!(depth > 0) || this.position(row, depth) < 0) {
        return false;
      }
      let hash = 0;
      for (let at = 1; at <= depth; at++) {
        hash = extendHash(hash, symbolAt(row, at));
      }
      return hash === wanted;
    });
    if (found === undefined) {
      return undefined;
    }
    let node = this.root;
    while (node.depth < depth) {
      const symbol = symbolAt(found, node.depth + 1);
      [node] = this.childrenOf(node).filter((child) => child.symbol === symbol);
    }
    this.nodesById.set(id, node);
    return node;
  }
}
