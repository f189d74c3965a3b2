// The Review view: an audit's suspects, one at a time.

import { countIn, link, remember } from "./address.js";
import { download, get, inTurn, isRefusal, messageOf, remove, send } from "./api.js";
import {
  all,
  button,
  byId,
  dialog,
  fill,
  fillBlank,
  fillPager,
  input,
  make,
  markCurrent,
  onlyWhen,
  place,
  rename,
  showText,
  toast,
  upAndDown,
} from "./dom.js";
import { applyDecisions } from "./marking.js";
import { Stage } from "./stage.js";
import { describe, drafts, lanesOf, OUTCOMES, rowName, suspectItem } from "./suspect.js";
import { counted, grouped, shiftText } from "./wording.js";

const PAGE = 50;
const [work, list, showAll] = [byId("review-work"), byId("suspects"), input("show-all")];
const stage = new Stage(() => (drafts.set(suspect.key, stage.timeline.spans), showButtons(true)));
const turn = inTurn();
byId("review-stage").replaceWith(stage.element);

/** Neither is used before `work` is shown. @type {ReviewState} */
let state;
/** @type {Suspect} */
let suspect;
let isEditing = false;
/** Undone before any that someone else has made meanwhile. @type {(Decision & {draft?: Span[], key?: string})[]} */
const ownDecisions = [];

const listed = () => (showAll.checked ? state.labels : state.flagged);

/** Says whether the audit has been run again. */
async function refresh() {
  const before = state?.revision;
  state = await get("review");
  drafts.audit = state.folder;
  showAll.disabled = !state.flagged;
  showAll.checked ||= !state.flagged;
  if (!before || before === state.revision) return false;
  ownDecisions.length = 0;
  toast("The audit was run again; these are its new suspects");
  return true;
}

/** @param {number} start @param {number} otherwise */
async function goToUndecided(start, otherwise) {
  /** @type {{position: number | null}} */
  const { position } = await get("review/undecided", { start, flagged_only: !showAll.checked });
  await goTo(position ?? otherwise);
  return position !== null;
}

/** With `quietly`, a label that is as it was goes on playing. @param {number} wanted */
async function goTo(wanted, quietly = false) {
  const position = Math.max(0, Math.min(wanted, listed() - 1));
  const offset = position - (position % PAGE);
  /** @type {Suspect[]} */
  const page = await get("review/labels", { offset, limit: Math.min(PAGE, listed() - offset) });
  const isSame = quietly && JSON.stringify(suspect) === JSON.stringify(page[position - offset]);
  suspect = page[position - offset];
  [work.hidden, byId("review-blank").hidden] = [false, true];
  remember("review", { at: position, all: showAll.checked || null });
  fill(list, page.map((it) => suspectItem(it, () => turn(() => goTo(it.position)).then(() => stage.reveal()))));
  markCurrent(list, position - offset, !isSame);
  fillPager(byId("pages"), { offset, size: PAGE, total: listed() }, (to) => turn(() => goTo(to)));
  showProgress();
  if (!isSame) showSuspect();
}

function showProgress() {
  const done = showAll.checked
    ? Object.values(state.decided).reduce((sum, count) => sum + count)
    : state.flagged_decided;
  byId("progress").textContent = `${grouped(done)} of ${grouped(listed())} reviewed`;
  place(byId("progress-bar"), [0, done], [0, listed()]);
  byId("export").classList.toggle("primary", done === listed() && !state.unapplied);
  showText(byId("apply"), state.unapplied && `Apply ${counted(state.unapplied, "change")} to your labels`);
  button("undo").disabled = !state.latest;
  byId("show-all-text").textContent = state.flagged
    ? `List the ${grouped(state.labels - state.flagged)} that are not flagged too`
    : "None is flagged, so all are listed";
  const stray = `Not applied, since their labels have changed or left this audit: ${
    counted(state.stray, "earlier decision")
  }.`;
  const isShifted = state.of_project && state.shift_by !== null && !state.can_shift;
  const summary = isShifted
    ? "The labels have been moved since this audit. Audit them again under Teach."
    : (state.too_weak || state.lag_share || !state.flagged) && state.in_plain_words.join(" ");
  showText(byId("review-caveat"), [summary, state.stray && stray].filter(Boolean).join(" "));
  const verb = state.can_shift ? "Move them all" : "Export them";
  showText(byId("shift"), !isShifted && state.shift_by && `${verb} ${shiftText(state.shift_by)}`);
  byId("review-notice").hidden = byId("review-caveat").hidden;
}

