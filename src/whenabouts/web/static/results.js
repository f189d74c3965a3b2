// A list of moments beside one of them on the stage, each to be marked right or wrong.

import { link } from "./address.js";
import { get, send, thumbnail } from "./api.js";
import { all, breakable, fill, keyed, make, markCurrent, onlyWhen, place, rename, showText, upAndDown } from "./dom.js";
import { downloadClip } from "./exporting.js";
import { changeLabels, KINDS } from "./marking.js";
import { NO_PICTURE, Stage } from "./stage.js";
import { capitalised, dateText, percent, spanOf, spanText } from "./wording.js";

/** @typedef {{confident: number, movesOn?: boolean, withQueries?: boolean, withScores?: boolean}} Look */

const keyOf = (/** @type {Moment} */ it) => JSON.stringify([it.query, it.video_id, it.start, it.end]);

export class Results {
  /** @type {Moment[]} */
  moments = [];
  current = 0;
  list = make("ol.list", { ariaLabel: "Moments" });
  /** @type {Look} */
  #look = { confident: 0 };
  /** Spans that have been adjusted and not yet marked. @type {Map<string, Span>} */
  #adjusted = new Map();
  /** @type {Map<string, Promise<Curve>>} */
  #curves = new Map();
  #stage = new Stage(() => this.#edited());
  #title = make("h2.cropped.text");
  #where = make("p.quiet.cropped");
  #score = make("span.chip");
  #words = make("blockquote.text", { dir: "auto" });
  #note = make("p.notice.suggested.text");
  #replay = keyed("Play moment", "R", () => this.#play());
  #clip = keyed("Download clip", "C", () => this.#download());
  #wrong = keyed("Wrong", "W", () => this.#mark(this.current, "wrong"), "verdict dropped");
  #right = keyed("Right", "K", () => this.#mark(this.current, "right"), "verdict chosen");

