// The Review view: an audit's suspects, one at a time.

import { download, get, inTurn, post, remove } from "./api.js";
import { byId, fillBlank, make, markCurrent, place, toast } from "./dom.js";
import { Stage } from "./stage.js";
import { counted, grouped, percent } from "./wording.js";

const PAGE = 50;
const OUTCOMES = {
  keep: { word: "kept", tone: "given" },
  accept: { word: "accepted", tone: "chosen" },
  adjust: { word: "adjusted", tone: "chosen" },
  drop: { word: "dropped", tone: "dropped" },
};
const [work, list, showAll] = ["review-work", "suspects", "show-all"].map(byId);
const stage = new Stage(byId("review-stage"), () => showButtons(true));
const turn = inTurn();

let state = null;
let suspect = null;
let isEdited = false;
const ownDecisions = []; // undone before any that someone else has made meanwhile

const listed = () => (showAll.checked ? state.labels : state.flagged);
const pageStart = (position) => position - (position % PAGE);

async function refresh() {
  const before = state;
  state = await get("review");
  if (!state.flagged) showAll.checked = showAll.disabled = true;
  const rerun = before !== null && before.revision !== state.revision;
  if (rerun) {
    ownDecisions.length = 0;
    toast("The audit was run again; these are its new suspects", { failure: true });
  }
  return rerun;
}

async function goToUndecided(start, otherwise) {
  const { position } = await get("review/undecided", { start, flagged_only: !showAll.checked });
  await goTo(position ?? otherwise);
  return position !== null;
}

async function goTo(wanted) {
  const position = Math.max(0, Math.min(wanted, listed() - 1));
  const offset = pageStart(position);
  const page = await get("review/labels", { offset, limit: Math.min(PAGE, listed() - offset) });
  const hadFocus = list.contains(document.activeElement);
  suspect = page[position - offset];
  work.hidden = false;
  list.replaceChildren(...page.map(item));
  markCurrent(list, position - offset);
  if (hadFocus) list.querySelector("[aria-current]").focus({ preventScroll: true });
  byId("pages").hidden = listed() <= PAGE;
  byId("page").textContent = `${grouped(offset + 1)}–${grouped(offset + page.length)} of ${grouped(listed())}`;
  byId("earlier").disabled = offset === 0;
  byId("later").disabled = offset + PAGE >= listed();
  showProgress();
  showSuspect();
}

function item({ position, query, reason, suspicion, flagged, decision }) {
  const { word, tone } = decision
    ? OUTCOMES[decision.action]
    : { word: percent(suspicion), tone: flagged ? "suggested" : "plain" };
  const facts = make("span.facts", {}, make("b.cropped.text", {}, query), make("span.quiet", {}, reason));
  const onclick = () => turn(() => goTo(position)).then(() => stage.reveal());
  return make("li", {}, make("button.item", { onclick }, facts, make(`span.chip.${tone}`, {}, word)));
}

function showProgress() {
  const decided = Object.values(state.decided).reduce((sum, count) => sum + count);
  const done = showAll.checked ? decided : state.flagged_decided;
  byId("progress").textContent = `${grouped(done)} of ${grouped(listed())} reviewed`;
  place(byId("progress-bar"), [0, done], [0, listed()]);
  byId("export").classList.toggle("primary", done === listed());
  byId("show-all-text").textContent = state.flagged
    ? `List the ${grouped(state.labels - state.flagged)} that are not flagged too`
    : "None is flagged, so all are listed";
  const notices = [
    (state.too_weak || !state.flagged) && state.summary.join(" "),
    state.stray &&
      `Not applied, since their labels have changed or left this audit: ${counted(state.stray, "earlier decision")}.`,
  ].filter(Boolean);
  Object.assign(byId("review-notice"), { textContent: notices.join(" "), hidden: !notices.length });
}

function showSuspect() {
  const { query, video, qid, place: row, extra, spans, suggested, decision, reason, suspicion, flagged } = suspect;
  byId("suspect-query").textContent = query;
  const columns = Object.entries(extra).filter(([, value]) => typeof value !== "object");
  const about = [video, row || `qid ${qid}`, ...columns.map(([name, value]) => `${name}: ${value}`)];
  byId("suspect-about").replaceChildren(...about.flatMap((text, at) => [at ? " · " : "", make("span.text", {}, text)]));
  byId("suspect-about").title = about.join("\n");
  const outcome = decision && OUTCOMES[decision.action];
  Object.assign(byId("suspect-reason"), {
    textContent: `${percent(suspicion)} suspect · ${reason}${outcome ? ` · ${outcome.word}` : ""}`,
    className: `chip ${outcome?.tone ?? (flagged ? "suggested" : "plain")}`,
  });
  const own = decision?.spans.length ? decision.spans : spans;
  stage.show({
    videoId: suspect.video_id,
    absence: "This audit was made from features alone, so there is no picture. The timeline still works.",
    duration: suspect.duration,
    spans: own,
    focus: [...spans, ...suggested, ...own],
    lanes: [
      { name: "Label", tone: "given", spans, pick: (at) => play(spans, at) },
      { name: "Suggestion", tone: "suggested", spans: suggested, pick: (at) => play(suggested, at) },
    ],
    editorName: "Yours",
  });
  showButtons(false);
  if (!byId("review-view").hidden) stage.player.play(own);
}

