// The Teach view: from labels to a detector, and from a detector to better labels.

import { link } from "./address.js";
import { get } from "./api.js";
import { button, byId, fill, input, make, showText } from "./dom.js";
import { isUnderWay, lastDone, showJobs, showResult, startJob } from "./jobs.js";
import { state } from "./live.js";
import { applyDecisions, undoShortcuts } from "./marking.js";
import { showModels } from "./models.js";
import { counted, grouped, modelName } from "./wording.js";

const ENOUGH = 5, LISTED = 6;
/** @type {JobKind[]} */
const KINDS = ["suggest", "train", "detect", "audit"];
let hasExamples = false;

async function showExamples() {
  /** @type {QueryCount[]} */
  const counts = await get("labels/queries", { limit: LISTED + 1 });
  hasExamples = counts.some(({ right }) => right);
  const items = counts.slice(0, LISTED).map(({ query, right, wrong, absent }) =>
    make(
      "li.title.wraps",
      {},
      make("a.text.gap", { href: link("labels", { text: query }) }, query),
      right < ENOUGH && make("a.small", { href: link("search", { q: query }) }, "find more"),
      make(`span.chip.${right < ENOUGH ? "suggested" : "chosen"}`, {}, `${grouped(right)} right`),
      make("span.chip.plain", {}, `${grouped(wrong + absent)} wrong`),
    )
  );
  fill(byId("examples"), [
    ...items,
    counts.length > LISTED && make("li", {}, make("a", { href: link("labels") }, "More…")),
  ]);
  byId("no-examples").hidden = hasExamples;
}

async function showUnapplied() {
  /** @type {ReviewState | null} */
  const review = state.revisions.review ? await get("review").catch(() => null) : null;
  showText(
    byId("unapplied-text"),
    review?.unapplied &&
      `The review changes ${counted(review.unapplied, "label")}, which training will not see until you apply that.`,
  );
  byId("unapplied").hidden = !review?.unapplied;
}

function showSteps() {
  for (const kind of KINDS) {
    const isBusy = state.jobs.some((job) => job.kind === kind && isUnderWay(job));
    showJobs(byId(`${kind}-jobs`), kind, kind !== "train");
    button(`start-${kind}`).disabled = isBusy || !(hasExamples || (kind === "detect" && state.model !== "untrained"));
    if (kind !== "train") byId(`open-${kind}`).hidden = isBusy || !lastDone(kind);
  }
  byId("detect-with").textContent = modelName(state.model).toLowerCase();
}

for (const kind of KINDS) {
  button(`start-${kind}`).onclick = () =>
    startJob(kind, kind === "train" ? { complete: input("complete").checked } : {});
  if (kind === "train") continue;
  byId(`open-${kind}`).onclick = () => {
    const job = lastDone(kind);
    if (job) showResult(job);
  };
}
byId("apply-first").onclick = () => applyDecisions();
input("complete").checked = Boolean(state.jobs.find((job) => job.kind === "train")?.request.complete);

/** @type {View} */
export const teachView = {
  shortcuts: [
    { keys: ["q"], about: "Choose questions to answer", run: () => button("start-suggest").click() },
    { keys: ["t"], about: "Train", run: () => button("start-train").click() },
    { keys: ["d"], about: "Detect", run: () => button("start-detect").click() },
    { keys: ["c"], about: "Check the labels", run: () => button("start-audit").click() },
    ...undoShortcuts,
  ],
  enter: () => Promise.all([showExamples().then(showSteps), showModels(), showUnapplied()]),
  async update(changed) {
    if (changed.has("labels")) await showExamples();
    showSteps();
    if (changed.has("model")) await showModels();
    if (changed.has("labels") || changed.has("review")) await showUnapplied();
  },
};
