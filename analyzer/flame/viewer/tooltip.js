/** All that is known of one box. */

import { amount, weightText } from "./amounts.js";
import { changeRows } from "./change_figures.js";
import { byId, html } from "./elements.js";
import { KIND } from "./profile.js";
import { STATE_WORDS, stateWeights } from "./states.js";
import { grouped, percent } from "./text.js";

/** @typedef {import("./tree.js").Tree} Tree */
/** @typedef {import("./tree.js").TreeNode} TreeNode */
/** @typedef {import("./scene.js").Scene} Scene */

const MARKER_MEANINGS = new Map([
  ["[incomplete]", "These stacks were cut short: their outer callers are not known."],
  ["[preempted]", "The thread could have run, and waited for a CPU."],
  ["[runnable]", "The thread had been woken, and waited for a CPU."],
  ["[blocked]", "The thread was asleep until something woke it."],
  ["[already blocked]", "The wait began before the recording did."],
  ["[not drawn]", "The graph that this was read from left these frames out."],
  ["[unknown]", "An address in no known file."],
]);

/**
 * The node's modules and source lines, the heaviest first.
 * @param {Tree} tree
 * @param {TreeNode} node
 */
function sourcesOf(tree, node) {
  const { profile } = tree;
  /** @type {Map<number, number>} */
  const byFrame = new Map();
  let total = 0;
  for (let i = node.from; node.parent && i < node.to; i++) {
    const row = tree.order[i];
    const frame = profile.path[tree.position(row, node.depth)];
    if (!tree.standsIn(row, node)) {
      byFrame.set(frame, (byFrame.get(frame) ?? 0) + profile.weight[row]);
      total += profile.weight[row];
    }
  }
  /** @param {(frame: import("./profile.js").Frame) => string} describe */
  const ranked = (describe) => {
    /** @type {Map<string, number>} */
    const shares = new Map();
    for (const [frame, weight] of byFrame) {
      const text = describe(profile.frames[frame]);
      shares.set(text, (shares.get(text) ?? 0) + weight / total);
    }
    shares.delete("");
    return [...shares].sort((one, other) => other[1] - one[1]);
  };
  return [
    ranked((frame) => frame.module),
    ranked(({ file, line }) => (file && line ? `${file}:${line}` : file)),
  ];
}

/** @param {[string, number][]} sources */
function sourceLines(sources) {
  const lines = sources.slice(0, 3).map(([text, share]) => html("div", "source", text,
    sources.length > 1 ? html("span", "", `${Math.round(100 * share)}%`) : ""));
  const more = sources.length - lines.length;
  return more > 0 ? [...lines, html("div", "source", `and ${more} more`)] : lines;
}

/**
 * A column's total over the rows that were sampled in the node's own code.
 * @param {Tree} tree
 * @param {TreeNode} node
 * @param {Float64Array} column
 */
function selfSum(tree, node, column) {
  return tree.sum(node, column, (row) =>
    tree.reversed ? node.depth === 1 : tree.position(row, node.depth + 1) < 0);
}

/** @param {string[]} cells */
function figureRow(...cells) {
  return html("tr", "", ...cells.map((cell, i) => html(i === 0 ? "th" : "td", "", cell)));
}

/**
 * @param {Scene} scene
 * @param {TreeNode} node
 */
function plainFigures(scene, node) {
  const { settings, tree, focus } = scene;
  const { samples, weight, weighted } = tree.profile;
  /** @type {(label: string, count: number, part: number) => HTMLElement} */
  const row = (label, count, part) => figureRow(label,
    percent(part / (tree.root.first || 1)), amount(settings, count, part),
    !weighted ? "" : settings.offCpu ? `${grouped(count)} samples` : weightText(settings, part));
  const rows = [
    row("Total", tree.sum(node, samples)[0], node.first),
    row(settings.selfHoldsCallees ? "Self, at most" : "Self",
      selfSum(tree, node, samples)[0], selfSum(tree, node, weight)[0]),
  ];
  (settings.wall ? stateWeights(tree, node, settings) : []).forEach((part, state) => {
    rows.push(figureRow(STATE_WORDS[state], percent(part / (tree.root.first || 1)),
      weightText(settings, part)));
  });
  const busy = scene.busyShare(node);
  if (busy >= 0) {
    rows.push(figureRow("Of busy time", percent(busy)));
  }
  if (focus.parent && node.depth > focus.depth) {
    rows.push(figureRow("Of the zoom", percent(node.first / focus.first)));
  }
  return rows;
}

/**
 * @param {Scene} scene
 * @param {import("./changes.js").Changes} changes
 * @param {TreeNode} node
 */
function changeFigures(scene, changes, node) {
  const { tree } = scene;
  const { box, whole } = changeRows(scene, changes, node, selfSum(tree, node, tree.profile.weight));
  const heading = html("th", "heading",
    `The function, by all its paths${scene.settings.partial ? " that this graph kept" : ""}`);
  heading.setAttribute("colspan", "4");
  return [
    ...box.map((cells) => figureRow(...cells)),
    ...(whole.length > 0 ? [html("tr", "", heading)] : []),
    ...whole.map((cells) => figureRow(...cells)),
  ];
}

/**
 * @param {Scene} scene
 * @param {TreeNode} node
 */
function kindOf({ settings }, { frame, inlined, symbol }) {
  const phrases = new Map([
    [KIND.kernel, " in the kernel"], [KIND.python, " in Python"], [KIND.java, " in Java"],
    [KIND.javascript, " in JavaScript"], [KIND.interpreter, " of the interpreter"],
  ]);
  if (!frame) {
    return "The whole graph";
  }
  if (frame.kind === KIND.command || frame.kind === KIND.marker) {
    return frame.kind === KIND.command ? "Thread name" : "Marker, not code";
  }
  return [
    settings.nameType.replace(/:\s*$/, ""),
    phrases.get(frame.kind) ?? "",
    inlined ? ", inlined into its caller" : "",
    symbol?.formerName ? `; before, ${symbol.formerName}` : "",
  ].join("");
}

export class Tooltip {
  constructor() {
    this.element = byId("tooltip");
    /** @type {TreeNode | null} */
    this.node = null;
  }

  /**
   * @param {Scene} scene
   * @param {TreeNode} node
   * @param {{clientX: number, clientY: number}} point
   */
  show(scene, node, { clientX, clientY }) {
    const { element } = this;
    if (node !== this.node) {
      this.node = node;
      const name = node.symbol?.name ?? "all";
      const { changes } = scene.painter;
      const figures = changes ? changeFigures(scene, changes, node) : plainFigures(scene, node);
      element.replaceChildren(
        html("div", "name", name),
        html("div", "kind", MARKER_MEANINGS.get(name) ?? kindOf(scene, node)),
        ...sourcesOf(scene.tree, node).flatMap(sourceLines),
        html("table", "", ...figures));
    }
    element.hidden = false;
    const { width, height } = element.getBoundingClientRect();
    const below = clientY + 18 + height < innerHeight;
    const x = Math.max(4, Math.min(clientX + 12, innerWidth - width - 8));
    const y = Math.max(4, below ? clientY + 18 : clientY - 14 - height);
    element.style.transform = `translate(${Math.round(x)}px, ${Math.round(y)}px)`;
  }

  hide() {
    this.node = null;
    this.element.hidden = true;
  }
}