function showButtons(edited) {
  isEdited = edited;
  const [text, key] = byId("adjust").children;
  [text.textContent, key.textContent] = edited ? ["Save", "↵"] : ["Adjust", "E"];
  byId("adjust").classList.toggle("primary", edited);
  byId("accept").classList.toggle("primary", !edited && suspect.suggested.length > 0);
  byId("accept").disabled = byId("play-suggestion").disabled = !suspect.suggested.length;
  byId("undo").disabled = !state.latest;
}

/** Until the user's own spans are touched they follow what was played, so that an adjustment starts from either. */
function play(spans, from = 0) {
  if (!spans.length) return;
  if (!isEdited) stage.setSpans(spans);
  stage.player.play(spans.slice(from));
}

function decide(action) {
  return turn(async () => {
    if (action === "adjust" && !isEdited) return stage.timeline.focusHandle();
    if (action === "accept" && !suspect.suggested.length)
      return toast("There is no suggestion: keep, adjust or drop it");
    const spans = { accept: suspect.suggested, adjust: stage.timeline.spans }[action];
    try {
      ownDecisions.push(await post("review/decisions", { key: suspect.key, action, spans }));
    } catch (error) {
      if (error.status === 409) await refresh().then(() => goToUndecided(0, 0));
      throw error;
    }
    toast(`Label ${OUTCOMES[action].word}`);
    const start = (await refresh()) ? 0 : suspect.position + 1;
    const wasLast = !(await goToUndecided(start, suspect.position));
    if (wasLast) toast(`Label ${OUTCOMES[action].word}. All are reviewed: export them next`);
  });
}

function undo() {
  return turn(async () => {
    if (await refresh()) return goToUndecided(0, 0);
    const last = ownDecisions.at(-1) ?? state.latest;
    if (!last) return toast("There is nothing to undo");
    await remove(`review/decisions/${last.id}`).catch((error) => {
      if (error.status !== 404) throw error; // already undone elsewhere
    });
    ownDecisions.pop();
    await refresh();
    showAll.checked ||= last.position >= state.flagged;
    await goTo(last.position);
    toast(`Undone: no longer ${OUTCOMES[last.action].word}`);
  });
}

async function offerExport() {
  await turn(async () => (await refresh()) && goToUndecided(0, 0));
  const outcomes = Object.entries(state.decided).map(([action, count]) => `${grouped(count)} ${OUTCOMES[action].word}`);
  byId("audit-summary").textContent = state.summary.join(" ");
  byId("export-summary").textContent =
    `You have ${outcomes.join(", ")}. The rest are exported as they were, all with your own columns.`;
  byId("corrections-row").hidden = !state.undecided_corrections;
  byId("corrections-text").textContent =
    `Also apply the audit's ${counted(state.undecided_corrections, "confident correction")} not yet reviewed`;
  const [own, lines] = ["export-original", "export-jsonl"].map(byId);
  own.hidden = !state.file;
  own.title = `${state.file}, with only the decided times changed`;
  lines.classList.toggle("primary", own.hidden);
  byId("export-dialog").showModal();
  (own.hidden ? lines : own).focus();
}

function step(by) {
  return turn(() => {
    const position = suspect.position + by;
    return 0 <= position && position < listed() && goTo(position);
  });
}

const actions = {
  "play-label": () => play(suspect.spans),
  "play-suggestion": () => play(suspect.suggested),
  "keep-label": () => decide("keep"),
  accept: () => decide("accept"),
  adjust: () => decide("adjust"),
  drop: () => decide("drop"),
  undo,
  export: offerExport,
  earlier: () => turn(() => goTo(pageStart(suspect.position) - PAGE)),
  later: () => turn(() => goTo(pageStart(suspect.position) + PAGE)),
};
for (const [id, run] of Object.entries(actions)) byId(id).onclick = run;
showAll.onchange = () => turn(() => goTo(suspect.position));
for (const button of byId("export-dialog").querySelectorAll("[data-format]")) {
  button.onclick = () =>
    download("review/export", { format: button.dataset.format, corrections: byId("corrections").checked });
}

export const reviewView = {
  shortcuts: [
    {
      keys: ["ArrowUp", "ArrowDown"],
      about: "Previous or next label",
      run: ({ key }) => step(key === "ArrowUp" ? -1 : 1),
    },
    { keys: ["l"], about: "Play the label", run: actions["play-label"] },
    { keys: ["s"], about: "Play the suggestion", run: actions["play-suggestion"] },
    { keys: ["p"], about: "Play yours", run: () => stage.player.play(stage.timeline.spans) },
    { keys: ["k"], about: "Keep the label as it is", run: actions["keep-label"] },
    { keys: ["a"], about: "Accept the suggestion", run: actions.accept },
    { keys: ["Enter"], about: "Save your adjustment", run: actions.adjust },
    { keys: ["d"], about: "Drop the label", run: actions.drop },
    { keys: ["u"], about: "Undo the last decision", run: undo },
    { keys: ["x"], about: "Export", run: offerExport },
    ...stage.shortcuts,
  ].map((shortcut) => ({ ...shortcut, when: () => !work.hidden })),
  enter: () =>
    turn(async () => {
      try {
        if ((await refresh()) || !suspect) await goToUndecided(0, 0);
      } catch (error) {
        if (error.status !== 404) throw error;
        const commands = ["whenabouts audit LABELS --videos DIR --out audit", "whenabouts serve --audit audit"];
        const advice = "An audit finds the labels that look wrong. Make one, then start the server on it.";
        fillBlank(byId("review-blank"), "No audit is open", advice, ...commands.map((text) => make("code", {}, text)));
      }
    }),
  leave: () => stage.player.pause(),
};
