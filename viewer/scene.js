/** Everything that follows from a view. A change of view redoes only what depends on it. */

import { Painter } from "./colour.js";
import { Search } from "./search.js";
import { slicesOf } from "./strip.js";
import { Threads } from "./threads.js";
import { Tree } from "./tree.js";

/** @typedef {import("./address.js").View} View */

export class Scene {
  /**
   * @param {import("./settings.js").Settings} settings
   * @param {import("./profile.js").Profile} profile
   * @param {View} view
   */
  constructor(settings, profile, view) {
    this.settings = settings;
    this.painter = new Painter(settings);
    this.threads = new Threads(profile);
    this.view = this.possible(view);
    this.tree = this.newTree();
    this.search = this.newSearch();
    this.focus = this.tree.find(this.view.zoom) ?? this.tree.root;
  }

  /** A graph without its profile has lost the ends of its stacks if it left frames out. */
  get reversible() {
    return !this.settings.partial;
  }

  /**
   * A link made for another graph may ask for what this one cannot do.
   * @param {View} view
   */
  possible(view) {
    const { threads, cpus } = this.threads;
    const drawnRoot = this.settings.reversed ? "callees" : "callers";
    return {
      ...view,
      root: this.reversible ? view.root : drawnRoot,
      threads: view.threads === "apart" && threads.length < 2 ? "named" : view.threads,
      thread: threads.length < 2 ? "" : view.thread,
      cpu: cpus.length < 2 ? "" : view.cpu,
      time: this.settings.sliceSeconds ? view.time : "",
      widths: this.settings.contrast ? view.widths : "both",
    };
  }

  newTree() {
    return new Tree(this.threads, this.view, slicesOf(this.view.time, this.settings.sliceSeconds));
  }

  newSearch() {
    return new Search(this.tree, this.view.s, this.view.case === "ignore", this.settings.groups);
  }

  /** @param {View} view */
  change(view) {
    const old = this.view;
    this.view = this.possible(view);
    /** @param {(keyof View)[]} names */
    const changed = (...names) => names.some((name) => old[name] !== this.view[name]);
    if (changed("root", "threads", "thread", "cpu", "time")) {
      this.tree = this.newTree();
    }
    if (this.search.tree !== this.tree || changed("s", "case")) {
      this.search = this.newSearch();
    }
    this.focus = this.tree.find(this.view.zoom) ?? this.tree.root;
  }
}
