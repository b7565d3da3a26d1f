/** Makes and finds elements. Text only ever enters the page as text nodes, never as markup. */

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
export function html(tag, className, ...children) {
  const element = document.createElementNS("http://www.w3.org/1999/xhtml", tag);
  if (className) {
    element.className = className;
  }
  element.append(...children);
  return element;
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {...(Node | string)} children
 */
export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const name in attributes) {
    element.setAttribute(name, String(attributes[name]));
  }
  element.append(...children);
  return element;
}

/**
 * @param {Element} element
 * @param {boolean} pressed
 */
export function press(element, pressed) {
  element.setAttribute("aria-pressed", String(pressed));
}
