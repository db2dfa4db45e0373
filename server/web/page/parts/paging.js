// Long lists, a page at a time.
import { html, useState } from "../lib.js";
import { useScopeData } from "../load.js";

export const pageSize = 50;

// useLimit returns how many rows of a list to show, and a function that adds a page. The limit
// is kept with the entry of the browser's history, so that Reload and Back show as many again.
export function useLimit(key) {
  const name = JSON.stringify(key);
  const [asked, setAsked] = useState(history.state?.paging ?? {});
  const limit = asked.name === name ? asked.limit : pageSize;
  const more = () => {
    const paging = { name, limit: limit + pageSize };
    history.replaceState({ paging }, "");
    setAsked(paging);
  };
  return [limit, more];
}

export function ShowMore({ when, onMore }) {
  return when && html`<button type="button" class="more" onClick=${onMore}>Show more</button>`;
}

// usePages loads {rows, more} with next(client, rows), which returns the page after those rows
// as {page, more}. After a write it loads them all again, down to the last row that was shown.
export function usePages(key, next) {
  const [limit, more] = useLimit(key);
  const loaded = useScopeData(key, async (client, old) => {
    const extending = old && old.limit < limit;
    const lastShown = !extending && old?.rows.at(-1)?.id;
    let list = { rows: extending ? old.rows : [], more: true, limit };
    const wanted = extending ? old.rows.length + pageSize : Math.max(limit, old?.rows.length ?? 0);
    // New rows push the last one down. If it has been erased, the search ends after a few pages.
    const lacksLast = () => lastShown && !list.rows.some(row => row.id === lastShown) && list.rows.length < wanted + 2 * pageSize;
    while (list.more && (list.rows.length < wanted || lacksLast())) list = await extend(client, list, next);
    return list;
  }, limit);
  return [loaded, more];
}

async function extend(client, list, next) {
  let rows = list.rows;
  for (;;) {
    try {
      const { page, more } = await next(client, rows);
      const shown = new Set(rows.map(row => row.id));
      return { ...list, rows: [...rows, ...page.filter(row => !shown.has(row.id))], more };
    } catch (error) {
      // The row that the page was to follow has been erased, so it follows the one before.
      if (error.status !== 404 || rows.length === 0) throw error;
      rows = rows.slice(0, -1);
    }
  }
}
