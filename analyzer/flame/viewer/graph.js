/** The window on a layout: which rows it shows, and which box is under the pointer. */

import { Drawing, IN_TENTHS } from "./drawing.js";
import { byId, svg } from "./elements.js";

/** @typedef {import("./layout.js").Box} Box */
/** @typedef {import("./layout.js").Layout} Layout */

/** So many rows are drawn on either side of the window; a stack may be 10,000 deep. */
const SPARE_ROWS = 100;
/** In pixels. Towers narrower than this are not worth scrolling for. */
const NOTABLE_WIDTH = 8;
/** The trunk is the rows from the root in which one box has this much of the width. */
const TRUNK_SHARE = 0.9;

export class Graph {
  /** @param {import("./colour.js").Painter} painter */
  constructor(painter) {
    const { fontSize, font, rowHeight } = painter.settings;
    this.painter = painter;
    this.rowHeight = rowHeight;
    this.scroller = byId("graph");
    this.boxes = svg("g", { id: "boxes" });
    this.outline = svg("path", { id: "outline", ...IN_TENTHS });
    this.twins = svg("path", { id: "twins", ...IN_TENTHS });
    this.canvas = svg("svg", { "font-size": fontSize, "font-family": font },
      this.boxes, this.twins, this.outline);
    this.scroller.append(this.canvas);
    /** @type {Layout | null} */
    this.layout = null;
    /** @type {Drawing | null} */
    this.drawing = null;
    /** @type {import("./search.js").Search | null} */
    this.search = null;
    this.icicle = false;
    this.rowCount = 0;
    this.drawn = [0, 0];
    this.scroller.addEventListener("scroll", () => this.follow());
  }

  /**
   * Turns a depth into a row from the top, and back.
   * @param {number} depth
   */
  rowOf(depth) {
    return this.icicle ? depth : this.rowCount - 1 - depth;
  }

  visibleRows() {
    const { scrollTop, clientHeight } = this.scroller;
    return [scrollTop, scrollTop + clientHeight].map((y) => y / this.rowHeight);
  }

  /**
   * Shows a layout. If it is taller than the window, scrolls past the trunk to show more of the
   * leaves, but keeps the box that was zoomed on in view.
   * @param {Layout} layout
   * @param {boolean} icicle
   */
  place(layout, icicle) {
    const { rowHeight } = this;
    const room = this.scroller.clientHeight;
    const { focus, rows, width } = layout;
    // While the window has room, a zoom leaves the root where it was.
    const kept = focus.parent ? Math.min(this.rowCount, Math.floor(room / rowHeight)) : 0;
    this.layout = layout;
    this.icicle = icicle;
    this.rowCount = Math.max(rows.length + 1, kept);
    const height = this.rowCount * rowHeight;
    const needed = (layout.depthOf(NOTABLE_WIDTH) + 2) * rowHeight - room;
    const spared = (focus.parent ? focus.depth : layout.depthOf(TRUNK_SHARE * width)) - 2;
    const gained = Math.min(needed, spared * rowHeight);
    const fromRoot = gained > (focus.parent ? 0 : 2 * rowHeight) ? gained : 0;
    this.boxes.replaceChildren();
    this.drawing = null;
    this.canvas.setAttribute("height", String(height));
    this.scroller.scrollTop = icicle ? fromRoot : height - room - fromRoot;
    this.follow();
  }

  /** Keeps the rows around the window drawn, and shades an edge beyond which there are more. */
  follow() {
    const { layout } = this;
    const [first, last] = this.visibleRows();
    byId("stage").classList.toggle("more-above", first > (this.icicle ? 0.5 : 1));
    byId("stage").classList.toggle("more-below", last < this.rowCount - (this.icicle ? 1 : 0.5));
    if (!layout || (this.drawing && first >= this.drawn[0] && last <= this.drawn[1])) {
      return;
    }
    const [from, to] = [first - SPARE_ROWS, last + SPARE_ROWS];
    this.drawn = [from, to];
    this.drawing = new Drawing(this.painter, layout, (depth) => this.rowOf(depth) * this.rowHeight,
      (depth) => this.rowOf(depth) + 1 >= from && this.rowOf(depth) <= to);
    if (this.search?.tree === layout.tree) {
      this.drawing.showMatches(this.search);
    }
    this.boxes.replaceChildren(...this.drawing.elements);
  }

  /**
   * Colours the matches of a new search, and scrolls to the widest unless much of them is in view.
   * @param {import("./search.js").Search} search
   */
  showMatches(search) {
    this.search = search;
    const matches = this.layout?.boxesWhere((symbol) => search.matches(symbol)) ?? [];
    const [first, last] = this.visibleRows();
    const seen = matches.find(({ node }) =>
      this.rowOf(node.depth) >= first && this.rowOf(node.depth) + 1 <= last);
    if (matches.length > 0 && (seen?.width ?? 0) < matches[0].width / 4) {
      this.scroller.scrollTop =
        (this.rowOf(matches[0].node.depth) - (last - first) / 2) * this.rowHeight;
      this.follow();
    }
    this.boxes.classList.toggle("searching", search.active);
    this.drawing?.showMatches(search);
  }

  /** @param {MouseEvent} event */
  boxUnder(event) {
    // A click that assistive software makes has a target, but no coordinates.
    const target = /** @type {Element} */ (event.target).closest("#boxes > g");
    if (target) {
      return this.drawing?.wide.find(({ group }) => group === target)?.box;
    }
    const { left, top } = this.canvas.getBoundingClientRect();
    const row = Math.floor((event.clientY - top) / this.rowHeight);
    return this.layout?.boxAt(this.rowOf(row), event.clientX - left);
  }

  /**
   * Outlines a box, and more faintly the others of its function; without a box, all of them alike.
   * @param {import("./profile.js").NamedSymbol | null} symbol
   * @param {Box} [box]
   */
  mark(symbol, box) {
    const all = (symbol && this.layout?.boxesWhere((other) => other?.lead === symbol.lead)) ?? [];
    /** @param {Box[]} boxes */
    const shapes = (boxes) => boxes.map((each) => this.drawing?.shape(each)).join("");
    this.outline.setAttribute("d", shapes(box ? [box] : all));
    this.twins.setAttribute("d", shapes(box ? all.filter((other) => other !== box) : []));
  }

  /**
   * Scrolls a box into the window, and gives a point of it there.
   * @param {Box} box
   */
  reveal({ node, x, width }) {
    const { rowHeight } = this;
    const { scrollTop, clientHeight } = this.scroller;
    const y = this.rowOf(node.depth) * rowHeight;
    this.scroller.scrollTop =
      Math.min(y - rowHeight, Math.max(scrollTop, y + 2 * rowHeight - clientHeight));
    const { left, top } = this.canvas.getBoundingClientRect();
    return { clientX: left + x + Math.min(width / 2, 40), clientY: top + y + rowHeight / 2 };
  }
}
