/** Counts with their units. */

import { duration, grouped } from "./text.js";

/** @typedef {import("./settings.js").Settings} Settings */

const SECONDS_IN = new Map([["nanoseconds", 1e-9], ["microseconds", 1e-6], ["milliseconds", 1e-3]]);

/**
 * What the boxes' titles count, or off-CPU the time blocked.
 * @param {Settings} settings
 * @param {number} samples
 * @param {number} weight
 */
export function amount(settings, samples, weight) {
  if (settings.offCpu) {
    return `${weightText(settings, weight)}${settings.wall ? "" : " off-CPU"}`;
  }
  const single = samples === 1 && settings.countName === "samples";
  return `${grouped(samples)} ${single ? "sample" : settings.countName}`;
}

/**
 * @param {Settings} settings
 * @param {number} weight
 */
export function weightText(settings, weight) {
  const seconds = SECONDS_IN.get(settings.unit);
  return seconds ? duration(weight * seconds) : `${grouped(weight)} ${settings.unit}`;
}
