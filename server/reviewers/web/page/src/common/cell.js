// A value that lives outside the components, and redraws those that use it.
import { useEffect, useState } from "preact/hooks";

/**
 * Holds one value, and calls its followers when that is set.
 * @template T
 */
export class Cell {
  /** @type {Set<() => void>} */
  #listeners = new Set();

  /** @param {T} value */
  constructor(value) {
    this.value = value;
  }

  /** @param {T} value */
  set(value) {
    this.value = value;
    for (const listener of this.#listeners) listener();
  }

  /** @param {() => void} listener */
  follow(listener) {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }
}

/**
 * @template T
 * @param {Cell<T>} cell
 */
export function useCell(cell) {
  const [, setSeen] = useState(cell.value);
  useEffect(() => {
    setSeen(() => cell.value);
    return cell.follow(() => setSeen(() => cell.value));
  }, [cell]);
  return cell.value;
}
