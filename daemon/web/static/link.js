// Talks to the box: requests, and the stream of how things stand.

const SILENCE_MS = 3000,
  RETRY_MS = 1000,
  REQUEST_MS = 20000,
  TOO_MANY = 1013;
let token = localStorage.getItem("depthwatch-token");

export function remember(given) {
  localStorage.setItem("depthwatch-token", (token = given));
}

export async function request(path, method = "GET", body = undefined) {
  const headers = token ? { authorization: `Bearer ${token}` } : {};
  const options = { method, headers, body: body && JSON.stringify(body), signal: AbortSignal.timeout(REQUEST_MS) };
  const response = await fetch(`api/${path}`, options).catch(() => {
    throw new Error("the box does not answer");
  });
  if (response.ok) return path.endsWith(".png") ? response.blob() : response.json();
  const why = await response.json().catch(() => ({ error: response.statusText }));
  throw Object.assign(new Error(why.error), { status: response.status });
}

// `onLost` is called with the reason whenever the stream breaks or falls silent.
export function follow(onNow, onLost, onRefused) {
  let socket,
    timer,
    heardAt = Date.now();

  function lose(why) {
    socket.onmessage = socket.onclose = null;
    socket.close();
    clearTimeout(timer);
    timer = setTimeout(open, RETRY_MS);
    onLost(why);
  }

  function expect(milliseconds) {
    clearTimeout(timer);
    timer = setTimeout(() => lose("The box has stopped answering."), milliseconds);
  }

  function open() {
    const hex = [...(token ?? "")].map((c) => c.charCodeAt(0).toString(16)).join("");
    const address = new URL("api/stream", location.href).href.replace(/^http/, "ws");
    socket = new WebSocket(address, ["depthwatch", `token.${hex}`]);
    socket.onmessage = ({ data }) => {
      heardAt = Date.now();
      expect(SILENCE_MS);
      onNow(JSON.parse(data));
    };
    socket.onclose = ({ code }) => {
      lose(code === TOO_MANY ? "Too many pages are open." : "The box cannot be reached.");
      request("health").catch((error) => error.status === 401 && onRefused(Boolean(token)));
    };
    expect(2 * SILENCE_MS);
  }

  // A phone that wakes up must not show what was true when it fell asleep.
  document.addEventListener("visibilitychange", () => Date.now() - heardAt > SILENCE_MS && lose("Connecting again."));
  open();
}
