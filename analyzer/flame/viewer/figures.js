/** The shares of each function in a zoom, as the columns of the table. */

import { KIND } from "./profile.js";

/** @typedef {import("./scene.js").Scene} Scene */
/** @typedef {import("./profile.js").NamedSymbol} NamedSymbol */
/** @typedef {(one: NamedSymbol, other: NamedSymbol) => number} Order */

/**
 * @typedef {object} Column
 * @property {string} id
 * @property {string} label
 * @property {(symbol: number) => number} share
 */

/**
 * Each function's weight by side, in all and in its own code, counting a row once. It is kept under
 * the lead of its clones.
 * @param {import("./tree.js").Tree} tree
 * @param {import("./tree.js").TreeNode} focus
 */
export function weigh(tree, focus) {
  const { starts, symbolPath, symbols, weight, secondSide } = tree.profile;
  const totals = [new Float64Array(symbols.length), new Float64Array(symbols.length)];
  const selves = [new Float64Array(symbols.length), new Float64Array(symbols.length)];
  const lastRow = new Int32Array(symbols.length).fill(-1);
  const leads = new Int32Array(symbols.length);
  for (let id = 0; id < symbols.length; id++) {
    leads[id] = symbols[id].lead.id;
  }
  // In the order of the path, which memory serves much faster than the tree's.
  const inZoom = new Uint8Array(tree.profile.rowCount);
  for (let i = focus.from; i < focus.to; i++) {
    inZoom[tree.order[i]] = 1;
  }
  for (let row = inZoom.indexOf(1); row >= 0; row = inZoom.indexOf(1, row + 1)) {
    const side = row < secondSide ? 0 : 1;
    const total = totals[side];
    const end = starts[row + 1];
    const rowWeight = weight[row];
    for (let at = tree.firsts[row]; at < end; at++) {
      const symbol = leads[symbolPath[at]];
      if (lastRow[symbol] !== row) {
        lastRow[symbol] = row;
        total[symbol] += rowWeight;
      }
    }
    if (end > tree.firsts[row]) {
      selves[side][leads[symbolPath[end - 1]]] += rowWeight;
    }
  }
  const present = symbols.filter(({ id, kind }) => lastRow[id] >= 0 && kind !== KIND.command);
  return { totals, selves, present };
}

/** @type {WeakMap<import("./tree.js").Tree, ReturnType<typeof weigh>>} */
const WHOLE_WEIGHTS = new WeakMap();

/**
 * Users zoom out again and again, so a root's weights are kept.
 * @param {Scene} scene
 */
export function wholeWeights({ tree }) {
  const weights = WHOLE_WEIGHTS.get(tree) ?? weigh(tree, tree.root);
  WHOLE_WEIGHTS.set(tree, weights);
  return weights;
}

/**
 * The last is the one to sort by at first.
 * @param {Scene} scene
 * @param {ReturnType<typeof weigh>} weights
 * @returns {Column[]}
 */
export function columnsOf({ tree, settings, painter }, { totals, selves }) {
  const [first, second] = tree.shares([1, 1]);
  const { changes } = painter;
  if (!changes) {
    // A function's boxes that were left out had time of their own, too.
    const ownBound = settings.selfHoldsCallees ? "Self \u2248" : "Self \u2265";
    const [total, self] = settings.partial ? ["Total \u2265", ownBound] : ["Total", "Self"];
    return [
      { id: "total", label: total, share: (symbol) => totals[0][symbol] * first },
      { id: "self", label: self, share: (symbol) => selves[0][symbol] * first },
    ];
  }
  /** @param {number[]} wholes what all of each side counts as */
  const changeIn = ([before, after]) => (/** @type {number} */ symbol) =>
    (painter.isComparable(tree.profile.symbols[symbol]) ?
      totals[1][symbol] * second * after - totals[0][symbol] * first * before : 0);
  const time = { id: "time", label: "Time", share: changeIn(changes.seconds([1, 1])) };
  return [
    { id: "before", label: "Before", share: (symbol) => totals[0][symbol] * first },
    { id: "after", label: "After", share: (symbol) => totals[1][symbol] * second },
    { id: "change", label: "Change", share: changeIn([1, 1]) },
    ...(changes.byTime ? [time] : []),
  ];
}

/**
 * The functions that the view's list asks for. Growth is judged as the colours are.
 * @param {Scene} scene
 * @param {NamedSymbol[]} present
 * @param {Column[]} columns
 */
export function listedOf({ view: { list }, painter: { changes } }, present, [before, after]) {
  return list === "all" || !changes ? present : present.filter((symbol) => {
    const judgement = changes.of(symbol);
    const shares = [before.share(symbol.id), after.share(symbol.id)];
    const direction = changes.direction(judgement, shares);
    return list === "new" ? judgement.share === "appeared" :
      list === "gone" ? judgement.share === "vanished" : direction === (list === "grew" ? 1 : -1);
  });
}

/**
 * The largest first, by each column in turn, and then by name.
 * @param {Column[]} columns
 * @param {boolean} flipped
 * @param {import("./search.js").Search | null} leading its matches come before all others
 * @returns {Order}
 */
export function orderOf(columns, flipped, leading) {
  return (one, other) => {
    const lead = leading ?
      Number(leading.matchesFunction(other)) - Number(leading.matchesFunction(one)) : 0;
    let order = 0;
    for (let i = 0; lead === 0 && order === 0 && i < columns.length; i++) {
      order = Math.abs(columns[i].share(other.id)) - Math.abs(columns[i].share(one.id));
    }
    return lead || (flipped ? -1 : 1) * (order || (one.key < other.key ? -1 : 1));
  };
}

/**
 * Only these are sorted, since there may be a hundred thousand more.
 * @param {NamedSymbol[]} symbols
 * @param {Order} order
 * @param {number} count
 */
export function firstInOrder(symbols, order, count) {
  /** @type {NamedSymbol[]} */
  let best = [];
  /** @type {NamedSymbol | undefined} */
  let bar;
  for (const symbol of symbols) {
    if ((!bar || order(symbol, bar) < 0) && best.push(symbol) === 2 * count) {
      best = best.sort(order).slice(0, count);
      bar = best[count - 1];
    }
  }
  return best.sort(order).slice(0, count);
}
