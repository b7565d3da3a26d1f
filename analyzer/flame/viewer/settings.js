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
 * What `profile diff` says of a function or a group.
 * @typedef {object} Judgement
 * @property {number[]} limits for shares, then for times: see analyzer/flame/diff_colours.h
 * @property {string} share such as "grew", "vanished" or "n/a"; "" if it is not significant
 * @property {string} time likewise, "slower" or "faster"
 */

/**
 * The larger functions that only one side has.
 * @typedef {object} OneSided
 * @property {{name: string, kernel: boolean, share: number}[]} functions
 * @property {number} leftOut
 */

/**
 * @typedef {object} DiffTime
 * @property {string} name
 * @property {number[]} seconds what all of each side stands for
 * @property {boolean} perRequest
 * @property {boolean} hasVerdicts there are repeats to judge times by
 */

/**
 * @typedef {object} DiffSettings
 * @property {Ramp} grew
 * @property {Ramp} shrank
 * @property {number[]} usualLimits of what has no judgement, and so is not significant
 * @property {Record<string, Judgement>} functions by key, and the root under ""
 * @property {Record<string, Judgement>} groups
 * @property {[string, string][]} renamed a key, and the name that the earlier side had for it
 * @property {DiffTime | null} time
 * @property {OneSided} gone
 * @property {OneSided} new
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
 * @property {boolean} darkBackground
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
 * @property {boolean} selfHoldsCallees the missing frames' samples pass for their callers' own
 * @property {import("./annotation_view.js").Annotation[]} [annotations]
 */

/** @returns {Settings} */
export function readSettings() {
  return JSON.parse(byId("settings").textContent ?? "");
}
