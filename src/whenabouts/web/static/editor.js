// One video with all its events on a timeline, and a form to add a label or to change one.

import { link } from "./address.js";
import { get, remove, send, thumbnail } from "./api.js";
import { breakable, fill, keyed, make, rename, showText } from "./dom.js";
import { lastDone } from "./jobs.js";
import { changeLabels, KINDS } from "./marking.js";
import { NO_PICTURE, Stage } from "./stage.js";
import { percent, spanOf, spanText } from "./wording.js";

const NEW_SPAN = 3, SENTENCES_OFFERED = 5, MOST_EVENTS = 1000;

/** @type {(label: Label, onclick: () => unknown, withVideo?: boolean) => HTMLElement} */
export function labelItem(label, onclick, withVideo = false) {
  const { word, tone } = label.to_check ? { word: "to check", tone: "suggested" } : KINDS[label.kind];
  const when = label.kind !== "absent" && make("span.quiet.figures", {}, spanText(spanOf(label)));
  const facts = make(
    "span.facts",
    {},
    make("b.text.lines", {}, label.query),
    make("span.title.wraps", {}, when, make(`span.chip.${tone}`, {}, word)),
    withVideo && make("span.quiet.text.lines", { title: label.video }, ...breakable(label.shown_as)),
  );
  return make("li", {}, make("button.item", { onclick }, thumbnail(label, spanOf(label)), facts));
}

