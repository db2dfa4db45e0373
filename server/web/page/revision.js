// Noticing what other processes write.
import { useEffect, useRef, useState } from "./lib.js";

const pollMs = 2000;

// useRevision says whether the scope has changed since the views loaded. Its changed takes
// in whatever is new, and is what a view calls after a write of its own.
export function useRevision(client, reload) {
  const shown = useRef(null);
  const [behind, setBehind] = useState(false);
  // The views report a failure in their own places.
  const ask = () => client.get("revision").then(reply => reply.revision, () => null);

  useEffect(() => {
    const poll = async () => {
      const before = shown.current;
      const latest = document.hidden ? null : await ask();
      if (latest === null || shown.current !== before) return;
      shown.current ??= latest;
      setBehind(latest !== shown.current);
    };
    poll();
    const timer = setInterval(poll, pollMs);
    return () => clearInterval(timer);
  }, []);

  const changed = async () => {
    shown.current = await ask();
    setBehind(false);
    reload();
  };
  return { behind, changed };
}
