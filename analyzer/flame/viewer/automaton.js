/**
 * Matches a regular expression in time that grows only with the length of the text. The browser's
 * own matcher backtracks, and takes years over `(\w+/?)+Handler$`.
 */

/**
 * A step reads a character, or tests the place between two, or does neither.
 * @typedef {{next: Step[], reads?: RegExp, tests?: string}} Step
 * @typedef {(next: Step) => Step} Piece makes new steps that lead to `next`
 * @typedef {{steps: Step[], before: string, moves: (Position | true)[], ends?: boolean}} Position
 */

const TOKENS = new RegExp([
  /\[\^?(?:\\.|[^\]\\])*\]/, /\\(?:x[\da-fA-F]{2}|u[\da-fA-F]{4}|c[a-zA-Z]|.)/,
  /\((?:\?<?[=!]|\?<\w+>|\?[a-z-]*:)?/, /(?:[*+?]|\{\d+(?:,\d*)?\})\??/, /./,
].map(({ source }) => source).join("|"), "gs");
const REPEAT = /^(?:[*+?]|\{(\d+)(,?)(\d*)\})/;
/** Look-arounds, modifiers and back-references. */
const BEYOND_AUTOMATA = /^\(\?(<?[=!]|[a-z-]+:)|^\\[1-9k]/;
const MOST_STEPS = 2000;

class Automaton {
  /**
   * @param {string[]} tokens of a valid expression
   * @param {string} flags
   */
  constructor(tokens, flags) {
    this.tokens = tokens;
    this.flags = flags;
    /** @type {Map<Step, number>} */
    this.numbers = new Map();
    this.last = this.step({ next: [] });
    this.first = this.alternatives()(this.last);
    /** @type {Map<string, Position>} */
    this.positions = new Map();
    this.start = this.position([], "");
  }

  /** @param {Step} step */
  step(step) {
    if (this.numbers.size > MOST_STEPS) {
      throw new RangeError("it repeats too many times");
    }
    this.numbers.set(step, this.numbers.size);
    return step;
  }

  /** @returns {Piece} */
  alternatives() {
    /** @type {Piece[][]} */
    const ways = [[]];
    for (let token = this.tokens.shift(); token && token !== ")"; token = this.tokens.shift()) {
      const way = ways[ways.length - 1];
      if (token === "|") {
        ways.push([]);
      } else if (REPEAT.test(token)) {
        way.push(this.repeated(/** @type {Piece} */ (way.pop()), token));
      } else if (token[0] === "(") {
        way.push(this.alternatives());
      } else {
        const does = /^([$^]|\\[bB])$/.test(token) ? { tests: token } :
          { reads: new RegExp(token, this.flags) };
        way.push((next) => this.step({ next: [next], ...does }));
      }
    }
    return (next) =>
      this.step({ next: ways.map((way) => way.reduceRight((rest, piece) => piece(rest), next)) });
  }

  /**
   * @param {Piece} piece
   * @param {string} token
   * @returns {Piece}
   */
  repeated(piece, token) {
    const [, from, comma, to] = REPEAT.exec(token) ?? [];
    const least = from ? Number(from) : Number(token[0] === "+");
    const most = token[0] === "?" ? 1 : from && !comma ? least : Number(to || Infinity);
    return (next) => {
      let first = next;
      if (most === Infinity) {
        first = this.step({ next: [next] });
        first.next.push(piece(first));
      }
      for (let count = least; most < Infinity && count < most; count++) {
        first = this.step({ next: [piece(first), next] });
      }
      for (let count = 0; count < least; count++) {
        first = piece(first);
      }
      return first;
    };
  }

  /**
   * @param {Step[]} steps
   * @param {string} before "" at the start, "a" after a word's character, and otherwise " "
   */
  position(steps, before) {
    const key = before + steps.map((step) => this.numbers.get(step)).sort().join();
    const position = this.positions.get(key) ?? { steps, before, moves: [] };
    this.positions.set(key, position);
    return position;
  }

  /**
   * All the steps that can be reached without reading. A match may start anywhere.
   * @param {Position} position
   * @param {string} character the next, or "" at the end
   */
  reach({ steps, before }, character) {
    const edge = (before === "a") !== /\w/.test(character);
    /** @type {Record<string, boolean>} */
    const holds = { "^": before === "", "$": character === "", "\\b": edge, "\\B": !edge };
    const reached = new Set([this.first, ...steps]);
    for (const { next, reads, tests } of reached) {
      if (!reads && (!tests || holds[tests])) {
        next.forEach((step) => reached.add(step));
      }
    }
    return reached;
  }

  /**
   * True if a match ends before the character.
   * @param {Position} position
   * @param {string} character
   */
  move(position, character) {
    const reached = this.reach(position, character);
    const steps = [...reached].flatMap(({ reads, next }) => (reads?.test(character) ? next : []));
    return reached.has(this.last) ||
      this.position([...new Set(steps)], /\w/.test(character) ? "a" : " ");
  }

  /** @param {string} text */
  test(text) {
    let position = this.start;
    for (let i = 0; i < text.length; i++) {
      /** @type {Position | true} */
      const next = position.moves[text.charCodeAt(i)] ??= this.move(position, text[i]);
      if (next === true) {
        return true;
      }
      position = next;
    }
    return position.ends ??= this.reach(position, "").has(this.last);
  }
}

/**
 * Throws a SyntaxError for a faulty expression, and a RangeError for one that could take too long.
 * @param {string} source
 * @param {string} flags
 * @returns {{test: (text: string) => boolean}}
 */
export function compileSafely(source, flags) {
  const native = new RegExp(source, flags);
  const tokens = [...source.match(TOKENS) ?? []];
  const repeats = tokens.filter((token) => REPEAT.test(token)).length;
  const repeatsGroup = tokens.some((token, at) =>
    tokens[at - 1] === ")" && REPEAT.test(token) && token[0] !== "?");
  if (!tokens.some((token) => BEYOND_AUTOMATA.test(token))) {
    return repeatsGroup || repeats > 1 ? new Automaton(tokens, flags) : native;
  }
  if (repeatsGroup || repeats > 3) {
    throw new RangeError("it has many repeats beside a look-around or a back-reference");
  }
  return native;
}
