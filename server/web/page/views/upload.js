// Adding a file, by a button or by dropping it anywhere on the page.
import { html, useEffect, useRef } from "../lib.js";
import { useScope } from "../load.js";
import { useTask } from "../parts/action.js";
import { plural } from "../parts/memory.js";
import { complain, notify } from "../parts/notice.js";

// A request's body may be 8 MiB, and base64 makes a file a third larger.
const mostBytes = 6e6;

function base64Of(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.slice(reader.result.indexOf(",") + 1));
    reader.onerror = () => reject(new Error("it cannot be read; a folder needs memstone ingest"));
    reader.readAsDataURL(file);
  });
}

async function upload(client, file) {
  if (file.size > mostBytes) throw new Error("it is over 6 MB; read it in with memstone ingest");
  // A document is known by its name, and another file of that name would replace it for good.
  const { documents } = await client.get("documents");
  if (documents.some(known => known.id === file.name) && !confirm(`Replace the document ${file.name} in ${client.scope}?`)) {
    return { status: "left as it was" };
  }
  return client.put("files", { name: file.name, data: await base64Of(file) });
}

export function FileDrop() {
  const { client, changed } = useScope();
  const [run, busy] = useTask();
  const picker = useRef();
  const add = files => run(async () => {
    const lines = [];
    let trouble = false;
    for (const file of files) {
      notify(`Reading ${file.name}…`);
      const result = await upload(client, file).catch(error => ({ status: "not read", warnings: [error.message] }));
      const said = [result.status, result.chunks && plural(result.chunks, "passage"), ...(result.warnings ?? [])];
      lines.push(`${file.name}: ${said.filter(Boolean).join("; ")}.`);
      trouble ||= result.warnings?.length > 0;
    }
    if (trouble) complain(new Error(lines.join(" ")));
    else notify(lines.join(" "));
    await changed();
  });

  useEffect(() => {
    const onDrag = event => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      if (event.type === "drop") add([...event.dataTransfer.files]);
    };
    const stop = new AbortController();
    addEventListener("dragover", onDrag, { signal: stop.signal });
    addEventListener("drop", onDrag, { signal: stop.signal });
    return () => stop.abort();
  }, []);
  const onPick = event => {
    add([...event.target.files]);
    event.target.value = "";
  };
  return html`
    <button type="button" aria-disabled=${busy} onClick=${() => picker.current.click()}>Add a file</button>
    <input ref=${picker} type="file" multiple hidden onChange=${onPick} />`;
}
