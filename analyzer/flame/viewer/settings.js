/** What the program tells the page; analyzer/flame/settings.c writes it. */

import { byId } from "./elements.js";

/** @typedef {{from: number, to: number}} Ramp colours, each 0xRRGGBB */

/**
 * @typedef {object} Group
 * @property {string} name
 * @property {string} meaning
 * @property {"functions" | "kernel" | "user"} kind
 * @property {string[]} enters the keys of the symbols from which on a stack is in the group
 * @property {string[]} leaves and of those from which on it no longer is
 * @property {boolean} canBeLeft by some frame, whether or not this profile has one
 * @property {string} unavailable why the profile cannot show it, or ""
 */

/**
 * @typedef {object} DiffSettings
 * @property {Ramp} grew
 * @property {Ramp} shrank
 * @property {number} usualLimit see analyzer/flame/diff_colours.h
 * @property {[string, number | null][]} limits by key; null where the sides cannot be compared
 * @property {[string, string][]} renamed
 */

/**
 * @typedef {object} Settings
 * @property {{role: string, text: string}[]} lines
 * @property {{label: string, ramp: Ramp, style: string}[]} legend
 * @property {{pattern: string, ramp: Ramp}[]} palette
 * @property {Record<"command" | "marker" | "noise", number>} colours
 * @property {Group[]} groups
 * @property {string[][]} aliases the names that kernels have given each of some functions
 * @property {string[]} likelyKernel unmarked names that are coloured as the kernel's
 * @property {[string, string][]} clones a compiler's clone's key, and its function's name
 * @property {string[]} blindness by side, why it cannot show a kernel function, or ""
 * @property {DiffSettings | null} diff
 * @property {string} countName
 * @property {string} nameType
 * @property {string} unit of the weights
 * @property {string} font
 * @property {string} background
 * @property {number} fontSize
 * @property {number} rowHeight
 * @property {number} minimumPixels
 * @property {number} minimumShare
 * @property {number} sliceSeconds 0 where samples have no times
 * @property {number} seconds
 * @property {number} offsetSeconds how far into its recording the profile starts
 * @property {boolean} offCpu the weights are, or include, waits
 * @property {boolean} wall and time on the CPU too
 * @property {boolean} byState boxes are coloured by what their threads did
 * @property {number[]} stateColours by STATE
 * @property {boolean} chart left to right is time
 * @property {boolean} reversed
 * @property {boolean} inverted
 * @property {boolean} withInterpreter an interpreter's own frames are shown at first
 * @property {boolean} partial narrow frames are missing, so what is found is a lower bound
 */

/** @returns {Settings} */
export function readSettings() {
  return JSON.parse(byId("settings").textContent ?? "");
}
