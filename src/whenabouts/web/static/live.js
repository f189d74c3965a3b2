// Keeps the page current with the server, whichever tab or job made a change, and notices when it goes and returns.

import { get, inTurn, isRefusal, messageOf } from "./api.js";
import { byId, showText } from "./dom.js";

const POLL_MS = 1000, HIDDEN_POLL_MS = 5000;
const turn = inTurn();
/** @type {((changed: Set<Topic>, before: ProjectState) => unknown)[]} */
export const listeners = [];
let isLost = false;

/** @type {ProjectState} */
export let state = await firstAnswer();

/** @returns {Promise<ProjectState | null>} */
async function ask() {
  try {
    /** @type {ProjectState} */
    const answer = await get("state");
    showText(byId("lost"), "");
    return answer;
  } catch (error) {
    isLost = true;
    const trouble = isRefusal(error, 0)
      ? "The server has stopped. All that you saved is kept, and this page will carry on when it starts again."
      : isRefusal(error, 401)
      ? "The server has a new address. Open the one that it printed, and this page will carry on."
      : messageOf(error);
    showText(byId("lost"), trouble);
    return null;
  }
}

async function firstAnswer() {
  for (;;) {
    const answer = await ask();
    if (answer) return answer;
    await new Promise((resume) => setTimeout(resume, POLL_MS));
  }
}

/** @type {(it: ProjectState) => Record<string, unknown>} */
const topics = (it) => ({
  ...it.revisions,
  library: [it.revisions.library, it.library],
  jobs: it.jobs,
  model: it.model,
});

/** Ask now. It is over when the page shows the answer. */
export const sync = () =>
  turn(async () => {
    const [before, now] = [state, await ask()];
    if (!now) return;
    state = now;
    const differs = (/** @type {Topic} */ it) => JSON.stringify(topics(before)[it]) !== JSON.stringify(topics(now)[it]);
    /** @type {Topic[]} */
    const every = ["library", "labels", "review", "jobs", "model", "connection"];
    const changed = new Set(isLost ? every : every.filter(differs));
    isLost = false;
    if (changed.size) await Promise.all(listeners.map((listener) => listener(changed, before)));
  });

function poll() {
  setTimeout(() => sync().finally(poll), document.hidden ? HIDDEN_POLL_MS : POLL_MS);
}

poll();
document.addEventListener("visibilitychange", () => document.hidden || sync());
