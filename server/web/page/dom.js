// Elements are only ever built here, and strings only ever become text nodes, so stored text cannot be markup.

export const byId = id => document.getElementById(id);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), reporting(value));
    else element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

const present = children => children.flat(Infinity).filter(child => child);

export const h = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
export const svg = (tag, attributes, ...children) => fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
export const button = (label, onclick, style = "") => h("button", { type: "button", class: style, onclick }, label);
export const quiet = text => h("p", { class: "quiet" }, text);
export const show = (element, ...children) => element.replaceChildren(...present(children));
export const day = time => time.slice(0, 10);

let noticeTimer;

export function notify(text) {
  byId("notice").textContent = text;
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => (byId("notice").textContent = ""), 6000);
}

// reporting shows the error of an action instead of losing it.
export const reporting = action => async event => {
  try {
    await action(event);
  } catch (error) {
    notify(error.message);
  }
};

export function confirmed(question) {
  const dialog = byId("confirm");
  byId("question").textContent = question;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise(resolve => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true }));
}
