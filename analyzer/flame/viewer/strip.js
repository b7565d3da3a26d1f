/** Samples over time. Dragging over it chooses the seconds that the graph shows. */

import { byId, html } from "./elements.js";
import { duration } from "./text.js";
import { choiceText, timesOf, viewTime } from "./time_choice.js";

/** @typedef {import("./scene.js").Scene} Scene */

const MOST_BARS = 1024;

export class Strip {
  /**
   * @param {import("./settings.js").Settings} settings
   * @param {import("./profile.js").Profile} profile
   * @param {(change: {time: string}) => void} go
   */
  constructor(settings, profile, go) {
    this.settings = settings;
    this.profile = profile;
    this.sliceSeconds = settings.sliceSeconds;
    let used = 1;
    this.eachPiece((_, slice) => {
      used = Math.max(used, slice + 1);
    });
    const recorded = settings.seconds / settings.sliceSeconds;
    /** In slices. A recording ends within its last, which would look like a lull at full width. */
    this.length = recorded > used - 1 && recorded < MOST_BARS ? recorded : used;
    this.count = settings.sliceSeconds ? Math.ceil(this.length) : 0;
    this.element = byId("bars");
    this.bars = Array.from({ length: this.count }, (_, slice) => {
      const bar = html("div", "", html("i", "", html("b", "")));
      bar.style.flexGrow = String(this.partOf(slice));
      return bar;
    });
    this.element.append(...this.bars);
    this.time = "";
    byId("axis").firstElementChild?.replaceChildren(this.timeAt(0));
    byId("strip-end").textContent = this.timeAt(this.count);
    this.listen(go);
    this.listenToKeys(go);
  }

  /** @param {(row: number, slice: number, weight: number) => void} visit */
  eachPiece(visit) {
    const { log, slice, weight, weighted } = this.profile;
    if (log?.holdsSlices) {
      const length = Math.round(this.sliceSeconds * 1e6);
      for (let i = 0; i < log.count; i++) {
        visit(log.row[i], Math.floor(log.start[i] / length), weighted ? log.weight[i] : 1);
      }
    } else {
      slice.forEach((at, row) => visit(row, at, weight[row]));
    }
  }

  /**
   * How much of a slice was recorded.
   * @param {number} slice
   */
  partOf(slice) {
    return Math.min(1, this.length - slice);
  }

  /** @param {number} slice */
  timeAt(slice) {
    return duration(this.settings.offsetSeconds + Math.min(slice, this.length) * this.sliceSeconds);
  }

  /** @param {(change: {time: string}) => void} go */
  listen(go) {
    let anchor = -1;
    /** @param {PointerEvent} event @returns {[number, number]} */
    const dragged = (event) => {
      const { left, width } = this.element.getBoundingClientRect();
      const slice = Math.floor(((event.clientX - left) / width) * this.length);
      const here = Math.max(0, Math.min(this.count - 1, slice));
      anchor = anchor < 0 ? here : anchor;
      return [Math.min(anchor, here), Math.max(anchor, here) + 1];
    };
    this.element.addEventListener("pointerdown", (event) => {
      if (event.button === 0) {
        this.element.setPointerCapture(event.pointerId);
        this.choose(dragged(event));
      }
    });
    this.element.addEventListener("pointermove", (event) => {
      if (anchor >= 0) {
        this.choose(dragged(event));
      }
    });
    this.element.addEventListener("pointerup", (event) => {
      if (anchor >= 0) {
        const [from, to] = dragged(event);
        // A click clears a choice; where there is none, it chooses one slice.
        go({ time: to - from === 1 && this.time !== "" ? "" : this.timeOf([from, to]) });
      }
    });
    this.element.addEventListener("lostpointercapture", () => {
      anchor = -1;
      this.chooseTime();
    });
  }

  /**
   * The arrows move, with Shift they extend, and Enter chooses.
   * @param {(change: {time: string}) => void} go
   */
  listenToKeys(go) {
    const { element } = this;
    element.tabIndex = 0;
    element.setAttribute("role", "application");
    element.setAttribute("aria-label", "Time. The arrows move, Shift extends, Enter chooses.");
    byId("strip-hint").setAttribute("aria-live", "polite");
    let [anchor, here] = [0, 0];
    /** @returns {[number, number]} */
    const reached = () => [Math.min(anchor, here), Math.max(anchor, here) + 1];
    element.addEventListener("keydown", (event) => {
      const step = { ArrowLeft: -1, ArrowRight: 1, Home: -here, End: this.count }[event.key];
      if (step !== undefined && !event.altKey) {
        here = Math.max(0, Math.min(this.count - 1, here + step));
        anchor = event.shiftKey ? anchor : here;
        this.choose(reached());
      } else if (event.key === "Enter") {
        go({ time: this.timeOf(reached()) });
      } else {
        return;
      }
      event.preventDefault();
      event.stopPropagation();
    });
    element.addEventListener("blur", () => this.chooseTime());
  }

  /** @param {[number, number]} slices */
  timeOf([from, to]) {
    const times = [from, to].map((slice) => slice * this.sliceSeconds * 1e6);
    return to - from === this.count ? "" : viewTime(times, this.settings);
  }

  /** Without a log, the graph shows whole slices. */
  chooseTime() {
    const [from, to] = timesOf(this.time, this.settings)
      .map((time) => time / Math.round(this.sliceSeconds * 1e6));
    this.choose(this.profile.log ? [from, to] : [Math.floor(from), Math.ceil(to)]);
    if (from >= this.length || to <= Math.max(0, from)) {
      byId("strip-hint").textContent =
        choiceText(timesOf(this.time, this.settings), 0, this.settings);
    }
  }

  /** @param {[number, number]} slices */
  choose([from, to]) {
    this.bars.forEach((bar, slice) => {
      bar.className = to === Infinity ? "" : slice + 1 > from && slice < to ? "chosen" : "outside";
    });
    byId("strip-hint").textContent = to === Infinity ? "Drag to see only those seconds" :
      `${this.timeAt(from)} to ${this.timeAt(to)}`;
  }

  /** @param {Scene} scene */
  show({ tree, search, view }) {
    if (this.count < 2) {
      return;
    }
    const totals = new Float64Array(this.count);
    const matched = new Float64Array(this.count);
    const chosen = new Uint8Array(this.profile.rowCount);
    tree.anyTime.forEach((row) => {
      chosen[row] = 1;
    });
    this.eachPiece((row, slice, weight) => {
      totals[slice] += chosen[row] * weight;
      matched[slice] += chosen[row] * search.holds[row] * weight;
    });
    const tallest = Math.max(...totals) || 1;
    this.bars.forEach((bar, i) => {
      const total = /** @type {HTMLElement} */ (bar.firstChild);
      const height = Math.min(1, totals[i] / this.partOf(i) / tallest);
      total.style.height = totals[i] ? `max(1px, ${100 * height}%)` : "0";
      bar.title = `${this.timeAt(i)} to ${this.timeAt(i + 1)}`;
      /** @type {HTMLElement} */ (total.firstChild).style.height =
        `${(100 * matched[i]) / (totals[i] || 1)}%`;
    });
    this.time = view.time;
    this.chooseTime();
  }
}
