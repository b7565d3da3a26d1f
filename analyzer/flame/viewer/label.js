/** A name, shortened to fit its box, by the rules of analyzer/flame/label.h. */

const ELLIPSIS = "\u2026";
const FEWEST_COLUMNS = 3;

/**
 * The longest start of the text that fills no more cells of a fixed-width font.
 * @param {string} text
 * @param {number} columns
 */
function fitting(text, columns) {
  let length = 0;
  for (const character of text) {
    columns -= character >= "\u2e80" && character !== "\ufffd" ? 2 : 1;
    if (columns < 0) {
      break;
    }
    length += character.length;
  }
  return text.slice(0, length);
}

/**
 * @param {string} text
 * @param {number} columns
 */
function fits(text, columns) {
  return text.length <= columns && fitting(text, columns).length === text.length;
}

/**
 * A method's name alone could be any class's, so it keeps those last words of the class that fit.
 * @param {string} name
 * @param {string} method
 * @param {number} columns
 */
function withLastWords(name, method, columns) {
  for (let i = Math.max(1, name.length - columns); i < name.length - method.length; i++) {
    if ((/[A-Z]/.test(name[i]) || name[i - 1] === "_") && fits(name.slice(i), columns)) {
      return name.slice(i);
    }
  }
  return method;
}

/**
 * Just past the bracket that closes the one at `open`.
 * @param {string} name
 * @param {number} open
 */
function argumentsEnd(name, open) {
  const close = name[open] === "<" ? ">" : ")";
  let depth = 0;
  for (let i = open; i < name.length; i++) {
    depth += Number(name[i] === name[open]) - Number(name[i] === close && name[i - 1] !== "-");
    if (depth === 0) {
      return i + 1;
    }
  }
  return name.length;
}

/** @param {string} name */
function collapseArguments(name) {
  let collapsed = "";
  for (let i = 0; i < name.length;) {
    if (!"<(".includes(name[i]) || !/\w/.test(name[i - 1] ?? "") || name.endsWith("operator", i)) {
      collapsed += name[i++];
    } else if (name[i] === "<") {
      collapsed += `<${ELLIPSIS}>`;
      i = argumentsEnd(name, i);
    } else {
      collapsed += name[i + 1] === ")" ? "()" : `(${ELLIPSIS})`;
      i = argumentsEnd(name, i);
      // Java's return type follows its parameters at once, and goes with them.
      i = /[\w[]/.test(name[i] ?? "") ? name.length : i;
    }
  }
  return collapsed;
}

/**
 * What follows the first scope or package; "" if there is none.
 * @param {string} name
 */
function afterScope(name) {
  let depth = 0;
  for (let i = 0; i + 1 < name.length; i++) {
    if ("<([{".includes(name[i])) {
      depth++;
    } else if (">)]}".includes(name[i])) {
      depth = Math.max(0, depth - 1);
    } else if (depth > 0) {
      continue;
    } else if (name.startsWith("::", i) && name[i + 2] !== ":") {
      return name.slice(i + 2);
    } else if (i > 0 && name[i] === "/" && /[A-Za-z]/.test(name[i + 1])) {
      return name.slice(i + 1);
    } else if (i > 0 && name[i] === "." && /[A-Z]/.test(name[i + 1] + name[0])) {
      return name.slice(i + 1);
    }
  }
  return "";
}

/**
 * @param {string} name
 * @param {number} columns
 */
export function fitLabel(name, columns) {
  if (fits(name, columns)) {
    return name;
  }
  if (columns < FEWEST_COLUMNS) {
    return "";
  }
  let rest = /[<(]/.test(name) ? collapseArguments(name) : name;
  if (fits(rest, columns)) {
    return rest;
  }
  for (let shorter = afterScope(rest); shorter; shorter = afterScope(rest)) {
    rest = afterScope(shorter) ? shorter : withLastWords(rest, shorter, columns - 1);
    if (fits(rest, columns - 1)) {
      return ELLIPSIS + rest;
    }
  }
  if (fits(rest, columns)) {
    return rest;
  }
  const start = fitting(rest, columns - 1);
  return /[^_]/.test(start) ? start + ELLIPSIS : "";
}
