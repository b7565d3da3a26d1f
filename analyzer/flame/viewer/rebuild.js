/** Rebuilds the stacks of a graph that carries no profile from its boxes. */

import { KIND, NOT_DRAWN, RUNTIME_WORDS, STAND_IN, emptyColumns } from "./profile.js";

/** @typedef {import("./profile.js").Side} Side */
/** @typedef {import("./profile.js").Frame} Frame */

/**
 * @typedef {object} DrawnBox
 * @property {Frame} frame
 * @property {number} parent
 * @property {number} start in a chart, the weight to its left
 * @property {number} end
 * @property {number[]} samples by side; at first with its children's, and in the end without
 * @property {number[]} weight
 * @property {number[] | undefined} self each side's own samples and weight, where it is given
 * @property {string | null} standIn the side whose stacks lack it
 */

/**
 * @param {Element} element
 * @param {string} countName
 */
function readBox(element, countName) {
  const title = element.firstElementChild?.textContent ?? "";
  const beforeCountName = title.slice(0, title.lastIndexOf(` ${countName}, `));
  const open = beforeCountName.lastIndexOf(" (");
  const count = beforeCountName.slice(open + 2).replaceAll(",", "");
  const key = title.slice(0, open);
  const marked = element.getAttribute("data-kind");
  const kernel = key.endsWith("_[k]");
  const runtime = element.getAttribute("data-runtime");
  const [runtimeKind] = [...RUNTIME_WORDS].find(([, word]) => word === runtime) ?? [KIND.user];
  const plainKind = kernel ? KIND.kernel : runtimeKind;
  /** @param {string} name */
  const bySide = (name) => (element.getAttribute(name) ?? count).split(" ").map(Number);
  return {
    frame: {
      name: kernel ? key.slice(0, -4) : key,
      kind: marked === "command" || marked === "marker" ? KIND[marked] : plainKind,
      inlined: marked === "inlined",
      module: element.getAttribute("data-module") ?? "",
      file: "",
      line: 0,
    },
    start: Number(element.getAttribute("data-start")),
    end: Number(element.getAttribute("data-start")) + bySide("data-weight")[0],
    samples: bySide("data-samples"),
    weight: bySide("data-weight"),
    self: element.getAttribute("data-self")?.split(" ").map(Number),
    standIn: element.getAttribute("data-stand-in"),
  };
}

/**
 * @param {Element} group the boxes, each before its children
 * @param {import("./settings.js").Settings} settings
 */
function readBoxes(group, settings) {
  /** @type {DrawnBox[]} */
  const boxes = [];
  /** @type {number[]} */
  const latestAtDepth = [];
  /** @param {Element} element */
  const top = (element) => Number(element.children[1].getAttribute("y"));
  const rootTop = top(group.children[0]);
  for (let element = group.firstElementChild; element; element = element.nextElementSibling) {
    const depth = Math.abs(top(element) - rootTop) / settings.rowHeight;
    const box = { ...readBox(element, settings.countName), parent: latestAtDepth[depth - 1] ?? -1 };
    latestAtDepth[depth] = boxes.push(box) - 1;
    for (let side = 0; depth > 0 && side < box.samples.length; side++) {
      boxes[box.parent].samples[side] -= box.samples[side];
      boxes[box.parent].weight[side] -= box.weight[side];
    }
  }
  return boxes;
}

/**
 * Moves what a box has beyond its own time to a child that stands for those left out.
 * @param {DrawnBox[]} boxes
 */
function addLeftOut(boxes) {
  const frame =
    { name: NOT_DRAWN, kind: KIND.marker, inlined: false, module: STAND_IN, file: "", line: 0 };
  boxes.forEach((box, parent) => {
    const { self } = box;
    if (self?.some((own, at) => own < (at % 2 ? box.weight : box.samples)[at >> 1])) {
      const samples = box.samples.map((all, side) => all - self[2 * side]);
      const weight = box.weight.map((all, side) => all - self[2 * side + 1]);
      boxes.push({ ...box, frame, parent, samples, weight, self: undefined });
      box.samples = samples.map((_, side) => self[2 * side]);
      box.weight = weight.map((_, side) => self[2 * side + 1]);
    }
  });
}

/**
 * In a chart, a box's own time lies in the gaps between its children. Gives each gap's box, and its
 * part of that box's own time, from left to right.
 * @param {DrawnBox[]} boxes
 */
function gapsInOrder(boxes) {
  /** @type {[number, number][]} */
  const gaps = [];
  let [open, reached] = [0, 0];
  /** @param {number} to */
  const addGap = (to) => {
    if (to > reached) {
      gaps.push([open, (to - reached) / boxes[open].weight[0]]);
      reached = to;
    }
  };
  for (let index = 1; index <= boxes.length; index++) {
    for (; open !== (boxes[index]?.parent ?? -1); open = boxes[open].parent) {
      addGap(boxes[open].end);
    }
    addGap(boxes[index]?.start ?? 0);
    open = index;
  }
  return gaps;
}

/**
 * @param {DrawnBox[]} boxes
 * @param {number} side
 * @param {import("./settings.js").Settings} settings
 * @returns {Side}
 */
function sideOf(boxes, side, { reversed, chart }) {
  const columns = emptyColumns();
  const starts = [0];
  /** @type {number[]} */
  const path = [];
  (chart ? gapsInOrder(boxes) : boxes.map((_, index) => [index, 1])).forEach(([index, part]) => {
    const box = boxes[index];
    if (box.samples[side] <= 0 && box.weight[side] <= 0) {
      return;
    }
    const stack = [];
    for (let at = index; at > 0; at = boxes[at].parent) {
      stack.push(at);
    }
    path.push(0);
    (reversed ? stack : stack.reverse()).forEach((frame) => path.push(frame));
    starts.push(path.length);
    columns.samples.push(box.samples[side] * part);
    columns.weight.push(box.weight[side] * part);
    columns.tid.push(0);
    columns.cpu.push(-1);
    columns.slice.push(0);
  });
  const frames = boxes.map(({ frame, standIn }) =>
    (standIn === String(side) ? { ...frame, module: STAND_IN } : frame));
  return { frames, path: new Int32Array(path), starts, columns, log: null };
}

/**
 * @param {Element} group
 * @param {import("./settings.js").Settings} settings
 */
export function rebuildSides(group, settings) {
  const boxes = readBoxes(group, settings);
  boxes[0].frame.kind = KIND.command;
  addLeftOut(boxes);
  return boxes[0].samples.map((_, side) => sideOf(boxes, side, settings));
}
