/** The hottest functions of the zoom. */

import { COLUMN_WIDTH } from "./drawing.js";
import { byId, html } from "./elements.js";
import { columnsOf, weigh } from "./figures.js";
import { fitLabel } from "./label.js";
import { KIND } from "./profile.js";
import { exactQuery } from "./search.js";
import { percent, points } from "./text.js";

/** @typedef {import("./scene.js").Scene} Scene */
/** @typedef {import("./profile.js").NamedSymbol} NamedSymbol */
/** @typedef {import("./figures.js").Column} Column */

const PAGE = 50;
/** In pixels, as page.css has them. */
const FIGURE_WIDTH = 66;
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
    /** @type {NamedSymbol[]} */
    this.sorted = [];
    /** @type {Map<NamedSymbol, HTMLElement>} */
    this.rows = new Map();
    /** @type {Scene | null} */
    this.scene = null;
    /** @type {import("./tree.js").TreeNode | null} */
    this.focus = null;
    this.sort = "";
    this.width = 0;
    /** @type {import("./search.js").Search | null} whose matches head the list */
    this.leading = null;
    /** The search that a click on a row last made. */
    this.clicked = "";
    byId("more").addEventListener("click", () => this.extend(this.rows.size + 5 * PAGE));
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

  /**
   * Scrolls to the top if the rows are about to change, and gives the table's width.
   * @param {Scene} scene
   */
  rewind(scene) {
    if (this.isStale(scene)) {
      this.panel.scrollTop = 0;
    }
    return this.panel.clientWidth;
  }

  /**
   * @param {Scene} scene
   * @param {number} width
   */
  show(scene, width) {
    this.scene = scene;
    if (scene.focus !== this.focus) {
      const weights = weigh(scene);
      this.columns = columnsOf(scene, weights);
      this.present = weights.present.filter((symbol) => symbol.kind !== KIND.command);
    }
    if (this.isStale(scene) || width !== this.width) {
      this.focus = scene.focus;
      this.sort = scene.view.sort;
      this.leading = this.leadingSearch(scene);
      this.width = width;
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
    const { leading } = this;
    if (leading) {
      this.sorted = [true, false].flatMap(
        (wanted) => this.sorted.filter((symbol) => leading.matches(symbol) === wanted));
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
    const swatch = html("i", "swatch");
    swatch.style.background = painter.symbolColour(symbol, shares);
    const room = this.width - NAME_INSET - FIGURE_WIDTH * cells.length;
    const columns = Math.floor(room / (NAME_SIZE * COLUMN_WIDTH));
    const name = html("td", "", swatch, html("button", "", fitLabel(symbol.name, columns)));
    name.title = symbol.key;
    const row = html("tr", search.matches(symbol) ? "match" : "", name, ...cells);
    const query = exactQuery(symbol);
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
      // Scrolling under the pointer's every move would be restless, so its row comes to the foot.
      byId("pinned").append(this.row(this.scene, symbol));
    }
  }
}
