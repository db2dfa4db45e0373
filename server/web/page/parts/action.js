import { html, useRef, useState } from "../lib.js";
import { complain } from "./notice.js";

// useTask runs one task at a time, and hands its error to onError.
export function useTask(onError = complain) {
  const running = useRef(false);
  const [busy, setBusy] = useState(false);
  const run = async task => {
    if (running.current) return;
    running.current = true;
    setBusy(true);
    try {
      await task();
    } catch (error) {
      onError(error);
    }
    running.current = false;
    setBusy(false);
  };
  return [run, busy];
}

// Action is a button that does something to the store. The second click of a double click is
// ignored, since another button may have come under the pointer by then. It is never disabled,
// which would lose the focus.
export function Action({ run: task, look = "", children }) {
  const [run, busy] = useTask();
  const onClick = event => event.detail <= 1 && run(task);
  return html`<button type="button" class=${look} aria-disabled=${busy} onClick=${onClick}>${children}</button>`;
}
