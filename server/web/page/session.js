// Signing in and out. The token is kept for the browser tab alone, and never stays in the URL.
import { connect } from "./api.js";
import { Layout } from "./layout.js";
import { html, useEffect, useState } from "./lib.js";
import { Loaded, useLoad } from "./load.js";
import { Command } from "./parts/command.js";

const tokenIn = text => new URLSearchParams(text.slice(text.indexOf("#") + 1)).get("token");

// takeLinkedToken moves a token from the URL to the tab's storage, and returns the tab's token.
function takeLinkedToken() {
  const linked = tokenIn(location.hash);
  if (linked) {
    sessionStorage.setItem("token", linked);
    const rest = new URLSearchParams(location.hash.slice(1));
    rest.delete("token");
    history.replaceState(null, "", rest.size ? `#${rest}` : location.pathname);
  }
  return sessionStorage.getItem("token") ?? "";
}

export function Session() {
  const [token, setToken] = useState(takeLinkedToken);
  const [refused, setRefused] = useState(""); // a token that the server does not know
  useEffect(() => {
    const follow = () => setToken(takeLinkedToken());
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  const onRefused = () => setRefused(token);
  const session = useLoad(token, 0, async () => (token ? connect(token, "", onRefused).get("session") : null));

  const signIn = text => {
    const secret = tokenIn(text) ?? text.trim();
    sessionStorage.setItem("token", secret);
    setToken(secret);
  };
  const signOut = () => {
    sessionStorage.removeItem("token");
    history.replaceState(null, "", location.pathname);
    setToken("");
  };
  if (!token || refused === token) return html`<${SignIn} wasRefused=${Boolean(token)} onToken=${signIn} />`;
  return html`<${Loaded} from=${session}>
    ${data => data && html`<${Layout} key=${token} token=${token} session=${data} onRefused=${onRefused} onSignOut=${signOut} />`}
  <//>`;
}

function SignIn({ wasRefused, onToken }) {
  const submit = event => {
    event.preventDefault();
    onToken(event.target.elements.token.value);
  };
  return html`<main id="sign-in">
    <h1>memstone</h1>
    ${wasRefused && html`<p class="failure" role="alert">
      This store does not know that token. It was mistyped or revoked, or it belongs to another store.
    </p>`}
    <form onSubmit=${submit}>
      <label>Paste a token, or the link that holds one
        <input name="token" type="password" autocomplete="off" required />
      </label>
      <button class="primary">Open</button>
    </form>
    <p>To make a token, run:</p>
    <${Command} words="tokens create --all-scopes --write" />
  </main>`;
}
