import { keepFocus, onShortcut } from "./focus.js";
import { html, render } from "./lib.js";
import { Notice } from "./parts/notice.js";
import { Session } from "./session.js";

render(html`<${Session} /><${Notice} />`, document.getElementById("page"));
document.addEventListener("keydown", onShortcut);
keepFocus();
