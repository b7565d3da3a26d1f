/** The search field, the switches and the groups' buttons. */

import { byId, html, press } from "./elements.js";
import { fitLabel } from "./label.js";
import { KIND, symbolKey } from "./profile.js";
import { exactQuery } from "./query.js";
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
 * In a diff, what vanished may be narrow, or far down the graph, so the heading names it.
 * @param {Scene} scene
 * @param {Go} go
 * @param {"gone" | "new"} list
 */
function offerOneSided(scene, go, list) {
  const { functions, leftOut } = scene.settings.diff?.[list] ?? { functions: [], leftOut: 0 };
  const { symbols, symbolsByKey } = scene.tree.profile;
  byId(list).hidden = functions.length === 0;
  for (const { name, kernel, share } of functions) {
    const lead = symbolsByKey.get(symbolKey(name, kernel ? KIND.kernel : KIND.user)) ??
      symbolsByKey.get(name) ?? symbols.find(({ functionName }) => functionName === name);
    const s = lead ? exactQuery(lead.clones ?? [lead]) : name;
    const button = html("button", "", html("span", list === "gone" ? "vanished" : "",
      fitLabel(name, 40)), ` ${(100 * share).toFixed(1)}%`);
    button.title = name;
    button.addEventListener("click", () => go({ s: scene.view.s === s ? "" : s }));
    byId(list).append(button);
  }
  if (leftOut > 0) {
    const more = html("button", "more", `and ${leftOut} more`);
    more.addEventListener("click", () => go({ list, table: "show" }));
    byId(list).append(more);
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
  offerOneSided(scene, go, "gone");
  offerOneSided(scene, go, "new");
  byId("apart").hidden = threads.length < 2;
  byId("threads").hidden = !named && threads.length < 2;
  byId("widths").hidden = !scene.settings.diff;
  byId("colours").hidden = !scene.settings.diff?.time;
  byId("lists").hidden = !scene.settings.diff;
  byId("page").classList.toggle("timed", Boolean(scene.settings.diff?.time));
  byId("of-timeline").hidden = !scene.hasLog;
  if (scene.settings.chart) {
    byId("across").textContent = "time";
  }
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
  byId("reset").addEventListener("click", () => go({ zoom: "", fn: "" }));
  byId("show-all").addEventListener("click", () => go({ time: "", thread: "", cpu: "" }));
  for (const id of ["reset", "show-all"]) {
    // Each hides itself, which would drop the focus.
    byId(id).addEventListener("click", () => byId("graph").focus());
  }
  byId("table").addEventListener("click",
    () => go({ table: byId("functions").hidden ? "show" : "hide" }));
  byId("unfold").addEventListener("click",
    () => press(byId("unfold"), byId("toolbar").classList.toggle("unfolded")));
  byId("ask").addEventListener("click", () => toggleHelp());
  byId("help").addEventListener("click", () => toggleHelp(false));
}

/** @type {HTMLElement | null} */
let focusBeforeHelp = null;

/**
 * While it shows, the rest of the page takes no focus.
 * @param {boolean} shown
 */
export function toggleHelp(shown = byId("help").hidden) {
  const help = byId("help");
  if (shown) {
    focusBeforeHelp = /** @type {HTMLElement | null} */ (document.activeElement);
  }
  help.hidden = !shown;
  for (const part of byId("page").children) {
    part.toggleAttribute("inert", shown && part !== help);
  }
  (shown ? help : focusBeforeHelp)?.focus();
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
    } else if (name !== "details") {
      press(element, element.value === view[name]);
    }
  }
  for (const button of byId("groups").children) {
    press(button, button.textContent === view.s);
  }
  press(byId("case"), view.case === "match");
  press(byId("table"), !byId("functions").hidden);
}
