// What the views of a preview and of a request share: each is open only while it is pending.
import { useLayoutEffect, useState } from "preact/hooks";
import { useCell } from "../common/cell.js";
import { call } from "../common/daemon.js";
import { say } from "../common/messages.jsx";
import { moveOn } from "../common/route.js";
import { endings } from "../overview/endings.jsx";

/**
 * Leave the view when its item ends elsewhere. Return the function that decides it here, and says
 * how it ended. The caller then chooses where to go.
 * @param {"preview" | "request"} kind
 * @param {string} id
 * @param {{id: string}[]} pending
 * @returns {(method: string, params: object) => Promise<void>}
 */
export function useDeciding(kind, id, pending) {
  // The overview tells of our own decision too, and may come before its reply.
  const [isDeciding, setDeciding] = useState(false);
  const ending = useCell(endings).get(id);
  const isOver = !isDeciding && !pending.some((item) => item.id === id);
  useLayoutEffect(() => {
    if (!isOver) return;
    say(ending ? `${ending.text}.` : `That ${kind} is no longer pending.`, ending?.warning);
    moveOn();
  }, [isOver, ending, kind]);
  return async (method, params) => {
    setDeciding(true);
    try {
      const result = await call(method, { id, ...params });
      say(`${result.ending.text}.`, result.ending.warning);
    } catch (failure) {
      setDeciding(false);
      throw failure;
    }
  };
}
