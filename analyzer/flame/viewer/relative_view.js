/** The small graphs of a function's callers and callees, each with a list of the direct ones. */

import { html } from "./elements.js";
import { Relatives } from "./relatives.js";
import { percent } from "./text.js";

/** @typedef {import("./scene.js").Scene} Scene */
/** @typedef {import("./profile.js").NamedSymbol} NamedSymbol */
/** @typedef {import("./relatives.js").Relative} Relative */

const NARROWEST_RELATIVE = 0.01;
const DEEPEST_RELATIVE = 32;
const MOST_LISTED = 40;

/** One of the two. */
class RelativeView {
  /**
   * @param {Scene} scene
   * @param {Relatives} relatives
   * @param {boolean} ofCallers
   * @param {(symbol: NamedSymbol) => void} choose
   */
  constructor(scene, relatives, ofCallers, choose) {
    this.scene = scene;
    this.relatives = relatives;
    this.ofCallers = ofCallers;
    this.choose = choose;
    this.counts = relatives.count(ofCallers);
  }

  /** @param {NamedSymbol} symbol */
  totalOf({ id }) {
    return this.counts.totals.map((side) => side[id]);
  }

  /**
   * @param {NamedSymbol} symbol
   * @param {number[]} weights
   */
  paint(symbol, weights) {
    const { painter, tree } = this.scene;
    const colour = painter.symbolColour(symbol, tree.shares(weights));
    const patch = html("i", colour === painter.noise ? "swatch noise" : "swatch");
    patch.style.background = colour;
    return patch;
  }

  /**
   * @param {Relative} relative
   * @param {number[]} parent its weights
   * @returns {HTMLElement}
   */
  branch({ symbol, weights, children }, parent) {
    const { scene, relatives } = this;
    const share = sharesText(scene, weights, symbol);
    // In a diff, one changed frame would colour all beyond it, so the colour is of all paths.
    const total = this.totalOf(symbol);
    const box = html("div", "relative", this.paint(symbol, total));
    const part = relatives.size(weights) / relatives.size(relatives.weights);
    if (part >= 0.06) {
      const hasRoom = part >= (scene.settings.diff ? 0.4 : 0.25);
      box.append(html("span", "", symbol.functionName), " ", hasRoom ? html("b", "", share) : "");
    }
    const elsewhere = relatives.size(total) > relatives.size(weights);
    box.title = `${symbol.functionName}\n${share} of the profile` +
      (elsewhere ? ` here, and ${sharesText(scene, total, symbol)} by all paths` : "");
    box.addEventListener("click", () => this.choose(symbol));
    const branch = html("div", "branch", box,
      ...children.map((each) => this.branch(each, weights)));
    branch.style.width = `${(100 * relatives.size(weights)) / relatives.size(parent)}%`;
    return branch;
  }

  /** @param {NamedSymbol} symbol */
  listed(symbol) {
    const { scene, relatives } = this;
    const total = this.totalOf(symbol);
    const button = html("button", "", symbol.functionName);
    button.title = symbol.functionName;
    button.addEventListener("click", () => this.choose(symbol));
    const direct = this.counts.directs.map((side) => side[symbol.id]);
    const figures = scene.settings.diff ? sharesText(scene, direct, symbol).split(" \u2192 ") : [
      sharesText(scene, total, symbol), sharesText(scene, direct, symbol),
      percent(total[0] / relatives.weights[0])];
    return html("tr", "", html("td", "", this.paint(symbol, total), button),
      ...figures.map((figure) => html("td", "", figure)));
  }

  element() {
    const { scene, relatives, ofCallers, counts: { directs } } = this;
    const title = ofCallers ? "Callers" : "Callees";
    const { children } = relatives.graph(ofCallers, NARROWEST_RELATIVE, DEEPEST_RELATIVE);
    const direct = scene.tree.profile.symbols
      .filter(({ id }) => directs[0][id] > 0 || directs[1][id] > 0)
      .map((symbol) => ({ symbol, size: relatives.size(directs.map((side) => side[symbol.id])) }))
      .sort((one, other) => other.size - one.size);
    const section = html("section", title.toLowerCase(),
      html("h3", "", title, html("span", "faint", direct.length ? "nearest at the top" : "none")));
    if (direct.length > 0) {
      const headings = scene.settings.diff ? ["Before", "After"] : ["Share", "Direct", "Of it"];
      const more = direct.length - MOST_LISTED;
      section.append(
        html("div", "small-graph", ...children.map((each) => this.branch(each, relatives.weights))),
        html("div", "direct", html("table", "",
          html("thead", "", html("tr", "", ...[`Direct ${title.toLowerCase()}`, ...headings]
            .map((heading) => html("th", "", heading)))),
          html("tbody", "", ...direct.slice(0, MOST_LISTED).map((row) => this.listed(row.symbol)))),
        more > 0 ? html("p", "faint", `and ${more} more`) : ""));
    }
    return section;
  }
}

/**
 * Of the whole profile; in a differential graph, before and after.
 * @param {Scene} scene
 * @param {number[]} weights
 * @param {NamedSymbol} symbol
 */
function sharesText({ tree, painter }, weights, symbol) {
  return tree.shares(weights).slice(0, tree.profile.sideCount)
    .map((share) => (share === 0 && !painter.isComparable(symbol) ? "n/a" : percent(share)))
    .join(" \u2192 ");
}

/**
 * @param {Scene} scene
 * @param {NamedSymbol} symbol
 * @param {(symbol: NamedSymbol) => void} choose
 */
export function viewRelatives(scene, symbol, choose) {
  const relatives = new Relatives(scene.tree, symbol, scene.settings.aliases);
  const bound = scene.settings.partial ? "at least " : "";
  return {
    share: bound + sharesText(scene, relatives.weights, symbol),
    sections: () => [true, false].map((ofCallers) =>
      new RelativeView(scene, relatives, ofCallers, choose).element()),
  };
}
