/** The hottest functions of the zoom. */

import { byId, html } from "./elements.js";
import { fitLabel } from "./label.js";
import { KIND } from "./profile.js";
import { exactQuery } from "./search.js";
import { percent, points } from "./text.js";

/** @typedef {import("./scene.js").Scene} Scene */
/** @typedef {import("./profile.js").NamedSymbol} NamedSymbol */

/**
 * @typedef {object} Column
 * @property {string} id
 * @property {string} label
 * @property {(symbol: number) => number} share
 */

const PAGE = 60;
const NAME_COLUMNS = 34;

/**
 * Each symbol's weight by side, in all and in its own code, counting a row once.
 * @param {Scene} scene
 */
function weigh({ tree, focus }) {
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
function columnsOf({ tree, settings }, { totals, selves }) {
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

export class Table {
  /**
   * @param {(change: Partial<import("./address.js").View>) => void} go
   * @param {(symbol: NamedSymbol | null) => void} point
   */
  constructor(go, point) {
    this.go = go;
    this.point = point;
    this.panel = byId("functions");
    /** @type {Column[]} */
    this.columns = [];
    /** @type {NamedSymbol[]} */
    this.present = [];
    /** @type {NamedSymbol[]} */
    this.sorted = [];
    /** @type {Map<NamedSymbol, HTMLElement>} */
    this.rows = new Map();
    /** @type {Scene | null} */
    this.scene = null;
    /** @type {import("./tree.js").TreeNode | null} */
    this.focus = null;
    this.sort = "";
    byId("more").addEventListener("click", () => this.extend(this.rows.size + 5 * PAGE));
    this.panel.addEventListener("mouseleave", () => point(null));
  }

  /** @param {Scene} scene */
  show(scene) {
    this.scene = scene;
    if (scene.focus !== this.focus || scene.view.sort !== this.sort) {
      if (scene.focus !== this.focus) {
        const weights = weigh(scene);
        this.columns = columnsOf(scene, weights);
        this.present = weights.present.filter((symbol) => symbol.kind !== KIND.command);
      }
      this.focus = scene.focus;
      this.sort = scene.view.sort;
      this.arrange(scene);
    }
    for (const [symbol, row] of this.rows) {
      row.classList.toggle("match", scene.search.matches(symbol));
    }
  }

  /** @param {Scene} scene */
  arrange({ focus, settings }) {
    const flipped = this.sort.startsWith("-");
    const asked = this.sort.replace("-", "");
    const column = this.columns.find(({ id }) => id === asked) ?? this.columns.slice(-1)[0];
    const sortedBy = asked === "name" ? asked : column.id;
    const sizes = new Float64Array(this.present.length > 0 ? this.present.slice(-1)[0].id + 1 : 0);
    for (const { id } of this.present) {
      sizes[id] = Math.abs(column.share(id)) + 1e-12 * this.columns[0].share(id);
    }
    this.sorted = this.present.slice().sort(sortedBy === "name" ?
      (one, other) => (one.name < other.name ? -1 : 1) :
      (one, other) => sizes[other.id] - sizes[one.id]);
    if (flipped) {
      this.sorted.reverse();
    }
    const noun = settings.nameType.replace(/:\s*$/, "");
    const name = { id: "name", label: focus.parent ? `${noun}, in the zoom` : noun };
    byId("columns").replaceChildren(...[name, ...this.columns].map(({ id, label }) => {
      const button = html("button", "", label);
      button.addEventListener("click",
        () => this.go({ sort: id === sortedBy && !flipped ? `-${id}` : id }));
      const cell = html("th", "", button);
      if (id === sortedBy) {
        cell.setAttribute("aria-sort", flipped === (id === "name") ? "descending" : "ascending");
      }
      return cell;
    }));
    this.rows.clear();
    byId("rows").replaceChildren();
    this.extend(PAGE);
    this.panel.scrollTop = 0;
  }

  /** @param {number} count */
  extend(count) {
    for (const symbol of this.sorted.slice(this.rows.size, count)) {
      const row = this.row(/** @type {Scene} */ (this.scene), symbol);
      this.rows.set(symbol, row);
      byId("rows").append(row);
    }
    byId("more").hidden = this.rows.size === this.sorted.length;
  }

  /**
   * @param {Scene} scene
   * @param {NamedSymbol} symbol
   */
  row({ painter, search }, symbol) {
    const shares = this.columns.map((column) => column.share(symbol.id));
    const cells = this.columns.map(({ id }, i) => {
      if (id !== "change") {
        return html("td", shares[i] ? "" : "faint", percent(shares[i]));
      }
      const verdict = painter.verdict(symbol, shares);
      const cell = html("td", verdict === "significant" ? "strong" : "faint", points(shares[i]));
      cell.title = verdict;
      return cell;
    });
    const swatch = html("i", "swatch");
    swatch.style.background = painter.symbolColour(symbol, shares);
    const columns = NAME_COLUMNS - 8 * (cells.length - 2);
    const name = html("td", "", swatch, html("button", "", fitLabel(symbol.name, columns)));
    name.title = symbol.key;
    const row = html("tr", search.matches(symbol) ? "match" : "", name, ...cells);
    const query = exactQuery(symbol);
    row.addEventListener("click", () => this.go({ s: this.scene?.view.s === query ? "" : query }));
    row.addEventListener("mouseenter", () => this.point(symbol));
    return row;
  }

  /**
   * Shows the row of the function that is pointed at in the graph.
   * @param {NamedSymbol | null} symbol
   */
  mark(symbol) {
    this.panel.querySelector(".pointed")?.classList.remove("pointed");
    byId("pinned").replaceChildren();
    if (!symbol || !this.scene || this.panel.hidden || !this.present.includes(symbol)) {
      return;
    }
    const listed = this.rows.get(symbol);
    listed?.classList.add("pointed");
    const { top = -1, bottom = 0 } = listed?.getBoundingClientRect() ?? {};
    const view = this.panel.getBoundingClientRect();
    if (top < view.top || bottom > view.bottom) {
      // Scrolling under the pointer's every move would be restless, so its row comes to the foot.
      byId("pinned").append(this.row(this.scene, symbol));
    }
  }
}
