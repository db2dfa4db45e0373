// The line at the foot of the page that says how an action went.
import { html, useEffect, useState } from "../lib.js";

const shownMs = 6000;
let show = () => {};

export const notify = text => show({ text });

// complain shows an error until it is dismissed.
export const complain = error => show({ text: error.message, failed: true });

export function Notice() {
  const [notice, setNotice] = useState(null);
  show = setNotice;
  useEffect(() => {
    if (!notice || notice.failed) return undefined;
    const timer = setTimeout(() => setNotice(null), shownMs);
    return () => clearTimeout(timer);
  }, [notice]);
  return html`<div id="notice" role="status">
    ${notice && html`<p class=${notice.failed ? "failed" : ""}>
      <span dir="auto">${notice.text}</span>
      ${notice.failed && html` <button type="button" onClick=${() => setNotice(null)}>Dismiss</button>`}
    </p>`}
  </div>`;
}
