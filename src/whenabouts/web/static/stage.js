// A player joined to a timeline, as both Search and Review show them.

import { make } from "./dom.js";
import { Player } from "./player.js";
import { Timeline, clamp } from "./timeline.js";
import { clock, spanText } from "./wording.js";

export class Stage {
  #duration = 0;
  #play = make("button.play", { onclick: () => this.player.toggle() });
  #sound = make("button.bare.sound", { onclick: () => this.#toggleSound() }, "Sound off");
  #clock = make("span.figures.quiet");
  #readout = make("span.figures.toned.chosen.readout.cropped");

  constructor(element, onEdit) {
    this.player = new Player(() => this.#tick());
    this.timeline = new Timeline(
      (time, isEnd) => this.#scrub(time, isEnd),
      () => (this.#showSpans(), onEdit()),
    );
    const zoom = (sign, ariaLabel, factor) =>
      make("button.bare", { ariaLabel, title: ariaLabel, onclick: () => this.timeline.zoom(factor) }, sign);
    const controls = [this.#readout, this.#sound, zoom("−", "Zoom out", 2), zoom("+", "Zoom in", 0.5)];
    const transport = make("div.transport", {}, this.#play, this.#clock, make("span.gap"), ...controls);
    element.append(this.player.element, transport, this.timeline.element);
  }

  /** Each is {keys, about, run(event), repeats?}. */
  get shortcuts() {
    const step = ({ key, shiftKey }) => (key === "ArrowLeft" ? -1 : 1) * (shiftKey ? 1 : 0.1);
    const mark = ({ key }) => this.timeline.markAtPlayhead(key.toLowerCase() === "i" ? 0 : 1);
    const nudge = (event) => this.#scrub(clamp(this.player.time + step(event), 0, this.#duration));
    return [
      { keys: [" "], about: "Play or pause", run: () => this.player.toggle() },
      { keys: ["ArrowLeft", "ArrowRight"], about: "Step 0.1 s, or 1 s with Shift", run: nudge, repeats: true },
      { keys: ["i", "o"], about: "Put the start, or the end, at the playhead", run: mark },
      { keys: ["e"], about: "Take hold of the start; Tab takes the end", run: () => this.timeline.focusHandle() },
      { keys: ["+", "-"], about: "Zoom the timeline", run: ({ key }) => this.timeline.zoom(key === "+" ? 0.5 : 2) },
      { keys: ["m"], about: "Sound on or off", run: () => this.#toggleSound() },
    ];
  }

  /** `videoId` is null where there is no picture, and `absence` says why. The rest is for the timeline. */
  show({ videoId, absence, spans, ...timeline }) {
    this.#duration = timeline.duration;
    this.player.open(videoId, timeline.duration, absence);
    this.timeline.show(timeline);
    this.setSpans(spans);
  }

  /** On a narrow screen the list lies below the stage, which may have scrolled away. */
  reveal() {
    this.player.element.closest(".card").scrollIntoView({ block: "nearest" });
  }

  setSpans(spans) {
    this.timeline.setSpans(spans);
    this.#showSpans();
  }

  #scrub(time, isEnd) {
    this.player.pause();
    this.player.seek(time, isEnd);
  }

  #showSpans() {
    this.#readout.textContent = this.timeline.spans.map(spanText).join(", ");
  }

  #toggleSound() {
    const { video } = this.player;
    video.muted = !video.muted;
    this.#sound.textContent = video.muted ? "Sound off" : "Sound on";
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
