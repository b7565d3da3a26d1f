/** Everything that follows from a view. A change of view redoes only what depends on it. */

import { Painter } from "./colour.js";
import { foldInterpreter } from "./interpreter.js";
import { KIND } from "./profile.js";
import { Search } from "./search.js";
import { clean } from "./text.js";
import { Threads } from "./threads.js";
import { profileDuring } from "./time_choice.js";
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
    this.folded = foldInterpreter(profile);
    this.view = this.possible(view);
    this.tree = this.newTree();
    this.search = this.newSearch();
    /** @type {Search | null} */
    this.idle = null;
    this.focus = this.tree.find(this.view.zoom) ?? this.tree.root;
    this.chooseColours();
  }

  /** The function that the details are of. */
  get chosen() {
    const { view, tree, focus } = this;
    const symbol = view.fn ? tree.profile.symbolsByKey.get(view.fn) : focus.symbol;
    return symbol && symbol.kind !== KIND.command ? symbol.lead : null;
  }

  /** @param {import("./profile.js").NamedSymbol} lead */
  annotationOf(lead) {
    const names = (lead.clones ?? [lead]).map(({ name }) => name);
    return lead.kind === KIND.kernel ? undefined :
      this.settings.annotations?.find(({ name }) => names.includes(clean(name)));
  }

  chooseColours() {
    if (this.painter.changes) {
      this.painter.changes.byTime = this.view.colours === "time";
    }
  }

  /** A graph without its profile has lost the ends of its stacks if it left frames out. */
  get reversible() {
    return !this.settings.partial && !this.settings.chart;
  }

  get hasLog() {
    return this.threads.profile.log !== null && this.settings.sliceSeconds > 0;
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
      times: this.hasLog ? view.times : "strip",
      widths: this.settings.diff ? view.widths : "both",
      colours: this.settings.diff?.time ? view.colours : "share",
      list: this.settings.diff ? view.list : "all",
    };
  }

  newTree() {
    const { threads, view, settings } = this;
    const whole = view.interpreter === "fold" && this.folded ? this.folded : threads.profile;
    const profile = profileDuring(whole, view.time, settings);
    return new Tree(threads, view, profile, settings.chart);
  }

  newSearch() {
    return new Search(this.tree, this.view.s, this.view.case === "ignore", this.settings);
  }

  /**
   * The weight of the node's rows in which a CPU was busy, as a part of all such rows'. NaN where
   * the profile has no idle time.
   * @param {import("./tree.js").TreeNode} node
   * @param {Uint8Array} [counts] by row
   */
  busyShare(node, counts) {
    const { tree, settings } = this;
    const hasIdle = settings.groups.some(({ name, enters }) => name === "@idle" && enters.length);
    if (!hasIdle || settings.offCpu || settings.diff) {
      return NaN;
    }
    if (this.idle?.tree !== tree) {
      this.idle = new Search(tree, "@idle", false, settings);
    }
    const { holds } = this.idle;
    const [part] = tree.sum(node, tree.profile.weight, (row) => !holds[row] && counts?.[row] !== 0);
    return part / tree.sum(tree.root, tree.profile.weight, (row) => !holds[row])[0];
  }

  /** @param {View} view */
  change(view) {
    const old = this.view;
    this.view = this.possible(view);
    this.chooseColours();
    /** @param {(keyof View)[]} names */
    const changed = (...names) => names.some((name) => old[name] !== this.view[name]);
    if (changed("root", "interpreter", "threads", "thread", "cpu", "time")) {
      this.tree = this.newTree();
    }
    if (this.search.tree !== this.tree || changed("s", "case")) {
      this.search = this.newSearch();
    }
    this.focus = this.tree.find(this.view.zoom) ?? this.tree.root;
  }
}
