/** The panel on the chosen function: its callers and callees, or its code. */

import { revealHottest, viewAnnotation } from "./annotation_view.js";
import { byId, press } from "./elements.js";
import { viewRelatives } from "./relative_view.js";

/** @typedef {import("./scene.js").Scene} Scene */

export class Details {
  /** @param {import("./controls.js").Go} go */
  constructor(go) {
    this.go = go;
    this.panel = byId("details");
    /** @type {unknown[]} all that its contents depend on */
    this.shown = [];
    byId("close-details").addEventListener("click", () => {
      go({ details: "hide" });
      byId("open-details").focus();
    });
    byId("open-details").addEventListener("click", () => {
      go({ details: "calls" });
      byId("close-details").focus();
    });
  }

  /** @param {Scene} scene */
  tabOf(scene) {
    const { chosen, view } = scene;
    if (!chosen || view.details === "hide") {
      return "";
    }
    return view.details === "code" && scene.annotationOf(chosen) ? "code" : "calls";
  }

  /**
   * Makes room for it, which must come before the graph is laid out. Code needs the whole width.
   * @param {Scene} scene
   */
  place(scene) {
    const tab = this.tabOf(scene);
    const beside = tab === "calls" && !byId("functions").hidden;
    this.panel.hidden = tab === "";
    this.panel.className = tab;
    this.panel.parentElement?.classList.toggle("details-beside", beside);
    byId("open-details").hidden = !scene.chosen || tab !== "";
    return beside ? "" : tab;
  }

  /** @param {Scene} scene */
  show(scene) {
    const { chosen, tree, view } = scene;
    const tab = this.tabOf(scene);
    const shown = [chosen, tree, tab, view.colours];
    if (!chosen || tab === "" || shown.every((part, at) => part === this.shown[at])) {
      return;
    }
    this.shown = shown;
    const body = byId("details-body");
    const hadFocus = body.contains(document.activeElement);
    const annotation = scene.annotationOf(chosen);
    const { share, sections } = viewRelatives(scene, chosen, ({ key }) => this.go({ fn: key }));
    byId("details-name").textContent = byId("details-name").title = chosen.functionName;
    byId("details-share").textContent = share;
    byId("details-tabs").hidden = !annotation;
    for (const button of byId("details-tabs").children) {
      press(button, button.getAttribute("value") === tab);
    }
    const parts = tab === "code" && annotation ? viewAnnotation(annotation) : sections();
    body.replaceChildren(...parts);
    body.querySelectorAll(".listing").forEach((section) => revealHottest(section, ".self"));
    if (hadFocus) {
      body.querySelector("button")?.focus();
    }
  }
}
