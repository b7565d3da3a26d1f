/** Draws a layout, and tells which box is under the pointer. */

import { MATCH_COLOUR } from "./colour.js";
import { byId, svg } from "./elements.js";
import { fitLabel } from "./label.js";
import { grouped, percent } from "./text.js";

/** @typedef {import("./layout.js").Box} Box */
/** @typedef {import("./layout.js").Layout} Layout */

const COLUMN_WIDTH = 0.602;
const LABEL_INSET = 3;
const NARROWEST_APART = 4;
const REMNANT_HEIGHT = 3;
/** Boxes beyond this many, the narrowest first, share one path for each colour. */
const ELEMENT_BUDGET = 1200;
/** So many rows are drawn on either side of the window; a stack may be 10,000 deep. */
const SPARE_ROWS = 100;

export class Graph {
  /**
   * @param {import("./settings.js").Settings} settings
   * @param {import("./colour.js").Painter} painter
   */
  constructor(settings, painter) {
    this.settings = settings;
    this.painter = painter;
    this.scroller = byId("graph");
    this.boxes = svg("g", { id: "boxes" });
    this.outline = svg("path", { id: "outline" });
    this.canvas = svg("svg", { "font-size": settings.fontSize, "font-family": settings.font },
      this.boxes, this.outline);
    this.scroller.append(this.canvas);
    /** @type {Layout | null} */
    this.layout = null;
    /** @type {import("./search.js").Search | null} */
    this.search = null;
    this.icicle = false;
    this.rowCount = 0;
    this.drawn = [0, 0];
    this.scroller.addEventListener("scroll", () => {
      const [first, last] = this.visibleRows();
      if (first < this.drawn[0] || last > this.drawn[1]) {
        this.paint();
      }
    });
  }

  get width() {
    return this.scroller.clientWidth;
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
    return [scrollTop, scrollTop + clientHeight].map((y) => y / this.settings.rowHeight);
  }

  /**
   * Makes room for a layout, and scrolls to its focus.
   * @param {Layout} layout
   * @param {boolean} icicle
   */
  place(layout, icicle) {
    const { rowHeight } = this.settings;
    const room = this.scroller.clientHeight;
    // While the window has room, a zoom leaves the root where it was.
    const kept = layout.focus.parent ? Math.min(this.rowCount, Math.floor(room / rowHeight)) : 0;
    this.layout = layout;
    this.icicle = icicle;
    this.rowCount = Math.max(layout.rows.length + 1, kept);
    const height = this.rowCount * rowHeight;
    this.canvas.setAttribute("height", String(height));
    const fromRoot = Math.max(0, Math.min((layout.focus.depth - 3) * rowHeight, height - room));
    this.scroller.scrollTop = icicle ? fromRoot : height - room - fromRoot;
  }

  paint() {
    const { layout, search } = this;
    if (!layout || !search) {
      return;
    }
    const [first, last] = this.visibleRows();
    this.drawn = [first - SPARE_ROWS, last + SPARE_ROWS];
    const boxes = layout.rows.filter((_, depth) => this.isDrawn(depth)).flat();
    const least = this.narrowestElement(boxes);
    const drawing = document.createDocumentFragment();
    /** @type {Map<string, string>} */
    const slivers = new Map();
    for (const box of boxes) {
      const matches = search.matches(box.node.symbol);
      const fill = matches ? MATCH_COLOUR : this.painter.colour(layout.tree, box.node);
      if (box.width > least) {
        drawing.append(this.element(layout, box, fill));
      } else {
        slivers.set(fill, (slivers.get(fill) ?? "") + this.shape(box));
      }
    }
    for (const [fill, d] of slivers) {
      drawing.append(svg("path", { d, fill, class: fill === MATCH_COLOUR ? "match" : "sliver" }));
    }
    drawing.append(...this.remnantPaths(layout, search));
    this.boxes.classList.toggle("searching", search.active);
    this.boxes.replaceChildren(drawing);
  }

  /** @param {number} depth */
  isDrawn(depth) {
    return this.rowOf(depth) + 1 >= this.drawn[0] && this.rowOf(depth) <= this.drawn[1];
  }

  /**
   * A box with room for a label is always an element of its own.
   * @param {Box[]} boxes
   */
  narrowestElement(boxes) {
    if (boxes.length <= ELEMENT_BUDGET) {
      return 0;
    }
    const widths = new Float64Array(boxes.map((box) => box.width)).sort();
    const labelled = 2 * LABEL_INSET + 3 * this.settings.fontSize * COLUMN_WIDTH;
    return Math.min(widths[widths.length - ELEMENT_BUDGET], labelled);
  }

