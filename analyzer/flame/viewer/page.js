/** Joins the parts of the page: a change of view goes to the address, the scene and the screen. */

import { defaultView, readAddress, writeAddress } from "./address.js";
import { showControls, startControls } from "./controls.js";
import { Details } from "./details.js";
import { byId } from "./elements.js";
import { Graph } from "./graph.js";
import { Layout } from "./layout.js";
import { Scene } from "./scene.js";
import { showHeading, showStatus } from "./status.js";
import { Table } from "./table.js";
import { TimePanel } from "./time_panel.js";
import { Tooltip } from "./tooltip.js";

/** @typedef {import("./layout.js").Box} Box */
/** @typedef {import("./address.js").View} View */

const WIDE_ENOUGH_FOR_TABLE = 1400;

export class Page {
  /**
   * @param {import("./settings.js").Settings} settings
   * @param {import("./profile.js").Profile} profile
   */
  constructor(settings, profile) {
    this.defaults = defaultView(settings);
    this.scene = new Scene(settings, profile, readAddress(this.defaults));
    /** @type {import("./controls.js").Go} */
    const go = (change, replace) => this.go(change, replace);
    this.graph = new Graph(this.scene.painter);
    this.timePanel = new TimePanel(this.scene, go);
    this.table = new Table(go, (symbol) => this.graph.mark(symbol));
    this.details = new Details(go);
    this.tooltip = new Tooltip();
    /** @type {Box | undefined} under the pointer, or reached with the arrows */
    this.pointed = undefined;
    this.laidOut = "";
    showHeading(settings);
    startControls(this.scene, go);
    this.listenToPointer();
    addEventListener("popstate", () => {
      this.scene.change(readAddress(this.defaults));
      this.show();
    });
    addEventListener("resize", () => {
      this.show();
      this.graph.follow();
    });
  }

  listenToPointer() {
    const { canvas } = this.graph;
    canvas.addEventListener("mousemove", (event) => this.point(this.graph.boxUnder(event), event));
    canvas.addEventListener("mouseleave", () => this.point(undefined));
    canvas.addEventListener("click", (event) => {
      const box = this.graph.boxUnder(event);
      if (box) {
        this.zoom(box);
      }
    });
    // The browser would show a box's title on top of our own tooltip.
    canvas.addEventListener("mouseover", (event) => {
      const box = /** @type {Element} */ (event.target).closest("#boxes > g");
      const title = box?.querySelector("title");
      if (box && title) {
        title.remove();
        box.addEventListener("mouseleave", () => box.prepend(title), { once: true });
      }
    });
  }

  /**
   * @param {Partial<View>} change
   * @param {boolean} replace the latest step of the history, and add none
   */
  go(change, replace = false) {
    const view = { ...this.scene.view, ...change };
    if (JSON.stringify(view) !== JSON.stringify(this.scene.view)) {
      writeAddress(view, this.defaults, replace);
      this.scene.change(view);
      this.show();
    }
  }

  /** @param {Box} box */
  zoom(box) {
    this.go({ zoom: this.scene.tree.idOf(box.node), fn: "" });
  }

  /**
   * @param {Box | undefined} box
   * @param {{clientX: number, clientY: number}} [where] the tooltip goes
   */
  point(box, where) {
    if (box !== this.pointed) {
      this.pointed = box;
      this.graph.mark(box?.node.symbol ?? null, box);
      this.table.mark(box?.node.symbol?.lead ?? null);
    }
    if (box && where) {
      this.tooltip.show(this.scene, box.node, where);
    } else {
      this.tooltip.hide();
    }
  }

  show() {
    const { scene, graph } = this;
    const { view, settings, tree, focus } = scene;
    const showsTable = view.table ? view.table === "show" : innerWidth >= WIDE_ENOUGH_FOR_TABLE;
    byId("functions").hidden = !showsTable;
    this.point(undefined);
    showControls(view);
    showStatus(scene);
    this.timePanel.show(scene);
    const below = this.details.place(scene);

    const width = graph.scroller.clientWidth;
    const laidOut = [width, below, view.widths, view.shape, view.colours].join();
    if (graph.layout?.focus !== focus || laidOut !== this.laidOut) {
      this.laidOut = laidOut;
      const narrowest = settings.minimumPixels + settings.minimumShare * width;
      graph.place(new Layout(tree, focus, { width, narrowest, widths: view.widths }),
        view.shape === "icicle");
    }
    if (graph.search !== scene.search) {
      graph.showMatches(scene.search);
    }
    if (tree.profile.isLarge) {
      this.showPanelsLater();
    } else {
      this.showPanels();
    }
  }

  showPanels() {
    if (!this.table.panel.hidden) {
      this.table.show(this.scene);
    }
    this.details.show(this.scene);
  }

  /** Weighing a large profile's functions takes as long as drawing it, so the graph goes first. */
  showPanelsLater() {
    const { panel } = this.table;
    if (!panel.hasAttribute("aria-busy")) {
      panel.setAttribute("aria-busy", "true");
      requestAnimationFrame(() => setTimeout(() => {
        panel.removeAttribute("aria-busy");
        this.showPanels();
      }));
    }
  }
}
