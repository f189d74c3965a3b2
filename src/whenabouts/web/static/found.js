// The view of what a job found: its detections, or the questions that are most worth an answer.

import { countIn, go, link, remember } from "./address.js";
import { download, get, messageOf } from "./api.js";
import { byId, fill, fillBlank, fillPager, make, onlyWhen, select, showText } from "./dom.js";
import { offerFormats } from "./exporting.js";
import { undoShortcuts } from "./marking.js";
import { Results } from "./results.js";
import { counted, grouped } from "./wording.js";

const PAGE = 50;
const [blank, work, queries] = [byId("found-blank"), byId("found-work"), select("found-query")];
const results = new Results(work, (rank) => remember("found", { at: rank }));
let [job, areQuestions, total] = [0, false, 0];

function showProgress() {
  const answered = results.moments.filter((moment) => moment.marked).length;
  const title = areQuestions ? `${answered} of ${results.moments.length} answered` : counted(total, "detection");
  showText(byId("found-title"), title);
  byId("found-train").hidden = !areQuestions;
  byId("found-train").classList.toggle("primary", answered === results.moments.length);
  byId("found-export").hidden = areQuestions;
}

function offerExport() {
  const about = `${
    counted(total, "detection")
  }, less any that you marked wrong. Those marked right have the spans that you gave them.`;
  offerFormats(about, (format) => download(`jobs/${job}/export`, { format, query: queries.value }));
}

/** @param {string} title @param {string} text */
function say(title, text) {
  work.hidden = true;
  fillBlank(blank, title, text, make("a.button", { href: link("teach") }, "Back to Teach"));
}

/** @param {URLSearchParams} parameters */
async function enter(parameters) {
  const [query, offset] = [parameters.get("query") ?? "", countIn(parameters, "from")];
  job = countIn(parameters, "job");
  /** @type {JobMoments} */
  let found;
  try {
    found = await get(`jobs/${job}/moments`, { query, offset, limit: PAGE });
  } catch (error) {
    return say("These results cannot be shown", messageOf(error));
  }
  const { counts, moments } = found;
  areQuestions = found.job.kind === "suggest";
  total = query ? counts[query] ?? 0 : Object.values(counts).reduce((sum, count) => sum + count, 0);
  if (!moments.length) {
    const why = total
      ? "Their videos are no longer in the library. Add their folders again."
      : "Mark more examples, train again, or add footage.";
    return say(
      total ? "These moments cannot be played" : areQuestions ? "There is nothing to ask" : "Nothing was detected",
      why,
    );
  }
  const options = Object.entries(counts).map(([value, count]) =>
    make("option", { value }, `${value} (${grouped(count)})`)
  );
  fill(queries, [make("option", { value: "" }, "All sentences"), ...options]);
  [queries.value, queries.hidden, blank.hidden] = [query, options.length < 2, true];
  showText(
    byId("found-advice"),
    areQuestions && "Does the sentence happen in the span? If the span is a little off, drag its ends first.",
  );
  fillPager(byId("found-pages"), { offset, size: PAGE, total }, (from) => go("found", { job, query, from }));
  const first = parameters.has("at") || !areQuestions
    ? countIn(parameters, "at")
    : moments.findIndex((it) => !it.marked);
  const look = { confident: moments.length, movesOn: true, withQueries: true, withScores: !areQuestions };
  results.show(moments, look, Math.max(first, 0));
  results.focus();
  showProgress();
}

queries.onchange = () => go("found", { job, query: queries.value });
byId("found-export").onclick = offerExport;
byId("found-train").onclick = () => go("teach");

/** @type {View} */
export const foundView = {
  shortcuts: [
    ...results.shortcuts,
    ...onlyWhen([{ keys: ["x"], about: "Export", run: offerExport }], () => !work.hidden && !areQuestions),
    ...undoShortcuts,
  ],
  enter,
  update: (changed) => changed.has("labels") && !work.hidden && results.refreshMarks().then(showProgress),
  leave: () => results.pause(),
};
