// How the Review view words and draws a label, and where it keeps adjustments that are not saved yet.

import { byId, fill, make, showText } from "./dom.js";
import { percent, spanText } from "./wording.js";

/** @type {Record<Action, {word: string, tone: string}>} */
export const OUTCOMES = {
  keep: { word: "kept", tone: "given" },
  accept: { word: "accepted", tone: "chosen" },
  adjust: { word: "adjusted", tone: "chosen" },
  drop: { word: "dropped", tone: "dropped" },
};

/** By audit and label, so that they outlast moving on, a reload and the tab itself. */
export const drafts = {
  audit: "",
  /** @type {() => Record<string, Span[] | undefined>} */
  all: () => JSON.parse(localStorage.getItem(`adjustments ${drafts.audit}`) ?? "{}"),
  /** @type {(key: string, spans?: Span[]) => void} */
  set: (key, spans) =>
    localStorage.setItem(`adjustments ${drafts.audit}`, JSON.stringify({ ...drafts.all(), [key]: spans })),
};

const CANNOT_TELL = "cannot tell"; // then the suspicion is only an order, and no chance

export const rowName = (/** @type {Row} */ { place, row }) => place || `label ${row}`;

/** @type {(suspect: Suspect, onclick: () => unknown) => HTMLElement} */
export function suspectItem({ key, query, reason, suspicion, flagged, decision }, onclick) {
  const { word, tone } = drafts.all()[key]
    ? { word: "not saved", tone: "suggested" }
    : decision
    ? OUTCOMES[decision.action]
    : { word: reason === CANNOT_TELL ? "?" : percent(suspicion), tone: flagged ? "suggested" : "plain" };
  const facts = make("span.facts", {}, make("b.cropped.text", {}, query), make("span.quiet", {}, reason));
  return make("li", {}, make("button.item", { onclick }, facts, make(`span.chip.${tone}`, {}, word)));
}

/** The project's own labels are in no file of the user's, and so have no row.
 * @param {Suspect} suspect @param {boolean} hasRow */
export function describe(suspect, hasRow) {
  const { query, shown_as, extra, decision, reason, suspicion, flagged, rivals, spans, suggested } = suspect;
  byId("suspect-query").textContent = query;
  const columns = Object.entries(extra).filter(([, value]) => typeof value !== "object");
  const about = [
    ...(hasRow ? [rowName(suspect)] : []),
    shown_as,
    ...columns.map(([name, value]) => `${name}: ${value}`),
  ];
  fill(byId("suspect-about"), about.flatMap((text, at) => [at && " · ", make("span.text", {}, text)]));
  byId("suspect-about").title = about.join("\n");
  const outcome = decision && OUTCOMES[decision.action];
  Object.assign(byId("suspect-reason"), {
    textContent: [reason !== CANNOT_TELL && `${percent(suspicion)} suspect`, reason, outcome?.word].filter(Boolean)
      .join(" · "),
    className: `chip ${outcome?.tone ?? (flagged ? "suggested" : "plain")}`,
  });
  const others = rivals.map((it) => `${rowName(it)} (${it.spans.map(spanText).join(", ")})`).join("; ");
  const contradicts = reason === "contradicts another label" && others;
  const notes = [
    contradicts && `The same sentence is labelled elsewhere in this video, which looks more likely: ${others}.`,
    spans.length > Math.max(1, suggested.length) &&
    `This label has ${spans.length} spans. Drop removes them all${
      suggested.length ? `, and Accept leaves ${suggested.length}` : ""
    }. To remove just one, click it under Yours, then “Remove span”.`,
  ];
  showText(byId("suspect-note"), notes.filter(Boolean).join(" "));
}

/** @type {(suspect: Suspect, play: (spans: Span[], from: number) => void) => Lane[]} */
export function lanesOf({ spans, suggested, rivals }, play) {
  /** @type {(own: Span[], text?: string) => Lane["bars"]} */
  const bars = (own, text) => own.map((span, at) => ({ span, text, pick: () => play(own, at) }));
  const others = { name: "Other labels", tone: "plain", bars: rivals.flatMap((it) => bars(it.spans, rowName(it))) };
  return [
    { name: "Label", tone: "given", bars: bars(spans) },
    ...(rivals.length ? [others] : []),
    { name: "Suggestion", tone: "suggested", bars: bars(suggested) },
  ];
}
