// Which view is on show, as the address's fragment has it.
import { Cell } from "./cell.js";

// As JSON, since a file's name can hold what no URL can.
const encode = (/** @type {string} */ part) =>
  encodeURIComponent(JSON.stringify(part).slice(1, -1));
const decode = (/** @type {string} */ part) => JSON.parse(`"${decodeURIComponent(part)}"`);

/** @type {Cell<string[]>} */
export const route = new Cell([]);

export function readRoute() {
  try {
    route.set(location.hash.slice(1).split("/").filter(Boolean).map(decode));
  } catch (error) {
    console.warn("The address names no view.", error);
    route.set([]);
  }
}

/** @param {string[]} parts */
export function href(...parts) {
  return `#${parts.map(encode).join("/")}`;
}

/**
 * In place of this view, which Back could no longer show.
 * @param {string[]} parts
 */
export function moveOn(...parts) {
  location.replace(href(...parts));
}