  /** @param {HTMLElement} work Holds the side's heading and footing. @param {(rank: number) => void} onSelect */
  constructor(work, onSelect) {
    this.work = work;
    this.onSelect = onSelect;
    work.querySelector(".heading")?.after(this.list);
    const title = make("div.title", {}, make("div.gap", {}, this.#title, this.#where), this.#score);
    const actions = make("div.actions", {}, this.#replay, this.#clip, make("span.gap"), this.#wrong, this.#right);
    work.append(make("div.card.detail", {}, title, this.#words, this.#note, this.#stage.element, actions));
  }

  /** @returns {Shortcut[]} */
  get shortcuts() {
    return onlyWhen([
      upAndDown("moment", (by) => this.select(this.current + by)),
      { keys: ["k"], about: "It is right: keep it as a label", run: () => this.#right.click() },
      { keys: ["w"], about: "It is wrong", run: () => this.#wrong.click() },
      { keys: ["r"], about: "Play the moment", run: () => this.#play() },
      { keys: ["c"], about: "Download its clip", run: () => this.#clip.click() },
      ...this.#stage.shortcuts,
    ], () => !this.work.hidden && this.work.ariaBusy !== "true");
  }

  /** @param {Moment[]} moments @param {Look} look @param {number} rank */
  show(moments, look, rank) {
    [this.moments, this.#look] = [moments, look];
    this.#curves.clear();
    this.work.hidden = false;
    this.list.scrollTop = 0;
    this.#draw();
    this.select(Math.min(rank, moments.length - 1));
  }

  /** Add the moments that are new after those that are listed, and move nothing else.
   * @param {Moment[]} moments @param {number} confident */
  extend(moments, confident) {
    if (this.#look.confident >= this.moments.length) this.#look.confident = Math.max(confident, this.moments.length);
    const isListed = (/** @type {Moment} */ it) =>
      this.moments.some((own) =>
        own.query === it.query && own.video_id === it.video_id && own.start < it.end && it.start < own.end
      );
    this.moments = [...this.moments, ...moments.filter((it) => !isListed(it))];
    this.#draw();
  }

  /** Ask again what the labels say of each moment. */
  async refreshMarks() {
    const asked = this.moments;
    if (!asked.length) return;
    const moments = asked.map((it) => ({
      ...it,
      ...(it.label_span && { start: it.label_span[0], end: it.label_span[1] }),
    }));
    /** @type {Partial<Moment>[]} */
    const verdicts = await send("POST", "moments/verdicts", {
      moments: moments.map(({ query, video_id, start, end }) => ({ query, video_id, start, end })),
    });
    asked.forEach((moment, rank) => Object.assign(moment, verdicts[rank]));
    this.#draw();
    this.#stage.timeline.setLanes(this.#lanes());
    this.#stage.setSpans([this.spanOf(this.moments[this.current])]);
    this.#showButtons();
  }

  /** As it was adjusted, else as it was labelled, else as it was found. @param {Moment} moment */
  spanOf(moment) {
    return this.#adjusted.get(keyOf(moment)) ?? moment.label_span ?? spanOf(moment);
  }

  /** The confident moments and those marked right, less those marked wrong. */
  kept() {
    return this.moments.filter(({ marked }, rank) => (marked ? marked === "right" : rank < this.#look.confident));
  }

  focus() {
    all(this.list, "[aria-current]")[0]?.focus({ preventScroll: true });
  }

  pause() {
    this.#stage.player.pause();
  }

  /** @param {number} rank */
  async select(rank) {
    const moment = this.moments[rank];
    if (!moment) return;
    this.onSelect(this.current = rank);
    markCurrent(this.list, rank);
    this.#describe(moment);
    const { query, video_id: id } = moment;
    const [spans, lanes] = [[this.spanOf(moment)], this.#lanes()];
    const video = { id: moment.has_file ? id : null, absence: NO_PICTURE, duration: moment.duration };
    this.#stage.show(video, { spans, focus: spans, lanes, editorName: "Relevance", withCurve: true });
    this.#stage.needSound(moment.matched === "words");
    this.#showButtons();
    if (this.work.offsetParent) this.#play();
    const curve = this.#curves.get(id + query) ?? get(`videos/${id}/relevance`, { query });
    this.#curves.set(id + query, curve);
    const answer = await curve.catch(() => null); // the moment can be judged without it
    if (this.moments[this.current] === moment) this.#stage.timeline.setCurve(answer);
  }

  /** The chosen moment, and those of its sentence in its video that are confident or marked. @returns {Lane[]} */
  #lanes() {
    const { query, video_id } = this.moments[this.current];
    const bars = this.moments.flatMap((it, at) =>
      it.video_id === video_id && it.query === query && (at < this.#look.confident || at === this.current || it.marked)
        ? [{ span: spanOf(it), text: this.#chance(it), tone: this.#tone(it, at), pick: () => this.select(at) }]
        : []
    );
    return [{ name: "Moments", tone: "given", bars }];
  }

  /** @param {Moment} moment @param {number} rank */
  #tone(moment, rank) {
    return moment.marked ? KINDS[moment.marked].tone : rank < this.#look.confident ? "given" : "plain";
  }

  /** @param {Moment} moment */
  #chance(moment) {
    return this.#look.withScores === false ? "" : percent(moment.score);
  }

  /** @param {Moment} moment */
  #describe(moment) {
    const { query, video, video_id: id, shown_as, start, recorded, words, note } = moment;
    this.#title.textContent = this.#title.title = query;
    const open = make("a.text", { href: link("video", { id, t: start }), title: video }, shown_as);
    fill(this.#where, [open, recorded && ` · recorded ${dateText(recorded, "medium")}`]);
    showText(this.#score, this.#chance(moment) && `${this.#chance(moment)} chance${words ? ", in what is said" : ""}`);
    this.#score.className = `chip ${this.current < this.#look.confident ? "given" : "plain"}`;
    showText(this.#words, words && `“${words}”`);
    showText(this.#note, note && `${capitalised(note)}.`);
    this.#replay.disabled = this.#clip.disabled = !moment.has_file;
  }

  #draw() {
    const items = this.moments.map((moment, rank) => this.#item(moment, rank));
    const { confident } = this.#look;
    if (0 < confident && confident < items.length) {
      items.splice(confident, 0, make("li.divider.quiet", {}, "Less likely"));
    }
    fill(this.list, items);
    markCurrent(this.list, this.current, false);
  }

  /** @param {Moment} moment @param {number} rank */
  #item(moment, rank) {
    const [span, chance, tone] = [this.spanOf(moment), this.#chance(moment), this.#tone(moment, rank)];
    const facts = make(
      "span.facts",
      {},
      this.#look.withQueries && make("b.lines.text", { title: moment.query }, moment.query),
      make(
        "span.title.wraps",
        {},
        make("b.figures", {}, spanText(span)),
        chance && make(`span.chip.${tone}`, {}, chance),
      ),
      make("span.quiet.text.lines", { title: moment.video }, ...breakable(moment.shown_as)),
      moment.words && make("span.quiet.cropped.text", { title: moment.words }, `“${moment.words}”`),
      moment.note && make("span.toned.suggested.small", {}, "not confirmed"),
      make(`span.lane.${tone}`, {}, place(make("i.bar"), span, [0, moment.duration])),
    );
    const onclick = () => (this.select(rank), this.#stage.reveal());
    const verdicts = /** @type {const} */ (["right", "wrong"]).map((kind) =>
      make(`button.verdict.${KINDS[kind].tone}`, {
        ariaLabel: `Mark ${spanText(span)} ${kind}`,
        title: capitalised(kind),
        ariaPressed: `${moment.marked === kind}`,
        tabIndex: -1, // the keyboard has K and W
        onclick: () => this.#mark(rank, kind),
      }, kind === "right" ? "✓" : "✕")
    );
    const item = make("button.item", { onclick }, thumbnail(moment, spanOf(moment)), facts);
    return make("li.judged", {}, item, make("span.thumbs", {}, ...verdicts));
  }

  #edited() {
    this.#adjusted.set(keyOf(this.moments[this.current]), [...this.#stage.timeline.spans[0]]);
    this.#showButtons();
  }

  #showButtons() {
    const moment = this.moments[this.current];
    const isAdjusted = this.#adjusted.has(keyOf(moment));
    rename(this.#right, moment.marked !== "right" ? "Right" : isAdjusted ? "Update label" : "Kept as right");
    rename(this.#wrong, moment.marked === "wrong" ? "Marked wrong" : "Wrong");
    this.#right.ariaPressed = `${moment.marked === "right" && !isAdjusted}`;
    this.#wrong.ariaPressed = `${moment.marked === "wrong"}`;
  }

  /** @param {number} rank @param {"right" | "wrong"} kind */
  #mark(rank, kind) {
    const moment = this.moments[rank];
    const [span, { query, video_id }] = [this.spanOf(moment), moment];
    if (moment.marked === kind && !this.#adjusted.has(keyOf(moment))) return this.#moveOn(rank);
    return changeLabels(`Marked ${spanText(span)} ${kind}`, async () => {
      // Moved clear of its label, a span is another occurrence and not a correction.
      const corrects = moment.label_span && moment.label_span[0] < span[1] && span[0] < moment.label_span[1];
      /** @type {Label} */
      const label = await (corrects
        ? send("PATCH", `labels/${moment.label_id}`, { span, kind })
        : send("POST", "labels", { query, video_id, span, kind }));
      Object.assign(moment, { marked: kind, label_id: label.id, label_span: spanOf(label) });
      if (this.spanOf(moment) === span) {
        this.#adjusted.delete(keyOf(moment));
      }
      this.#showButtons();
      this.#moveOn(rank);
    });
  }

  /** @param {number} from */
  #moveOn(from) {
    const next = this.moments.findIndex((it, at) => at > from && !it.marked);
    if (this.#look.movesOn && from === this.current) this.select(next);
  }

  #play() {
    this.#stage.player.play([this.spanOf(this.moments[this.current])]);
  }

  async #download() {
    const moment = this.moments[this.current];
    if (this.#clip.ariaBusy) return;
    this.#clip.ariaBusy = "true";
    try {
      await downloadClip(
        moment.video_id,
        this.spanOf(moment),
        (share) => rename(this.#clip, `Cutting… ${percent(share)}`),
      );
    } finally {
      this.#clip.ariaBusy = null;
      rename(this.#clip, "Download clip");
    }
  }
}
