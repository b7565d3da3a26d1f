/** The hottest functions of the zoom. */

import { COLUMN_WIDTH } from "./drawing.js";
import { byId, html } from "./elements.js";
import { columnsOf, firstInOrder, orderOf, weigh } from "./figures.js";
import { fitLabel } from "./label.js";
import { exactQuery } from "./search.js";
import { percent, points } from "./text.js";

/** @typedef {import("./scene.js").Scene} Scene */
/** @typedef {import("./profile.js").NamedSymbol} NamedSymbol */
/** @typedef {import("./figures.js").Column} Column */

const FEWEST_ROWS = 30;
const MORE_ROWS = 300;
/** In pixels, as page.css has them. */
const FIGURE_WIDTH = 66;
const ROW_HEIGHT = 20;
const NAME_INSET = 26;
const NAME_SIZE = 11;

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
    /** @type {import("./figures.js").Order} */
    this.order = () => 0;
    /** @type {Map<NamedSymbol, HTMLElement>} */
    this.rows = new Map();
    /** @type {Scene | null} */
    this.scene = null;
    /** @type {import("./tree.js").TreeNode | null} */
    this.focus = null;
    this.sort = "";
    this.width = 0;
    /** Enough to fill the panel. */
    this.firstRows = 0;
    /**
     * Users zoom out again and again, so a root's weights are kept.
     * @type {WeakMap<import("./tree.js").TreeNode, ReturnType<typeof weigh>>}
     */
    this.whole = new WeakMap();
    /** @type {import("./search.js").Search | null} whose matches head the list */
    this.leading = null;
    /** The search that a click on a row last made. */
    this.clicked = "";
    byId("more").addEventListener("click", () => this.extend(this.rows.size + MORE_ROWS));
    this.panel.addEventListener("mouseleave", () => point(null));
  }

  /**
   * A search brings its matches to the top, unless it came from a row, which must stay in place.
   * @param {Scene} scene
   */
  leadingSearch({ search, view }) {
    if (view.s !== "" && view.s === this.clicked && this.leading?.tree === search.tree) {
      return this.leading;
    }
    return search.active && view.s !== this.clicked ? search : null;
  }

  /** @param {Scene} scene */
  isStale(scene) {
    return scene.focus !== this.focus || scene.view.sort !== this.sort ||
      this.leadingSearch(scene) !== this.leading;
  }

  /** @param {Scene} scene */
  show(scene) {
    // Read sizes before changing the DOM, since each read after a change forces a layout.
    if (this.isStale(scene)) {
      this.panel.scrollTop = 0;
    }
    const width = this.panel.clientWidth;
    this.firstRows = Math.max(FEWEST_ROWS, Math.ceil(this.panel.clientHeight / ROW_HEIGHT));
    this.scene = scene;
    if (scene.focus !== this.focus) {
      const { root } = scene.tree;
      const weights = this.whole.get(scene.focus) ?? weigh(scene);
      if (scene.focus === root) {
        this.whole.set(root, weights);
      }
      this.columns = columnsOf(scene, weights);
      this.present = weights.present;
    }
    if (this.isStale(scene) || width !== this.width) {
      this.focus = scene.focus;
      this.sort = scene.view.sort;
      this.leading = this.leadingSearch(scene);
      this.width = width;
      this.arrange(scene);
    }
    for (const [symbol, row] of this.rows) {
      row.classList.toggle("match", scene.search.matchesFunction(symbol));
    }
  }

  /** @param {Scene} scene */
  arrange({ focus, settings }) {
    const flipped = this.sort.startsWith("-");
    const asked = this.sort.replace("-", "");
    const column = this.columns.find(({ id }) => id === asked) ?? this.columns.slice(-1)[0];
    const sortedBy = asked === "name" ? asked : column.id;
    this.order = orderOf(sortedBy === "name" ? [] : [column, this.columns[0]], flipped,
      this.leading);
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
    this.extend(this.firstRows);
  }

  /** @param {number} count */
  extend(count) {
    for (const symbol of firstInOrder(this.present, this.order, count).slice(this.rows.size)) {
      const row = this.row(/** @type {Scene} */ (this.scene), symbol);
      this.rows.set(symbol, row);
      byId("rows").append(row);
    }
    byId("more").hidden = this.rows.size === this.present.length;
  }

  /**
   * @param {Scene} scene
   * @param {NamedSymbol} symbol
   */
  row({ painter, search }, symbol) {
    const shares = this.columns.map((column) => column.share(symbol.id));
    const cells = this.columns.map(({ id }, i) => {
      if (shares[i] === 0 && !painter.isComparable(symbol)) {
        return html("td", "faint", "n/a");
      }
      if (id !== "change") {
        const cell = html("td", shares[i] ? "share" : "faint", percent(shares[i]));
        const bar = Math.round((FIGURE_WIDTH - 16) * shares[i]);
        cell.style.backgroundSize = `${bar < 3 ? 0 : bar}px 2px`;
        return cell;
      }
      const verdict = painter.verdict(symbol, shares);
      const cell = html("td", verdict === "significant" ? "strong" : "faint", points(shares[i]));
      cell.title = verdict;
      return cell;
    });
    const colour = painter.symbolColour(symbol, shares);
    const swatch = html("i", colour === painter.noise ? "swatch noise" : "swatch");
    swatch.style.background = colour;
    const room = this.width - NAME_INSET - FIGURE_WIDTH * cells.length;
    const columns = Math.floor(room / (NAME_SIZE * COLUMN_WIDTH));
    const name = html("td", "", swatch, html("button", "", fitLabel(symbol.functionName, columns)));
    const clones = symbol.clones ?? [symbol];
    name.title = clones.map(({ key }) => key).join("\n");
    const row = html("tr", search.matchesFunction(symbol) ? "match" : "", name, ...cells);
    const query = exactQuery(clones);
    row.addEventListener("click", () => {
      this.clicked = query;
      this.go({ s: this.scene?.view.s === query ? "" : query });
    });
    row.addEventListener("mouseenter", () => this.point(symbol));
    return row;
  }

  /**
   * Shows the row of the function that is pointed at in the graph.
   * @param {NamedSymbol | null} symbol
   */
  mark(symbol) {
    const listed = symbol ? this.rows.get(symbol) : undefined;
    const { top = -1, bottom = 0 } = listed?.getBoundingClientRect() ?? {};
    const view = symbol && this.panel.getBoundingClientRect();
    this.panel.querySelector(".pointed")?.classList.remove("pointed");
    byId("pinned").replaceChildren();
    if (!view || !this.scene || this.panel.hidden || !this.present.includes(symbol)) {
      return;
    }
    listed?.classList.add("pointed");
    if (top < view.top || bottom > view.bottom) {
      // Pin a copy of the row below the table, so that it need not scroll as the pointer moves.
      byId("pinned").append(this.row(this.scene, symbol));
    }
  }
}
