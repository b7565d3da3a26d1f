/** The verdicts of a differential graph, by the rules of analyzer/flame/diff_colours.h. */

import { duration } from "./text.js";

/** @typedef {import("./profile.js").NamedSymbol} NamedSymbol */
/** @typedef {import("./settings.js").Judgement} Judgement */

export class Changes {
  /** @param {import("./settings.js").DiffSettings} diff */
  constructor(diff) {
    this.diff = diff;
    /** @type {Judgement} */
    this.usual = { limits: diff.usualLimits, share: "", time: "" };
    /** Whether time sets the colours, and not shares. */
    this.byTime = diff.time !== null;
  }

  /**
   * @param {NamedSymbol | null} symbol null for the root
   * @returns {Judgement}
   */
  of(symbol) {
    const key = symbol?.key ?? "";
    return Object.hasOwn(this.diff.functions, key) ? this.diff.functions[key] : this.usual;
  }

  /**
   * @param {number[]} shares before and after
   * @param {boolean} byTime
   */
  measure(shares, byTime = this.byTime) {
    const seconds = (byTime && this.diff.time?.seconds) || [1, 1];
    return shares.map((share, side) => share * (seconds[side] / Math.max(...seconds)));
  }

  /**
   * 1 for more, -1 for less, and 0 for what is within noise or cannot be compared.
   * @param {Judgement} judgement
   * @param {number[]} shares
   * @param {boolean} byTime
   */
  direction({ limits, share }, shares, byTime = this.byTime) {
    if (share === "appeared" || share === "vanished") {
      return Math.sign(shares[1] - shares[0]);
    }
    const [before, after] = this.measure(shares, byTime);
    const mean = (before + after) / 2;
    const noise = limits[Number(byTime)] * Math.sqrt(byTime ? mean : mean * (1 - mean));
    return Math.abs(after - before) > noise ? Math.sign(after - before) : 0;
  }

  /**
   * What noise says of one box's shares, or of its times.
   * @param {Judgement} judgement
   * @param {number[]} shares
   * @param {boolean} byTime
   */
  noiseWord(judgement, shares, byTime) {
    if (judgement.share === "n/a") {
      return "not comparable";
    }
    if (this.direction(judgement, shares, byTime) === 0) {
      return "within noise";
    }
    return byTime && !this.diff.time?.hasVerdicts ? "beyond sampling noise" : "significant";
  }

  /**
   * That of `profile diff` for a group, or for a single function. Several functions together are
   * held to the limits of the noisiest.
   * @param {import("./search.js").Search} search
   * @param {number[]} shares
   * @returns {Judgement}
   */
  ofSearch(search, shares) {
    if (search.group) {
      return this.diff.groups[search.group.name] ?? this.usual;
    }
    const found = search.tree.profile.symbols.filter((symbol) => search.matches(symbol));
    const { lead } = found[0];
    const parts = found.map((symbol) => this.of(symbol));
    if (found.length === (lead.clones?.length ?? 1) && found.every((each) => each.lead === lead)) {
      return parts[0];
    }
    const limits = this.usual.limits.map((_, measure) =>
      parts.reduce((most, part) => Math.max(most, part.limits[measure] ?? Infinity), 0));
    const joint = { limits, share: "", time: "" };
    const shrank = shares[1] === 0 ? "vanished" : "shrank";
    const grew = shares[0] === 0 ? "appeared" : "grew";
    return {
      limits,
      share: limits[0] === Infinity ? "n/a" :
        [shrank, "", grew][this.direction(joint, shares, false) + 1],
      time: this.diff.time?.hasVerdicts ?
        ["faster", "", "slower"][this.direction(joint, shares, true) + 1] : "",
    };
  }

  /** Such as "CPU time a request". */
  get timeName() {
    const { name = "", perRequest = false } = this.diff.time ?? {};
    return name.charAt(0).toUpperCase() + name.slice(1) + (perRequest ? " a request" : "");
  }

  /** @param {number[]} shares */
  seconds(shares) {
    return shares.map((share, side) => share * (this.diff.time?.seconds[side] ?? 0));
  }

  /** @param {number[]} shares */
  timesText(shares) {
    return this.seconds(shares).map(duration).join(" \u2192 ");
  }

  /**
   * In percent; "" where there was no time before.
   * @param {number[]} shares
   */
  timeChangeText(shares) {
    const [before, after] = this.seconds(shares);
    const size = Math.abs(100 * (after / before - 1)).toFixed(1);
    return before > 0 ? `${size === "0.0" ? "" : after < before ? "\u2212" : "+"}${size}%` : "";
  }
}
