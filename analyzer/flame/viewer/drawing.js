/** The elements that show a layout. A search only recolours them. */

import { MATCH_COLOUR } from "./colour.js";
import { svg } from "./elements.js";
import { fitLabel } from "./label.js";
import { grouped, percent } from "./text.js";

/** @typedef {import("./layout.js").Box} Box */
/** @typedef {import("./layout.js").Layout} Layout */

export const COLUMN_WIDTH = 0.602;
const LABEL_INSET = 3;
const NARROWEST_APART = 4;
const REMNANT_HEIGHT = 3;
/** In pixels, the narrowest that can be seen. */
const FAINTEST = 0.5;
/** Boxes beyond this many, the narrowest first, share one path for each colour. */
const ELEMENT_BUDGET = 200;
/** In a small profile, up to this many boxes each get an element. */
const SMALL_GRAPH = 1200;

/** Paths count tenths of a pixel across, since whole numbers are much quicker to spell and read. */
export const IN_TENTHS = { transform: "scale(0.1 1)" };

/**
 * In tenths. A wide box stands on whole pixels, with one free at its end.
 * @param {Box} box
 */
function edges({ x, width }) {
  return width >= NARROWEST_APART ? [10 * Math.round(x), 10 * Math.round(x + width - 1)] :
    [Math.round(10 * x), Math.round(10 * (x + width))];
}

export class Drawing {
  /**
   * @param {import("./colour.js").Painter} painter
   * @param {Layout} layout
   * @param {(depth: number) => number} topOf a row, in pixels
   * @param {(depth: number) => boolean} isDrawn
   */
  constructor(painter, layout, topOf, isDrawn) {
    this.painter = painter;
    this.settings = painter.settings;
    this.layout = layout;
    this.topOf = topOf;
    this.remnants = layout.remnants.filter(({ depth, width }) => width > 0 && isDrawn(depth));
    /** @type {{box: Box, fill: string, group: SVGElement, rect: SVGElement}[]} */
    this.wide = [];
    /** @type {Box[]} */
    this.slivers = [];
    /** @type {Map<string, string>} */
    const paths = new Map();
    const boxes = /** @type {Box[]} */ ([]).concat(...layout.rows.filter((_, at) => isDrawn(at)));
    const least = this.narrowestElement(boxes);
    for (const box of boxes) {
      const fill = painter.colour(layout.tree, box.node);
      if (box.width > least) {
        this.addElement(box, fill);
      } else {
        this.slivers.push(box);
        paths.set(fill, (paths.get(fill) ?? "") + this.shape(box));
      }
    }
    this.narrowMatches = svg("path",
      { id: "narrow-matches", class: "match", fill: MATCH_COLOUR, ...IN_TENTHS });
    const strips = this.remnants.filter(({ width }) => width >= FAINTEST)
      .map((remnant) => this.strip(remnant, remnant.width));
    this.elements = [
      ...this.wide.map(({ group }) => group),
      ...Array.from(paths, ([fill, d]) =>
        svg("path", { d, fill, class: fill === painter.noise ? "noise" : "", ...IN_TENTHS })),
      svg("path", { d: strips.join(""), class: "remnant", ...IN_TENTHS }),
      this.narrowMatches,
    ];
  }

  /**
   * A box with room for a label is always an element of its own.
   * @param {Box[]} boxes
   */
  narrowestElement(boxes) {
    if (boxes.length <= (this.layout.tree.profile.isLarge ? ELEMENT_BUDGET : SMALL_GRAPH)) {
      return 0;
    }
    const widths = new Float64Array(boxes.map((box) => box.width)).sort();
    const labelled = 2 * LABEL_INSET + 3 * this.settings.fontSize * COLUMN_WIDTH;
    return Math.min(widths[widths.length - ELEMENT_BUDGET], labelled);
  }

  /** @param {Box} box */
  shape(box) {
    const [left, right] = edges(box);
    const height = this.settings.rowHeight - 1;
    return `M${left} ${this.topOf(box.node.depth)}H${right}v${height}H${left}z`;
  }

