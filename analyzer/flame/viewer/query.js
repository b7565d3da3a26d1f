/** What the text in the search field means: a name, a regular expression, or a part of a name. */

import { compileSafely } from "./automaton.js";
import { KIND } from "./profile.js";

/** @typedef {import("./profile.js").NamedSymbol} NamedSymbol */

/** JavaScript would read `[[:digit:]]`, which `report --match` takes, as other characters. */
const POSIX_CLASSES = new Map(Object.entries({
  alnum: "0-9A-Za-z", alpha: "A-Za-z", blank: " \\t", digit: "0-9", graph: "!-~", lower: "a-z",
  print: " -~", punct: "!-/:-@\\[-`{-~", space: "\\s", upper: "A-Z", xdigit: "0-9A-Fa-f",
}));

/** @param {string} text */
function escaped(text) {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

/**
 * The expression that finds just these names.
 * @param {NamedSymbol[]} symbols
 */
export function exactQuery(symbols) {
  return symbols.map(({ name }) => `^${escaped(name)}$`).join("|");
}

/**
 * @param {NamedSymbol[]} symbols
 * @param {string} source
 * @param {string} flags
 */
function matching(symbols, source, flags) {
  const anywhere = compileSafely(source, flags);
  // The kernel's suffix may be asked for, but its "k" alone is no match.
  const toTheEnd = compileSafely(`(?:${source})$`, flags);
  return symbols.filter((symbol) => symbol.drawnAs === symbol && (anywhere.test(symbol.name) ||
    (symbol.formerName !== "" && anywhere.test(symbol.formerName)) ||
    (symbol.kind === KIND.kernel && toTheEnd.test(symbol.key))));
}

/**
 * A whole name is taken as plain text. So is anything that finds nothing as an expression.
 * @param {import("./profile.js").Profile} profile
 * @param {string} query without spaces at its ends
 * @param {string} flags
 * @returns {{found: NamedSymbol[], fault: string}}
 */
export function findSymbols({ symbols, symbolsByKey }, query, flags) {
  const bare = query.replace(/[ _]\[k\]$/, "");
  const inKernel = symbolsByKey.has(`${bare}_[k]`);
  const asText = () =>
    matching(symbols, escaped(bare !== query && inKernel ? `${bare}_[k]` : bare || query), flags);
  if (inKernel || symbolsByKey.has(bare)) {
    return { found: asText(), fault: "" };
  }
  let fault = "";
  try {
    const source = query.replace(/\[:(\w+):\]/g, (all, name) => POSIX_CLASSES.get(name) ?? all);
    const found = matching(symbols, source, flags);
    if (found.length > 0) {
      return { found, fault };
    }
  } catch (error) {
    const kind = error instanceof RangeError ? "Too slow to match" : "Not a regular expression";
    fault = `${kind}: ${String(error).split(": ").pop()?.toLowerCase()}`;
  }
  const found = asText();
  return { found, fault: found.length > 0 ? "" : fault };
}
