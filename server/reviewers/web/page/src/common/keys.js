// The keys of a view, and the pause before a new view takes a decision.
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { useCell } from "./cell.js";
import { connection } from "./daemon.js";

// The second half of a double click must not decide something that has only just appeared.
const ARMING_MILLISECONDS = 400;

/** Whether this view has been on show long enough to take a decision, and the daemon is there. */
export function useArmed() {
  const [isArmed, setArmed] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setArmed(true), ARMING_MILLISECONDS);
    return () => clearTimeout(timer);
  }, []);
  return useCell(connection) === "connected" && isArmed;
}

/**
 * Letters are keys only outside text fields. Escape leaves the editor.
 * @param {Record<string, (event: KeyboardEvent) => void>} keys By a letter, or by a name such as
 *   "Control+Shift+Enter". ⌘ counts as Control.
 * @param {{current: HTMLElement | null}} [home] Where Escape puts the focus.
 */
export function useKeys(keys, home) {
  useLayoutEffect(() => {
    /** @param {KeyboardEvent} event */
    function press(event) {
      const target = /** @type {HTMLElement} */ (event.target);
      if (target.closest("dialog") || event.defaultPrevented || event.altKey) return;
      if (event.key === "Escape") home?.current?.focus();
      const isChord = event.ctrlKey || event.metaKey;
      // On a link, Ctrl+Enter asks for a new tab.
      if (isChord && target.closest("nav, a")) return;
      if (!isChord && (target.isContentEditable || target.matches("input, textarea"))) return;
      const action =
        keys[`${isChord ? `Control+${event.shiftKey ? "Shift+" : ""}` : ""}${event.key}`];
      if (!action) return;
      event.preventDefault();
      action(event);
    }
    addEventListener("keydown", press);
    return () => removeEventListener("keydown", press);
  });
}