  /** @param {Box} box */
  shape({ node, x, width }) {
    const { rowHeight } = this.settings;
    const inset = width >= NARROWEST_APART ? 0.25 : 0;
    const left = Math.round((x + inset) * 10) / 10;
    const right = Math.round((x + width - inset) * 10) / 10;
    return `M${left} ${this.rowOf(node.depth) * rowHeight}H${right}v${rowHeight - 1}H${left}z`;
  }

  /**
   * @param {Layout} layout
   * @param {Box} box
   * @param {string} fill
   */
  element({ tree, focus }, { node, x, width }, fill) {
    const { rowHeight, fontSize, contrast, offCpu, countName } = this.settings;
    const y = this.rowOf(node.depth) * rowHeight;
    const side = tree.profile.sideCount - 1;
    const weights = [node.first, node.second];
    const byWeight = offCpu || !tree.profile.weighted;
    const count = (byWeight ? weights : tree.sum(node, tree.profile.samples))[side];
    const share = percent(tree.shares(weights)[side]);
    const classes = [
      fill === MATCH_COLOUR ? "match" : "",
      node.depth < focus.depth ? "ancestor" : "",
      node.inlined ? "inlined" : "",
      contrast && node.second === 0 ? "vanished" : "",
    ];
    const inset = width >= NARROWEST_APART ? 0.25 : 0;
    const element = svg("g", { class: classes.join(" ").trim() },
      svg("title", {}, `${node.symbol?.key ?? "all"} (${grouped(count)} ${countName}, ${share})`),
      svg("rect", { x: x + inset, y, width: width - 2 * inset, height: rowHeight - 1, fill }));
    const columns = Math.floor((width - 2 * LABEL_INSET) / (fontSize * COLUMN_WIDTH));
    const label = fitLabel(node.symbol?.name ?? "all", columns);
    if (label) {
      const baseline = y + (rowHeight - 1) / 2 + fontSize * 0.35;
      element.append(svg("text", { x: x + LABEL_INSET, y: baseline }, label));
    }
    return element;
  }

  /**
   * A low strip stands for callees that are too narrow to draw, so that they do not pass for their
   * caller's own time. The part of it that holds matches is purple.
   * @param {Layout} layout
   * @param {import("./search.js").Search} search
   */
  remnantPaths({ remnants, tree, scales }, search) {
    const { rowHeight } = this.settings;
    let plain = "";
    let matched = "";
    for (const { x, width, depth, from, to } of remnants) {
      let matchedWidth = 0;
      for (let i = from; search.active && i < to; i++) {
        const row = tree.order[i];
        if (search.reach[row] >= depth) {
          matchedWidth += tree.profile.weight[row] * scales[row < tree.profile.secondSide ? 0 : 1];
        }
      }
      const y = this.rowOf(depth) * rowHeight + (this.icicle ? 0 : rowHeight - 1 - REMNANT_HEIGHT);
      /** @param {number} length */
      const strip = (length) => length < 0.2 || !this.isDrawn(depth) ? "" :
        `M${x.toFixed(1)} ${y}h${length.toFixed(1)}v${REMNANT_HEIGHT}h-${length.toFixed(1)}z`;
      plain += strip(width);
      matched += strip(matchedWidth);
    }
    return [
      svg("path", { d: plain, class: "remnant" }),
      svg("path", { d: matched, class: "match", fill: MATCH_COLOUR }),
    ];
  }

  /** @param {MouseEvent} event */
  boxUnder(event) {
    const { left, top } = this.canvas.getBoundingClientRect();
    const row = Math.floor((event.clientY - top) / this.settings.rowHeight);
    return this.layout?.boxAt(this.rowOf(row), event.clientX - left);
  }

  /** @param {Box[]} boxes */
  mark(boxes) {
    this.outline.setAttribute("d", boxes.map((box) => this.shape(box)).join(""));
  }

  /**
   * Scrolls a box into the window, and gives a point of it there.
   * @param {Box} box
   */
  reveal(box) {
    const { rowHeight } = this.settings;
    const { scrollTop, clientHeight } = this.scroller;
    const y = this.rowOf(box.node.depth) * rowHeight;
    this.scroller.scrollTop = Math.min(y, Math.max(scrollTop, y + rowHeight - clientHeight));
    const { left, top } = this.canvas.getBoundingClientRect();
    return { clientX: left + box.x + Math.min(box.width / 2, 40), clientY: top + y + rowHeight / 2 };
  }
}
