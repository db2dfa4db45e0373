// The fields that adding and editing a memory share.
import { html } from "../lib.js";
import { dateOf, endOf } from "../time.js";

const natures = { rule: "A rule to respect", state: "True until further notice", event: "An event", passing: "True for hours or days" };

export function valuesOf(memory = {}) {
  return {
    text: memory.text ?? "",
    date: memory.at ? dateOf(memory.at) : "",
    tags: (memory.tags ?? []).join(", "),
    expiry: memory.expires ? dateOf(memory.expires) : "",
    nature: memory.nature ?? "",
  };
}

export const tagsOf = text => text.split(",").map(tag => tag.trim()).filter(Boolean);

// ttlUntil returns the time left until the end of a date.
export function ttlUntil(date) {
  const seconds = Math.ceil((Date.parse(endOf(date)) - Date.now()) / 1000);
  if (!(seconds > 0)) throw new Error("The expiry is in the past. To remove a memory now, erase it.");
  return `${seconds}s`;
}

export function Fields({ values, onChange, isFact = true, unknownNature }) {
  const field = name => ({ name, value: values[name], onInput: event => onChange({ ...values, [name]: event.target.value }) });
  return html`<div class="fields">
    <label class="wide">Text <textarea dir="auto" required ...${field("text")}></textarea></label>
    <label>True since <input type="date" ...${field("date")} /></label>
    <label>Erase after <input type="date" ...${field("expiry")} /></label>
    <label>Tags, with commas <input dir="auto" ...${field("tags")} /></label>
    ${isFact && html`<label>Nature <select ...${field("nature")}>
      ${unknownNature && html`<option value="">${unknownNature}</option>`}
      ${Object.entries(natures).map(([name, about]) => html`<option value=${name}>${about}</option>`)}
    </select></label>`}
  </div>`;
}