function shift() {
  if (state.can_shift) return applyDecisions(true);
  input("corrections").checked = true;
  return offerExport();
}

function showSuspect() {
  const { key, spans, suggested, decision, rivals, video_id: id, duration } = suspect;
  const draft = drafts.all()[key];
  const own = draft ?? (decision?.spans.length ? decision.spans : spans);
  const focus = [...spans, ...suggested, ...own, ...rivals.flatMap((it) => it.spans)];
  const absence = "This audit was made from features alone, so there is no picture. The timeline still works.";
  describe(suspect, !state.of_project);
  stage.show({ id, duration, absence }, { spans: own, focus, lanes: lanesOf(suspect, play), editorName: "Yours" });
  showButtons(Boolean(draft));
  if (work.offsetParent) stage.player.play(own);
}

/** @param {boolean} editing */
function showButtons(editing) {
  isEditing = editing;
  rename(byId("adjust"), editing ? "Save" : "Adjust");
  byId("adjust").lastElementChild?.replaceChildren(editing ? "↵" : "E");
  byId("adjust").classList.toggle("primary", editing);
  byId("accept").classList.toggle("primary", !editing && suspect.flagged && suspect.suggested.length > 0);
  button("accept").disabled = button("play-suggestion").disabled = !suspect.suggested.length;
  byId("adjusting").hidden = !editing;
  stage.element.classList.toggle("adjusting", editing);
}

/** Until the user's own spans are touched they follow what was played, so that an adjustment starts from either.
 * @param {Span[]} spans */
function play(spans, from = 0) {
  if (!spans.length) return;
  if (!drafts.all()[suspect.key]) stage.setSpans(spans);
  stage.player.play(spans.slice(from));
}

function startEditing() {
  showButtons(true);
  stage.timeline.focusHandle();
}

/** @param {Action} action */
function decide(action) {
  return turn(async () => {
    const { key, suggested, position } = suspect;
    if (action === "adjust" && !isEditing) return startEditing();
    if (action === "accept" && !suggested.length) return toast("There is no suggestion: keep, adjust or drop it");
    const spans = action === "accept" ? suggested : action === "adjust" ? stage.timeline.spans : undefined;
    try {
      /** @type {Decision} */
      const decision = await send("POST", "review/decisions", { key, action, spans });
      ownDecisions.push({ ...decision, key, draft: drafts.all()[key] });
    } catch (error) {
      if (isRefusal(error, 409)) await refresh().then(() => goToUndecided(0, 0));
      throw error;
    }
    drafts.set(key);
    const wasLast = !(await goToUndecided((await refresh()) ? 0 : position + 1, position));
    toast(
      `Label ${OUTCOMES[action].word}${
        wasLast ? `. All are reviewed: ${state.unapplied ? "apply" : "export"} them next` : ""
      }`,
    );
  });
}

function undo() {
  return turn(async () => {
    if (await refresh()) return goToUndecided(0, 0);
    const own = ownDecisions.at(-1);
    const last = own ?? state.latest;
    if (!last) return toast("There is nothing to undo");
    await remove(`review/decisions/${last.id}`).catch((error) => {
      if (!isRefusal(error, 404)) throw error; // already undone elsewhere
    });
    ownDecisions.pop();
    if (own?.key && own.draft) drafts.set(own.key, own.draft);
    await refresh();
    showAll.checked ||= last.position >= state.flagged;
    await goTo(last.position);
    const where = state.of_project ? suspect.shown_as : rowName(suspect);
    toast(`Undone: “${suspect.query}”, ${where}, is no longer ${OUTCOMES[last.action].word}`);
  });
}

