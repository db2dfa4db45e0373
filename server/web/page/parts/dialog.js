import { html, useLayoutEffect, useRef } from "../lib.js";

// Dialog is a modal that is open for as long as it is rendered. Escape asks onClose.
export function Dialog({ title, onClose, children }) {
  const element = useRef();
  useLayoutEffect(() => {
    const opener = document.activeElement;
    const dialog = element.current;
    dialog.showModal();
    return () => {
      dialog.close();
      opener.focus({ preventScroll: true });
    };
  }, []);
  const onKeyDown = event => {
    if (event.key !== "Escape") return;
    event.preventDefault();
    event.stopPropagation();
    onClose();
  };
  return html`<dialog ref=${element} aria-label=${title} onKeyDown=${onKeyDown} onClose=${onClose}>
    <h2>${title}</h2>
    ${children}
  </dialog>`;
}
