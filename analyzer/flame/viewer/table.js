/** The hottest functions of the zoom. */

import { COLUMN_WIDTH } from "./drawing.js";
import { byId, html } from "./elements.js";
import { columnsOf, firstInOrder, listedOf, orderOf, weigh, wholeWeights } from "./figures.js";
import { fitLabel } from "./label.js";
import { exactQuery } from "./query.js";
import { duration, percent, points } from "./text.js";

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
    /** @type {NamedSymbol[]} those of them that the view lists */
    this.listed = [];
    /** @type {import("./figures.js").Order} */
    this.order = () => 0;
    /** @type {Map<NamedSymbol, HTMLElement>} */
    this.rows = new Map();
    /** @type {Scene | null} */
    this.scene = null;
    /** @type {import("./tree.js").TreeNode | null} */
    this.focus = null;
    this.sort = "";
    this.list = "";
    this.colours = "";
    this.width = 0;
    /** Enough to fill the panel. */
    this.firstRows = 0;
    /** @type {import("./search.js").Search | null} whose matches head the list */
    this.leading = null;
    /** The search that a click on a row last made. */
    this.clicked = "";
    byId("more").addEventListener("click", () => this.extend(this.rows.size + MORE_ROWS));
    this.panel.addEventListener("mouseleave", () => point(null));
    this.panel.addEventListener("keydown", (event) => this.moveFocus(event));
  }

  /**
   * Tab stops at one row, and the arrows go on from there.
   * @param {KeyboardEvent} event
   */
  moveFocus(event) {
    const step = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10 }[event.key];
    if (step) {
      event.preventDefault();
      const at = [...this.rows.values()].findIndex((row) => row.contains(document.activeElement));
      if (at + step >= this.rows.size) {
        this.extend(this.rows.size + MORE_ROWS);
      }
      const buttons = byId("rows").querySelectorAll("button");
      buttons[Math.max(0, Math.min(buttons.length - 1, at + step))]?.focus();
    }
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
      scene.view.list !== this.list || scene.view.colours !== this.colours ||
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
    if (scene.focus !== this.focus || scene.view.colours !== this.colours) {
      const weights = scene.focus.parent ? weigh(scene.tree, scene.focus) : wholeWeights(scene);
      this.columns = columnsOf(scene, weights);
      this.present = weights.present;
    }
    if (this.isStale(scene) || width !== this.width) {
      this.focus = scene.focus;
      ({ sort: this.sort, list: this.list, colours: this.colours } = scene.view);
      this.listed = listedOf(scene, this.present, this.columns);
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
    const headings = () => [...byId("columns").querySelectorAll("button")];
    const focused = headings().findIndex((button) => button === document.activeElement);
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
    headings()[focused]?.focus();
    this.rows.clear();
    byId("rows").replaceChildren();
    this.extend(this.firstRows);
  }

  /** @param {number} count */
  extend(count) {
    for (const symbol of firstInOrder(this.listed, this.order, count).slice(this.rows.size)) {
      const row = this.row(/** @type {Scene} */ (this.scene), symbol);
      this.rows.set(symbol, row);
      byId("rows").append(row);
    }
    byId("more").hidden = this.rows.size === this.listed.length;
    byId("none-listed").hidden = this.listed.length > 0;
    byId("rows").querySelector("button")?.setAttribute("tabindex", "0");
  }

  /**
   * @param {Scene} scene
   * @param {NamedSymbol} symbol
   */
  cells({ painter }, symbol) {
    const { changes } = painter;
    const shares = this.columns.map((column) => column.share(symbol.id));
    return this.columns.map(({ id }, i) => {
      if (shares[i] === 0 && !painter.isComparable(symbol)) {
        return html("td", "faint", "n/a");
      }
      if (!changes || i < 2) {
        const cell = html("td", shares[i] ? "share" : "faint", percent(shares[i]));
        const bar = Math.round((FIGURE_WIDTH - 16) * shares[i]);
        cell.style.backgroundSize = `${bar < 3 ? 0 : bar}px 2px`;
        return cell;
      }
      const verdict = changes.noiseWord(changes.of(symbol), shares.slice(0, 2), id === "time");
      const size = duration(Number(Math.abs(shares[i]).toPrecision(2)));
      const cell = html("td", verdict === "within noise" ? "faint" : "strong", id === "change" ?
        points(shares[i]) : ["\u2212", "", "+"][Math.sign(shares[i]) + 1] + size);
      cell.title = id === "change" ? verdict :
        `${changes.timeName}: ${changes.timesText(shares.slice(0, 2))}, ${verdict}`;
      return cell;
    });
  }

  /**
   * @param {Scene} scene
   * @param {NamedSymbol} symbol
   */
  row(scene, symbol) {
    const { painter, search } = scene;
    const shares = this.columns.slice(0, 2).map((column) => column.share(symbol.id));
    const cells = this.cells(scene, symbol);
    const colour = painter.symbolColour(symbol, shares);
    const swatch = html("i", colour === painter.noise ? "swatch noise" : "swatch");
    swatch.style.background = colour;
    const room = this.width - NAME_INSET - FIGURE_WIDTH * cells.length;
    const columns = Math.floor(room / (NAME_SIZE * COLUMN_WIDTH));
    const gone = painter.changes?.of(symbol).share === "vanished";
    const button = html("button", gone ? "vanished" : "", fitLabel(symbol.functionName, columns));
    button.tabIndex = -1;
    const name = html("td", "", swatch, button);
    const clones = symbol.clones ?? [symbol];
    name.title = clones.map(({ key }) => key).join("\n");
    const row = html("tr", search.matchesFunction(symbol) ? "match" : "", name, ...cells);
    row.classList.toggle("annotated", scene.annotationOf(symbol) !== undefined);
    const query = exactQuery(clones);
    row.addEventListener("click", () => {
      this.clicked = query;
      this.go(this.scene?.view.s === query ? { s: "", fn: "" } : { s: query, fn: symbol.key });
      row.scrollIntoView({ block: "nearest" });
    });
    row.addEventListener("mouseenter", () => this.point(symbol));
    button.addEventListener("focus", () => this.point(symbol));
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
