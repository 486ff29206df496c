// Which view is on show, as the address's fragment has it.
import { Cell } from "./cell.js";

// A segment is escaped as JSON first, since a file's name can hold what no URL can.
const encode = (/** @type {string} */ segment) =>
  encodeURIComponent(JSON.stringify(segment).slice(1, -1));
const decode = (/** @type {string} */ segment) => JSON.parse(`"${decodeURIComponent(segment)}"`);

/** @type {Cell<string[]>} */
export const route = new Cell([]);

/**
 * @param {string} address A fragment, as `href` makes it.
 * @returns {string[]}
 */
export function segmentsOf(address) {
  try {
    return address.slice(1).split("/").filter(Boolean).map(decode);
  } catch (error) {
    console.warn("The address names no view.", error);
    return [];
  }
}

export function readRoute() {
  route.set(segmentsOf(location.hash));
}

/** @param {string[]} segments */
export function href(...segments) {
  return `#${segments.map(encode).join("/")}`;
}

/**
 * Go to another view. It replaces this one in the history, as Back could no longer show this.
 * @param {string[]} segments
 */
export function moveOn(...segments) {
  location.replace(href(...segments));
}
