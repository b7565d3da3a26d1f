/** A name, shortened to fit its box, by the rules of analyzer/write/svg/label.h. */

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

/** @param {string} name */
function collapseArguments(name) {
  let collapsed = "";
  let depth = 0;
  for (let i = 0; i < name.length; i++) {
    if (depth > 0) {
      depth += Number(name[i] === "<") - Number(name[i] === ">" && name[i - 1] !== "-");
    } else if (name[i] === "<" && /\w/.test(name[i - 1] ?? "") && !name.endsWith("operator", i)) {
      collapsed += `<${ELLIPSIS}>`;
      depth = 1;
    } else {
      collapsed += name[i];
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
  let rest = name.includes("<") ? collapseArguments(name) : name;
  if (fits(rest, columns)) {
    return rest;
  }
  for (let shorter = afterScope(rest); shorter; shorter = afterScope(rest)) {
    rest = shorter;
    if (fits(rest, columns - 1)) {
      return ELLIPSIS + rest;
    }
  }
  return fits(rest, columns) ? rest : fitting(rest, columns - 1) + ELLIPSIS;
}