  /**
   * A low strip stands for callees that are too narrow to draw, so that they do not pass for their
   * caller's own time.
   * @param {import("./layout.js").Remnant} remnant
   * @param {number} width
   */
  strip({ x, depth }, width) {
    const top = this.topOf(depth);
    const y = top < this.topOf(0) ? top + this.settings.rowHeight - 1 - REMNANT_HEIGHT : top;
    const [left, right] = [Math.round(10 * x), Math.round(10 * (x + width))];
    return `M${left} ${y}H${right}v${REMNANT_HEIGHT}H${left}z`;
  }

  /** @param {import("./tree.js").TreeNode} node */
  title(node) {
    const { tree } = this.layout;
    const side = tree.profile.sideCount - 1;
    const { weights } = node;
    const byWeight = this.settings.offCpu || !tree.profile.weighted;
    const count = grouped((byWeight ? weights :
      tree.sum(node, tree.profile.samples, (row) => !tree.standsIn(row, node)))[side]);
    const share = percent(tree.shares(weights)[side]);
    return `${node.symbol?.key ?? "all"} (${count} ${this.settings.countName}, ${share})`;
  }

  /**
   * @param {Box} box
   * @param {string} fill
   */
  addElement(box, fill) {
    const { node, width } = box;
    const { rowHeight, fontSize } = this.settings;
    const [x, right] = edges(box).map((tenths) => tenths / 10);
    const y = this.topOf(node.depth);
    const rect = svg("rect", { x, y, width: right - x, height: rowHeight - 1, fill });
    const group = svg("g", {}, svg("title", {}, this.title(node)), rect);
    group.classList.toggle("ancestor", node.depth < this.layout.focus.depth);
    group.classList.toggle("noise", fill === this.painter.noise);
    group.classList.toggle("inlined", node.inlined);
    group.classList.toggle("vanished", this.painter.changes?.of(node.symbol).share === "vanished");
    const columns = Math.floor((width - 2 * LABEL_INSET) / (fontSize * COLUMN_WIDTH));
    const label = fitLabel(node.symbol?.name ?? "all", columns);
    if (label) {
      const baseline = Math.round(y + (rowHeight - 1) / 2 + fontSize * 0.33);
      group.append(svg("text", { x: x + LABEL_INSET, y: baseline }, label));
    }
    this.wide.push({ box, fill, group, rect });
  }

  /**
   * The width of the remnant's rows that hold a match in it or beyond.
   * @param {import("./layout.js").Remnant} remnant
   * @param {import("./search.js").Search} search
   */
  matchedWidth({ depth, from, to }, { reach }) {
    const { tree: { order, profile }, scales } = this.layout;
    let width = 0;
    for (let i = from; i < to; i++) {
      if (reach[order[i]] >= depth) {
        width += profile.weight[order[i]] * scales[order[i] < profile.secondSide ? 0 : 1];
      }
    }
    return width;
  }

  /** @param {import("./search.js").Search} search */
  showMatches(search) {
    for (const { box, fill, group, rect } of this.wide) {
      const matches = search.matches(box.node.symbol);
      if (matches !== group.classList.contains("match")) {
        group.classList.toggle("match", matches);
        rect.setAttribute("fill", matches ? MATCH_COLOUR : fill);
      }
    }
    const shapes = this.slivers.filter((box) => search.matches(box.node.symbol))
      .map((box) => this.shape(box));
    let marked = { depth: 0, to: 0 };
    for (const remnant of search.active ? this.remnants : []) {
      const { depth, x } = remnant;
      const covered = depth === marked.depth && x + remnant.width <= marked.to;
      const width = covered ? 0 : this.matchedWidth(remnant, search);
      if (width > 0) {
        marked = { depth, to: x + Math.max(width, FAINTEST) };
        shapes.push(this.strip(remnant, marked.to - x));
      }
    }
    this.narrowMatches.setAttribute("d", shapes.join(""));
  }
}
