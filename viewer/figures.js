/** The shares of each function in a zoom, as the columns of the table. */

/** @typedef {import("./scene.js").Scene} Scene */

/**
 * @typedef {object} Column
 * @property {string} id
 * @property {string} label
 * @property {(symbol: number) => number} share
 */

/**
 * Each symbol's weight by side, in all and in its own code, counting a row once.
 * @param {Scene} scene
 */
export function weigh({ tree, focus }) {
  const { starts, symbolPath, symbols, weight, secondSide } = tree.profile;
  const totals = [new Float64Array(symbols.length), new Float64Array(symbols.length)];
  const selves = [new Float64Array(symbols.length), new Float64Array(symbols.length)];
  const lastRow = new Int32Array(symbols.length).fill(-1);
  // In the order of the path, which memory serves much faster than the tree's.
  for (const row of tree.order.slice(focus.from, focus.to).sort()) {
    const side = row < secondSide ? 0 : 1;
    const total = totals[side];
    const end = starts[row + 1];
    for (let at = tree.firsts[row]; at < end; at++) {
      const symbol = symbolPath[at];
      if (lastRow[symbol] !== row) {
        lastRow[symbol] = row;
        total[symbol] += weight[row];
      }
    }
    if (end > tree.firsts[row]) {
      selves[side][symbolPath[end - 1]] += weight[row];
    }
  }
  return { totals, selves, present: symbols.filter((symbol) => lastRow[symbol.id] >= 0) };
}

/**
 * The last is the one to sort by at first.
 * @param {Scene} scene
 * @param {ReturnType<typeof weigh>} weights
 * @returns {Column[]}
 */
export function columnsOf({ tree, settings }, { totals, selves }) {
  const [first, second] = tree.shares([1, 1]);
  if (!settings.contrast) {
    return [
      { id: "total", label: "Total", share: (symbol) => totals[0][symbol] * first },
      { id: "self", label: "Self", share: (symbol) => selves[0][symbol] * first },
    ];
  }
  return [
    { id: "before", label: "Before", share: (symbol) => totals[0][symbol] * first },
    { id: "after", label: "After", share: (symbol) => totals[1][symbol] * second },
    {
      id: "change",
      label: "Change",
      share: (symbol) => totals[1][symbol] * second - totals[0][symbol] * first,
    },
  ];
}