export class Editor {
  /** Those of the video, in order of time. @type {Label[]} */
  labels = [];
  /** The one being changed; none while a new one is marked. @type {Label | null} */
  label = null;
  stage = new Stage(() => this.#noteDraft());
  /** @type {InVideo & {video_id: string | null} | null} */
  #video = null;
  /** Changes that are not saved yet, by label. @type {Map<number, {query: string, span: Span}>} */
  #drafts = new Map();
  #title = make("h2.cropped.text.gap");
  #notice = make("p.notice.suggested");
  #advice = make("p.quiet", {}, "Drag along the green lane to mark a span, say what happens, and add it.");
  #known = make("datalist", { id: `sentences-${Math.random().toString(36).slice(2)}` });
  #offers = make("div.actions.offers");
  #sentence = make("input.gap", {
    type: "text",
    dir: "auto",
    maxLength: 1000,
    autocomplete: "off",
    ariaLabel: "What happens in this span?",
    placeholder: "What happens in this span?",
    oninput: () => this.#noteDraft(),
  });
  #save = keyed("Add label", "↵", () => this.#store(), "primary");
  #absent = make("button", { type: "button", onclick: () => this.#store("absent") }, "Nowhere in this video");
  #flip = make("button", {
    type: "button",
    onclick: () => this.#store(this.label?.kind === "right" ? "wrong" : "right"),
  });
  #remove = keyed("Remove", "D", () => this.#delete());

  /** @param {HTMLElement} parent @param {(label: Label | null) => unknown} onPick The user has chosen a label, or none. */
  constructor(parent, onPick) {
    this.onPick = onPick;
    this.#sentence.setAttribute("list", this.#known.id);
    const onsubmit = (/** @type {Event} */ event) => (event.preventDefault(), this.#store());
    const form = make(
      "form.actions",
      { onsubmit },
      this.#sentence,
      this.#known,
      this.#absent,
      this.#flip,
      this.#remove,
      this.#save,
    );
    this.heading = make("div.title", {}, this.#title);
    parent.append(
      make(
        "div.card.detail.editing",
        {},
        this.heading,
        this.#notice,
        this.stage.element,
        this.#advice,
        form,
        this.#offers,
      ),
    );
  }

  /** @returns {Shortcut[]} */
  get shortcuts() {
    return [
      { keys: ["t"], about: "Type the sentence", run: () => (this.#sentence.focus(), this.#sentence.select()) },
      { keys: ["Enter"], about: "Save the label", run: () => this.#store() },
      { keys: ["d", "Delete"], about: "Remove the label", run: () => this.#delete() },
      { keys: ["r"], about: "Play the span", run: () => this.stage.player.play(this.stage.timeline.spans) },
      ...this.stage.shortcuts,
    ];
  }

  /** @param {InVideo & {video_id: string | null}} video @param {Label | null} label @param {number} time */
  open(video, label, time = label?.start ?? 0) {
    const { video_id: id, duration } = video;
    if (id !== this.#video?.video_id) this.labels = [];
    [this.#video, this.label] = [video, label];
    const name = id ? make("a", { href: link("video", { id, t: time }) }, video.shown_as) : video.shown_as;
    fill(this.#title, [label ? name : video.shown_as]);
    this.#title.title = video.video;
    const start = Math.max(0, Math.min(time, duration - NEW_SPAN));
    const draft = label && this.#drafts.get(label.id);
    const [from, to] = draft?.span ?? (label ? spanOf(label) : [start, start + NEW_SPAN]);
    /** A label may reach past the end of a video that has been trimmed. @type {Span[]} */
    const spans = [[from < duration ? from : start, Math.min(to, duration)]];
    const absence = id ? NO_PICTURE : "This video is not in the library. Add its folder to the footage to play it.";
    const [editorName, editorTone] = label ? ["This label", KINDS[label.kind].tone] : ["New label", "chosen"];
    const layout = { spans, focus: spans, lanes: [], editorName, editorTone, drawable: true };
    this.stage.show({ id: video.has_file ? id : null, duration, absence }, layout);
    if (label) this.#sentence.value = draft?.query ?? label.query;
    if (label && label.kind !== "absent") this.stage.player.play(spans);
    else this.stage.scrub(Math.min(time, duration));
    this.#showForm();
    return this.refresh();
  }

  /** Fetch the video's events and the earlier sentences again. */
  async refresh() {
    const [video, detecting] = [this.#video, lastDone("detect")];
    const asked = { video_id: video?.video_id, limit: MOST_EVENTS };
    /** @type {[QueryCount[], LabelPage | null, JobMoments | null]} */
    const [known, own, found] = await Promise.all([
      get("labels/queries"),
      asked.video_id ? get("labels", asked) : null,
      asked.video_id && detecting ? get(`jobs/${detecting.id}/moments`, asked) : null,
    ]);
    if (video !== this.#video) return;
    this.labels = own?.labels.sort((a, b) => a.start - b.start) ?? [];
    this.stage.timeline.setLanes(this.#lanes(found?.moments ?? []));
    fill(this.#known, known.map(({ query }) => make("option", { value: query })));
    const offer = (/** @type {QueryCount} */ { query }) =>
      make("button.pill.text", { onclick: () => ((this.#sentence.value = query), this.#noteDraft()) }, query);
    fill(this.#offers, [
      known.length && make("span.quiet", {}, "Earlier:"),
      ...known.slice(0, SENTENCES_OFFERED).map(offer),
    ]);
  }

  /** A lane for each sentence, with its labels and the detections that are not yet judged.
   * @param {Moment[]} detections @returns {Lane[]} */
  #lanes(detections) {
    const labelled = this.labels.map((it) => {
      const text = { right: "", wrong: "✕", absent: "nowhere" }[it.kind];
      return {
        query: it.query,
        span: spanOf(it),
        text,
        tone: it.to_check ? "suggested" : KINDS[it.kind].tone,
        pick: () => this.onPick(it),
      };
    });
    const detected = detections.filter((it) => !it.marked).map((it) => {
      const pick = () => this.#start(it.query, spanOf(it));
      return { query: it.query, span: spanOf(it), text: percent(it.score), tone: "given", pick };
    });
    const rows = Map.groupBy([...detected, ...labelled], (bar) => bar.query);
    return [...rows].sort(([a], [b]) => a.localeCompare(b)).map(([name, bars]) => ({ name, tone: "plain", bars }));
  }

  /** Begin a new label from a detection. @param {string} query @param {Span} span */
  #start(query, span) {
    if (this.#video) this.open(this.#video, null, span[0]);
    this.#sentence.value = query;
    this.stage.setSpans([span]);
    this.stage.player.play([span]);
  }

  #noteDraft() {
    if (this.label) {
      this.#drafts.set(this.label.id, { query: this.#sentence.value, span: [...this.stage.timeline.spans[0]] });
    }
    this.#showForm();
  }

  #showForm() {
    const { label } = this;
    const isChanged = label !== null && this.#drafts.has(label.id);
    rename(
      this.#save,
      !label ? "Add label" : isChanged ? "Save changes" : label.to_check ? "It is still right" : "Saved",
    );
    // The span that is shown for such a label is only somewhere to start from.
    const isPastEnd = label !== null && !isChanged && label.start >= label.duration;
    this.#save.disabled = !this.#video?.video_id || isPastEnd || (label !== null && !isChanged && !label.to_check);
    this.#flip.disabled = isPastEnd;
    this.#absent.hidden = this.#advice.hidden = label !== null;
    this.#remove.hidden = !label;
    showText(this.#flip, label && label.kind !== "absent" && `Mark ${label.kind === "right" ? "wrong" : "right"}`);
    showText(
      this.#notice,
      isPastEnd ? "The video now ends before this label starts. Move the label, or remove it." : label?.to_check &&
        "The video has changed since this was marked, so the span may be off. It is not trained on until you have checked it.",
    );
  }

  /** @param {Kind} [kind] */
  #store(kind) {
    const [{ label }, query, span] = [this, this.#sentence.value.trim(), [...this.stage.timeline.spans[0]]];
    if (!kind && this.#save.disabled) return;
    if (!query) return this.#sentence.focus();
    this.#sentence.blur(); // the keys go back to the player
    if (!label) {
      const said = kind ? `Noted that “${query}” is nowhere in this video` : `Added “${query}”`;
      const video_id = this.#video?.video_id;
      return changeLabels(said, () => send("POST", "labels", { query, video_id, span, kind }));
    }
    return changeLabels("Saved the label", async () => {
      /** @type {Label} */
      const saved = await send("PATCH", `labels/${label.id}`, { query, span, kind });
      this.#drafts.delete(label.id);
      if (this.label === label) this.label = saved;
      this.#showForm();
    });
  }

  #delete() {
    const { label } = this;
    return label && changeLabels(`Removed “${label.query}”`, () => remove(`labels/${label.id}`));
  }
}
