// Jobs: starting one, its progress, and word of how it ended.

import { go, here } from "./address.js";
import { send } from "./api.js";
import { byId, fill, make, showText, toast } from "./dom.js";
import { listeners, state, sync } from "./live.js";
import { fileName, forThePage, percent } from "./wording.js";

/** @type {Record<JobKind, {doing: string, done: string, view: string, result: string}>} */
const JOBS = {
  index: { doing: "Indexing", done: "The footage can be searched", view: "footage", result: "search" },
  train: { doing: "Training", done: "The new model now answers", view: "teach", result: "teach" },
  detect: { doing: "Detecting", done: "The detections are ready", view: "teach", result: "found" },
  suggest: { doing: "Choosing questions", done: "The questions are ready", view: "teach", result: "found" },
  audit: { doing: "Auditing the labels", done: "The audit is ready", view: "teach", result: "review" },
};

export const isUnderWay = (/** @type {Job} */ job) => ["waiting", "running"].includes(job.state);
export const lastDone = (/** @type {JobKind} */ kind) =>
  state.jobs.find((it) => it.kind === kind && it.state === "done");

/** @type {(kind: JobKind, request?: object) => Promise<unknown>} */
export const startJob = (kind, request) => send("POST", `jobs/${kind}`, request).finally(sync);

/** @type {(job: Job) => void} */
export const showResult = ({ id, kind }) => go(JOBS[kind].result, JOBS[kind].result === "found" ? { job: id } : {});

const title = (/** @type {Job} */ { kind, request }) =>
  JOBS[kind].doing + (request.folder ? ` “${fileName(request.folder)}”` : "");

/** Show the jobs of a kind that are under way, or else how the last one ended.
 * @type {(box: HTMLElement, kind: JobKind, withOutcome?: boolean) => void} */
export function showJobs(box, kind, withOutcome = true) {
  const own = state.jobs.filter((job) => job.kind === kind);
  const shown = own.some(isUnderWay) ? own.filter(isUnderWay).reverse() : own.slice(0, 1);
  const listed = shown.filter((job) => withOutcome || job.state !== "done");
  // The rows stay while only the progress changes, or a click on Cancel could fall between two of them.
  const key = listed.map((job) => `${job.id} ${isUnderWay(job)}`).join();
  if (box.dataset.key !== key) fill(box, listed.map(row));
  [box.dataset.key, box.hidden] = [key, !listed.length];
  listed.filter(isUnderWay).forEach(({ state, stage, share: own }, at) => {
    // How many epochs there will be is not known, and a bar that filled for each would promise an end.
    const round = stage.match(/^Epoch (\d+)/)?.[1];
    const share = round ? null : own;
    const [bar, words] = [box.querySelectorAll("progress")[at], box.querySelectorAll(".job-stage")[at]];
    words.textContent = state === "waiting"
      ? "Waiting its turn"
      : share === null
      ? `${round ? `Learning, round ${round}` : stage}…`
      : `${stage}: ${percent(share)}`;
    if (share === null) bar.removeAttribute("value");
    else bar.value = share;
  });
}

/** @param {Job} job */
function row(job) {
  if (!isUnderWay(job)) {
    const [tone, lead] = job.state === "done"
      ? ["chosen", ""]
      : job.state === "failed"
      ? ["dropped", "failed."]
      : ["plain", "was cancelled."];
    return make(`p.notice.text.${tone}`, {}, lead && `${title(job)} ${lead} `, forThePage(job.message));
  }
  const onclick = () => send("POST", `jobs/${job.id}/cancel`).finally(sync);
  const words = make("div.title", {}, make("b.cropped", {}, title(job)), make("span.quiet.cropped.job-stage"));
  const progress = make("div.gap", {}, words, make("progress", { ariaLabel: title(job) }));
  return make("div.notice.title", {}, progress, make("button", { onclick }, "Cancel"));
}

function showBusy() {
  const job = state.jobs.findLast(isUnderWay);
  showText(byId("busy"), job && `${JOBS[job.kind].doing}…`);
  if (job) byId("busy").setAttribute("href", `#${JOBS[job.kind].view}`);
}

listeners.push((_, before) => {
  showBusy();
  for (const job of state.jobs) {
    if (!before.jobs.some((it) => it.id === job.id && isUnderWay(it))) continue;
    const { done, result } = JOBS[job.kind];
    const isShown = here().view === result && result !== "found";
    if (job.state === "done") {
      toast(done, isShown ? {} : { offer: [result === "search" ? "Search" : "Show", () => showResult(job)] });
    }
    if (job.state === "failed") toast(`${title(job)} failed: ${forThePage(job.message)}`, { failure: true });
  }
});
showBusy();
