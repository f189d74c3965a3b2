// A player joined to a timeline, as every view of a video shows them.

import { make } from "./dom.js";
import { Player } from "./player.js";
import { clamp, Timeline } from "./timeline.js";
import { clock, counted, spanText } from "./wording.js";

export const NO_PICTURE = "Only this video's features were imported, so there is no picture.";

export class Stage {
  #duration = 0;
  /** The user's own choice, once they have made one. @type {boolean | null} */
  #wantsSound = null;
  #play = make("button.play.repeats", { ariaLabel: "Play", onclick: () => this.player.toggle() });
  #sound = make("button.bare.wide.repeats", { onclick: () => this.#toggleSound() }, "Sound off");
  #clock = make("span.figures.quiet");
  #readout = make("span.figures.toned.chosen.readout.cropped");
  #removeSpan = make("button.wide", { title: "The one at the playhead" }, "Remove span");

  /** @param {() => void} onEdit */
  constructor(onEdit) {
    this.player = new Player(() => this.#tick());
    this.timeline = new Timeline((time, isEnd) => this.scrub(time, isEnd), () => (this.#showSpans(), onEdit()));
    /** @type {(sign: string, ariaLabel: string, factor: number) => HTMLElement} */
    const zoom = (sign, ariaLabel, factor) =>
      make("button.bare.repeats", { ariaLabel, title: ariaLabel, onclick: () => this.timeline.zoom(factor) }, sign);
    const [start, end] = ["Start here", "End here"].map((text, side) => {
      const title = `${text}, at the playhead (${"IO"[side]})`;
      return make("button.wide", { title, onclick: () => this.timeline.markAtPlayhead(side) }, text);
    });
    const span = make("span.span-tools", {}, start, this.#readout, end, this.#removeSpan);
    this.#removeSpan.onclick = () => this.timeline.removeSpan();
    const view = [this.#sound, zoom("−", "Zoom out", 2), zoom("+", "Zoom in", 0.5)];
    const transport = make("div.transport", {}, this.#play, this.#clock, span, make("span.view-tools", {}, ...view));
    this.element = make("div.stage", {}, this.player.element, transport, this.timeline.element);
  }

  /** @returns {Shortcut[]} */
  get shortcuts() {
    /** @type {Shortcut["run"]} */
    const nudge = ({ key, shiftKey }) =>
      this.scrub(clamp(this.player.time + (key === "ArrowLeft" ? -1 : 1) * (shiftKey ? 1 : 0.1), 0, this.#duration));
    /** @type {Shortcut["run"]} */
    const leap = ({ key }) => this.scrub((this.#duration * Number(key)) / 10);
    /** @type {Shortcut["run"]} */
    const mark = ({ key }) => this.timeline.markAtPlayhead(key.toLowerCase() === "i" ? 0 : 1);
    return [
      { keys: [" "], about: "Play or pause", run: () => this.player.toggle() },
      { keys: ["ArrowLeft", "ArrowRight"], about: "Step 0.1 s, or 1 s with Shift", run: nudge, repeats: true },
      { keys: [..."0123456789"], about: "Jump to that tenth of the video", run: leap },
      { keys: ["i", "o"], about: "Put the start, or the end, at the playhead", run: mark },
      { keys: ["e"], about: "Take hold of the start; Tab takes the end", run: () => this.timeline.focusHandle() },
      { keys: ["+", "-"], about: "Zoom the timeline", run: ({ key }) => this.timeline.zoom(key === "+" ? 0.5 : 2) },
      { keys: ["m"], about: "Sound on or off", run: () => this.#toggleSound() },
    ];
  }

  /** @param {Playable} video @param {Layout} layout */
  show(video, layout) {
    this.#duration = video.duration;
    this.player.open(video);
    this.timeline.show(video.duration, layout);
    this.setSpans(layout.spans);
  }

  /** On a narrow screen the list lies below the stage, which may have scrolled away. */
  reveal() {
    this.element.closest(".card")?.scrollIntoView({ block: "nearest" });
  }

  /** @param {Span[]} spans */
  setSpans(spans) {
    if (JSON.stringify(spans) !== JSON.stringify(this.timeline.spans)) this.timeline.setSpans(spans);
    this.#showSpans();
  }

  /** @param {number} time */
  scrub(time, isEnd = false) {
    this.player.pause();
    this.player.seek(time, isEnd);
  }

  /** Words are played aloud, unless the user has turned the sound off. @param {boolean} isNeeded */
  needSound(isNeeded) {
    this.player.video.muted = !(this.#wantsSound ?? isNeeded);
    this.#sound.textContent = this.player.video.muted ? "Sound off" : "Sound on";
  }

  #showSpans() {
    const { spans } = this.timeline;
    this.#removeSpan.hidden = spans.length < 2;
    this.#readout.title = spans.map(spanText).join(", ");
    this.#readout.textContent = spans.length > 2 ? counted(spans.length, "span") : this.#readout.title;
  }

  #toggleSound() {
    this.#wantsSound = this.player.video.muted;
    this.needSound(false);
  }

  #tick() {
    const { time, playing, available } = this.player;
    this.#play.classList.toggle("playing", playing);
    this.#play.ariaLabel = playing ? "Pause" : "Play";
    this.#play.hidden = this.#sound.hidden = !available;
    this.#clock.textContent = `${clock(time)} / ${clock(this.#duration)}`;
    this.timeline.setTime(time);
  }
}
