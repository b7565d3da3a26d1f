/** The search field, the switches and the groups' buttons. */

import { byId, html, press } from "./elements.js";
import { percent } from "./text.js";

/** @typedef {import("./scene.js").Scene} Scene */
/** @typedef {import("./address.js").View} View */
/** @typedef {(change: Partial<View>, replace?: boolean) => void} Go */

/** These change what a path in the tree means. */
const ENDS_ZOOM = ["root", "interpreter", "threads"];

/** Buttons and lists say in `data-view` which part of the view they set. */
function viewControls() {
  const found = /** @type {NodeListOf<HTMLButtonElement | HTMLSelectElement>} */ (
    document.querySelectorAll("#page [data-view]"));
  return Array.from(found, (element) =>
    ({ element, name: /** @type {keyof View} */ (element.dataset.view) }));
}

/**
 * @param {string} id
 * @param {import("./threads.js").Choice[]} choices
 */
function offer(id, choices) {
  const whole = choices.reduce((sum, choice) => sum + choice.weight, 0);
  byId(id).hidden = choices.length < 2;
  for (const choice of choices) {
    const option = html("option", "", `${choice.label}, ${percent(choice.weight / whole)}`);
    option.setAttribute("value", String(choice.id));
    byId(id).append(option);
  }
}

/**
 * A group that holds nothing here gets no button, but can still be typed.
 * @param {Scene} scene
 * @param {Go} go
 */
function offerGroups(scene, go) {
  const { groups } = scene.settings;
  const lacksKernel = groups.some(({ kind, unavailable }) => kind === "kernel" && unavailable);
  for (const { name, meaning, kind, enters, unavailable } of groups) {
    const always = name === "@softirq" || name === "@netfilter" || kind !== "functions";
    const pointless = unavailable || (kind === "user" && lacksKernel);
    if (!pointless && (always || enters.length > 0)) {
      const button = html("button", "", name);
      button.title = meaning;
      button.addEventListener("click", () => go({ s: scene.view.s === name ? "" : name }));
      byId("groups").append(button);
    }
  }
}

/**
 * @param {Scene} scene
 * @param {Go} go
 */
function listenToSearch(scene, go) {
  const field = /** @type {HTMLInputElement} */ (byId("search"));
  // One word typed is one step of the history, not a step for each letter.
  let typed = "";
  field.addEventListener("input", () => {
    const continues = typed !== "" && typed === location.href;
    go({ s: field.value }, continues);
    typed = location.href;
  });
  field.addEventListener("blur", () => {
    typed = "";
  });
  byId("case").addEventListener("click",
    () => go({ case: scene.view.case === "match" ? "ignore" : "match" }));
}

/**
 * @param {Scene} scene
 * @param {Go} go
 */
export function startControls(scene, go) {
  const { threads, cpus, named } = scene.threads;
  offer("thread", threads);
  offer("cpu", cpus);
  offerGroups(scene, go);
  byId("apart").hidden = threads.length < 2;
  byId("threads").hidden = !named && threads.length < 2;
  byId("widths").hidden = !scene.settings.diff;
  byId("of-changes").hidden = !scene.settings.diff;
  byId("interpreter").hidden = !scene.folded;
  byId("root").hidden = !scene.reversible;
  for (const { element, name } of viewControls()) {
    element.addEventListener(element.localName === "select" ? "change" : "click", () => {
      const endsZoom = ENDS_ZOOM.includes(name) && scene.view[name] !== element.value;
      go({ [name]: element.value, ...(endsZoom ? { zoom: "" } : {}) });
    });
  }
  listenToSearch(scene, go);
  byId("reset").addEventListener("click", () => go({ zoom: "", time: "", thread: "", cpu: "" }));
  byId("table").addEventListener("click",
    () => go({ table: byId("functions").hidden ? "show" : "hide" }));
  byId("unfold").addEventListener("click",
    () => press(byId("unfold"), byId("toolbar").classList.toggle("unfolded")));
  byId("ask").addEventListener("click", () => toggleHelp());
  byId("help").addEventListener("click", () => toggleHelp(false));
}

/** @param {boolean} [shown] */
export function toggleHelp(shown) {
  byId("help").hidden = !(shown ?? byId("help").hidden);
}

/** @param {View} view */
export function showControls(view) {
  const field = /** @type {HTMLInputElement} */ (byId("search"));
  if (field.value !== view.s) {
    field.value = view.s;
  }
  for (const { element, name } of viewControls()) {
    if (element.localName === "select") {
      element.value = view[name];
    } else {
      press(element, element.value === view[name]);
    }
  }
  for (const button of byId("groups").children) {
    press(button, button.textContent === view.s);
  }
  press(byId("case"), view.case === "match");
  press(byId("table"), !byId("functions").hidden);
}
