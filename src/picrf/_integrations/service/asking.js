// Requests to the service, and what the reader is told when one fails.

const TIME_LIMIT_S = 30;
const RECONNECT_MS = 2000;
const PROXY_FAILURES = [502, 503, 504];

let token = "";
let pending;
let reconnecting;

function report(message, canRetry = false) {
  byId("problem").hidden = !message;
  byId("problem").firstChild.textContent = message ?? "";
  byId("retry").hidden = !canRetry;
}

function askForToken() {
  if (!byId("unlock").hidden) return;
  byId("unlock").hidden = false;
  byId("token").focus();
}

// Take the typed token, unless no header could carry it.
function takeToken() {
  const typed = byId("token").value.trim();
  byId("token").value = "";
  byId("token").focus();
  if (/^[!-~]+$/.test(typed)) {
    token = typed;
    return true;
  }
  report(
    /\p{Script=Hangul}/u.test(typed)
      ? "That was typed in Korean. Switch the keyboard to English (한/영), and type the token again."
      : "A token has only ASCII letters, digits and punctuation, and no space. Type it again.",
  );
  return false;
}

// The answer; or nothing, if a later request took its place or a failure has been reported.
async function ask(path, body) {
  pending?.abort();
  clearTimeout(reconnecting);
  const request = (pending = new AbortController());
  const timer = setTimeout(() => request.abort(), 1000 * TIME_LIMIT_S);
  const headers = { "Content-Type": "application/json" };
  if (token) headers.Authorization = `Bearer ${token}`;
  byId("busy").hidden = false;
  const reply = await fetch(path, { method: "POST", headers, body: JSON.stringify(body), signal: request.signal })
    .then(async (response) => ({ status: response.status, answer: await response.json().catch(() => null) }))
    .catch(() => null);
  clearTimeout(timer);
  if (request !== pending) return;
  byId("busy").hidden = true;

  if (request.signal.aborted) {
    report(`The service has not answered in ${TIME_LIMIT_S} seconds. It may be busy.`, true);
  } else if (!reply || PROXY_FAILURES.includes(reply.status)) {
    report("The service does not answer. Is picrf serve still running? This page waits for it.");
    reconnect();
  } else if (reply.status === 401) {
    report(token && "That token is wrong.");
    askForToken();
  } else {
    if (!byId("unlock").hidden) byId("note").focus({ preventScroll: true });
    byId("unlock").hidden = true;
    if (reply.status === 200 && reply.answer) {
      report();
      return reply.answer;
    }
    report(reply.answer?.detail ?? `The service failed with status ${reply.status}.`, !reply.answer);
  }
}

// No note is sent until the service says that it is back.
function reconnect() {
  const since = pending;
  reconnecting = setTimeout(async () => {
    const response = await fetch("health", { signal: AbortSignal.timeout(RECONNECT_MS) }).catch(() => null);
    if (since === pending) (response?.ok ? tagNote : reconnect)();
  }, RECONNECT_MS);
}