async function offerExport() {
  await turn(async () => (await refresh()) && goToUndecided(0, 0));
  const outcomes = Object.entries(OUTCOMES).flatMap(([action, { word }]) => {
    const count = state.decided[/** @type {Action} */ (action)];
    return count ? `${word} ${grouped(count)}` : [];
  });
  const unsaved = Object.keys(drafts.all()).length;
  byId("audit-summary").textContent = state.in_plain_words.join(" ");
  byId("export-summary").textContent = `You have ${
    outcomes.join(", ") || "decided none"
  }. The other labels are exported too, all with your own columns.`;
  showText(
    byId("export-unsaved"),
    unsaved && `Not saved, so not in the export: ${counted(unsaved, "adjustment")}. The list marks them.`,
  );
  byId("corrections-row").hidden = !state.undecided_corrections;
  byId("corrections-text").textContent = state.shift_by
    ? `Move the ${counted(state.undecided_corrections, "label")} not yet reviewed ${shiftText(state.shift_by)}`
    : `Also apply the audit's ${counted(state.undecided_corrections, "confident correction")} not yet reviewed`;
  const [own, lines] = ["export-original", "export-jsonl"].map(byId);
  own.hidden = !state.file || state.of_project;
  own.title = `${state.file}, with only the decided times changed`;
  lines.classList.toggle("primary", own.hidden);
  dialog("export-dialog").showModal();
  (own.hidden ? lines : own).focus();
}

/** Open the audit at a label, or else at the first that is undecided. @param {number | "current" | null} position */
function open(position) {
  return turn(async () => {
    try {
      if ((await refresh()) || position === null) return await goToUndecided(0, 0);
      await (position === "current" ? goTo(suspect.position, true) : goTo(position));
    } catch (error) {
      if (isRefusal(error, 0)) throw error;
      work.hidden = true;
      if (!isRefusal(error, 404)) {
        return fillBlank(byId("review-blank"), "The audit cannot be opened", messageOf(error));
      }
      const advice = "An audit finds the labels that look wrong, for you to keep, move or drop. Start one under Teach.";
      fillBlank(
        byId("review-blank"),
        "No audit has been run",
        advice,
        make("a.button", { href: link("teach") }, "Go to Teach"),
      );
    }
  });
}

const step = (/** @type {number} */ by) => turn(() => goTo(suspect.position + by, true));
const actions = {
  "play-label": () => play(suspect.spans),
  "play-suggestion": () => play(suspect.suggested),
  "keep-label": () => decide("keep"),
  accept: () => decide("accept"),
  adjust: () => decide("adjust"),
  drop: () => decide("drop"),
  discard: () => (drafts.set(suspect.key), turn(() => goTo(suspect.position))),
  undo,
  apply: () => applyDecisions(),
  shift,
  export: offerExport,
};
for (const [id, run] of Object.entries(actions)) byId(id).onclick = run;
showAll.onchange = () => step(0);
for (const each of all(byId("export-dialog"), "[data-format]")) {
  each.onclick = () =>
    download("review/export", { format: each.dataset.format, corrections: input("corrections").checked });
}

/** @type {View} */
export const reviewView = {
  shortcuts: onlyWhen([
    { ...upAndDown("label", step), repeats: false },
    { keys: ["l"], about: "Play the label", run: actions["play-label"] },
    { keys: ["s"], about: "Play the suggestion", run: actions["play-suggestion"] },
    { keys: ["p"], about: "Play yours", run: () => stage.player.play(stage.timeline.spans) },
    { keys: ["k"], about: "Keep the label as it is", run: actions["keep-label"] },
    { keys: ["a"], about: "Accept the suggestion", run: actions.accept },
    { keys: ["e"], about: "Adjust it: the arrows move the start, and Tab takes the end", run: startEditing },
    { keys: ["Enter"], about: "Save your adjustment", run: actions.adjust },
    { keys: ["d"], about: "Drop the label", run: actions.drop },
    { keys: ["u"], about: "Undo the last decision", run: undo },
    { keys: ["x"], about: "Export", run: offerExport },
    ...stage.shortcuts.filter(({ keys }) => keys[0] !== "e"),
  ], () => !work.hidden),
  enter(parameters) {
    showAll.checked = parameters.has("all");
    return open(parameters.has("at") ? countIn(parameters, "at") : null);
  },
  update: (changed) => (changed.has("review") || changed.has("labels")) && open(work.hidden ? null : "current"),
  leave: () => stage.player.pause(),
};
