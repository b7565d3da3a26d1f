/** The keyboard shortcuts. */

import { toggleHelp } from "./controls.js";
import { byId } from "./elements.js";
import { exactQuery } from "./query.js";

/** @typedef {import("./page.js").Page} Page */

/**
 * Escape undoes one thing at each press: a search being typed, the zoom, a search with the chosen
 * function, and then the choice of time, thread and CPU.
 * @param {Page} page
 */
function undoOne(page) {
  const { view } = page.scene;
  const searching = document.activeElement === byId("search");
  page.point(undefined);
  if (searching || ((view.s || view.fn) && !view.zoom)) {
    page.go({ s: "", fn: "" });
    byId("graph").focus();
  } else {
    page.go(view.zoom ? { zoom: "", fn: "" } : { time: "", thread: "", cpu: "" });
  }
}

/**
 * @param {Page} page
 * @param {string} key
 */
function moveCursor(page, key) {
  const { layout } = page.graph;
  const outward = page.scene.view.shape === "icicle" ? "ArrowDown" : "ArrowUp";
  const across = key === "ArrowLeft" ? "left" : key === "ArrowRight" ? "right" : "";
  const from = page.pointed;
  const box = from ? layout?.beside(from, across || (key === outward ? "outward" : "inward")) :
    layout?.boxOf(page.scene.focus);
  byId("graph").focus();
  if (box) {
    page.point(box, page.graph.reveal(box));
  }
}

/**
 * Steps through the matches that are drawn, from the widest.
 * @param {Page} page
 * @param {number} step
 */
function visitMatch(page, step) {
  const matches = page.graph.layout?.boxesWhere((symbol) => page.scene.search.matches(symbol));
  const from = page.pointed && matches ? matches.indexOf(page.pointed) : -1;
  const box = matches?.at(from < 0 ? 0 : (from + step) % matches.length);
  byId("graph").focus();
  if (box) {
    page.point(box, page.graph.reveal(box));
  }
}

/** @param {string} name */
async function copyName(name) {
  let outcome = "Copied";
  try {
    await navigator.clipboard.writeText(name);
  } catch {
    outcome = "This browser does not let the page copy";
  }
  byId("tooltip").querySelector(".kind")?.replaceChildren(outcome);
}

/**
 * @param {Page} page
 * @param {KeyboardEvent} event
 * @returns {(() => void) | undefined}
 */
function actionOf(page, { key, ctrlKey, metaKey, altKey, target }) {
  const tag = /** @type {Element} */ (target).localName;
  if (!byId("help").hidden) {
    return ["Escape", "Enter", "?"].includes(key) ? () => toggleHelp(false) : undefined;
  }
  const find = () => {
    byId("search").focus();
    /** @type {HTMLInputElement} */ (byId("search")).select();
  };
  if (ctrlKey || metaKey || altKey) {
    return key === "f" && !altKey ? find : undefined;
  }
  if (key === "Escape") {
    return () => undoOne(page);
  }
  if (tag === "input") {
    return key === "Enter" ? () => visitMatch(page, 0) : undefined;
  }
  if (key === "/" || key === "?") {
    return key === "/" ? find : () => toggleHelp();
  }
  if (tag === "select") {
    return undefined;
  }
  if (key.startsWith("Arrow")) {
    const scrolls = /** @type {Element} */ (target).closest("#functions, #details");
    return scrolls ? undefined : () => moveCursor(page, key);
  }
  if (key === "n" || key === "N") {
    return () => visitMatch(page, key === "n" ? 1 : -1);
  }
  const { pointed } = page;
  const symbol = pointed?.node.symbol;
  if (key === "c" && symbol) {
    return () => copyName(symbol.name);
  }
  if (key === "s" && symbol) {
    return () => page.go({ s: exactQuery([symbol]) });
  }
  if (key === "Enter" && pointed && tag !== "button") {
    return () => {
      page.zoom(pointed);
      const box = page.graph.layout?.boxOf(pointed.node);
      page.point(box, box && page.graph.reveal(box));
    };
  }
  return undefined;
}

/** @param {Page} page */
export function listenToKeys(page) {
  document.addEventListener("keydown", (event) => {
    const action = event.defaultPrevented ? undefined : actionOf(page, event);
    if (action) {
      event.preventDefault();
      action();
    }
  });
}
