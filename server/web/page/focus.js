// The keyboard: shortcuts, and keeping the focus when the element that has it goes away.

const isTyping = element => element.matches("input:not([type=checkbox]), textarea, select");

function step(event, by) {
  const stops = [document.getElementById("query"), ...document.querySelectorAll("#view a.card")].filter(Boolean);
  const next = stops[stops.indexOf(event.target) + by];
  if (!stops.includes(event.target) || !next) return;
  event.preventDefault();
  next.focus();
}

export function onShortcut(event) {
  if (document.querySelector("dialog[open]")) return;
  if (event.key === "/" && !isTyping(event.target)) {
    event.preventDefault();
    document.querySelector("#view input[type=search]")?.focus();
  } else if (event.key === "ArrowDown") {
    step(event, 1);
  } else if (event.key === "ArrowUp") {
    step(event, -1);
  }
}

// keepFocus moves the focus to the nearest thing around a removed element that is still there.
// A browser would send it back to the top of the page.
export function keepFocus() {
  let path = [];
  document.addEventListener("focusin", event => {
    path = event.composedPath().filter(node => node === event.target || node.matches?.("[tabindex='-1']"));
  });
  new MutationObserver(() => {
    const lost = path.length > 0 && !path[0].isConnected && document.activeElement === document.body;
    if (lost) path.find(node => node.isConnected)?.focus({ preventScroll: true });
  }).observe(document.body, { childList: true, subtree: true });
}
