/** Reads the numbers and messages of Protocol Buffers. */

/**
 * @typedef {object} Location
 * @property {number} mapping
 * @property {number[][]} lines innermost first
 */

export class Wire {
  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.bytes = bytes;
    this.at = 0;
  }

  /** Exact up to 2^53. */
  number() {
    let byte = this.bytes[this.at++];
    let value = byte & 127;
    for (let scale = 128; byte >= 128; scale *= 128) {
      byte = this.bytes[this.at++];
      value += (byte & 127) * scale;
    }
    return value;
  }

  /** Reads a length, and gives the offset at which that field ends. */
  end() {
    const end = this.number() + this.at;
    if (end > this.bytes.length) {
      throw new Error("it is cut short");
    }
    return end;
  }

  /**
   * Reads a message of numbers into `fields`, by their field numbers.
   * @param {number[]} fields
   */
  flatMessage(fields) {
    for (const end = this.end(); this.at < end;) {
      fields[this.number() >> 3] = this.number();
    }
    return fields;
  }

  /** A packed field. */
  numbers() {
    const numbers = [];
    for (const end = this.end(); this.at < end;) {
      numbers.push(this.number());
    }
    return numbers;
  }

  /** @returns {Location} */
  location() {
    /** @type {Location} */
    const location = { mapping: 0, lines: [] };
    for (const end = this.end(); this.at < end;) {
      const field = this.number() >> 3;
      if (field === 4) {
        location.lines.push(this.flatMessage([0, 0, 0]));
      } else if (field === 2) {
        location.mapping = this.number();
      } else {
        this.number();
      }
    }
    return location;
  }
}
