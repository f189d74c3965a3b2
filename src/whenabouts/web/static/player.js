// Plays a video by its own clock: the file itself if the browser can, else converted stretches of it.

import { get, getFile, messageOf, url as apiUrl } from "./api.js";
import { make } from "./dom.js";

const STRETCH = 20,
  LEAD_IN = 2,
  FETCH_AHEAD = 12,
  STRETCHES_HELD = 6;
const SETTLE_MS = 150; // nothing is converted for a place that is only passed through
const HAIR = 0.01; // spans are half-open, so the frame at an end is not part of them

/** @typedef {{id: string, duration: number, whole: Promise<boolean> | false}} Source `whole`: the file itself plays. */
/** @typedef {{id: string, start: number, end: number, url: Promise<string>, ready?: boolean}} Stretch */

/** Those that have failed, or may have without a word, are started again when the server is back. @type {Player[]} */
export const players = [];

export class Player {
  time = 0;
  playing = false;
  video = make("video", { playsInline: true, muted: true, preload: "auto", onclick: () => this.toggle() });
  #message = make("p", { role: "status", hidden: true });
  element = make("div.screen", {}, this.video, this.#message);
  /** @type {Source | null} */
  #source = null;
  /** @type {Stretch[]} */
  #stretches = [];
  /** What the element holds. @type {{start: number, end: number} | null} */
  #loaded = null;
  /** Still to play. @type {Span[]} */
  #spans = [];
  /** @type {Playable | null} */
  #opened = null;
  #turn = 0;
  #settled = false;
  #frame = 0;

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.onChange = onChange;
    players.push(this);
    this.video.ontimeupdate = this.video.onended = () => this.#follow();
    this.video.onerror = async () => {
      const source = this.#source;
      if (!source || !(await Promise.resolve(source.whole).catch(() => false))) {
        return this.#fail("This browser cannot play the video.");
      }
      source.whole = false; // some browsers lack a codec that most have
      this.#loaded = null;
      this.#settle();
    };
  }

  get available() {
    return this.#source !== null;
  }

  reconnect() {
    if (!this.#opened) return;
    this.#source = null;
    this.#stretches = this.#stretches.filter((each) => each.ready);
    this.open(this.#opened);
    this.#settle();
  }

  /** @param {Playable} video */
  open(video) {
    const { id, duration, absence } = this.#opened = video;
    this.pause();
    if (id && id === this.#source?.id) return;
    this.#loaded = null;
    this.video.removeAttribute("src");
    this.video.load();
    if (!id) return this.#fail(absence);
    /** @type {Promise<{plays_in_browsers: boolean}>} */
    const about = get(`videos/${id}`);
    const whole = about.then((it) => it.plays_in_browsers);
    whole.catch(() => {}); // reported when it is awaited
    this.#source = { id, duration, whole };
    this.element.classList.remove("absent");
    this.#say("");
  }

  /** `isEnd` shows the last frame before `time`. @param {number} time */
  seek(time, isEnd = false) {
    this.#spans = [];
    this.time = time;
    this.#settle(isEnd);
  }

  /** Play these spans in order, and stop. @param {Span[]} spans */
  play(spans) {
    this.#spans = spans;
    this.time = spans[0][0];
    this.playing = this.available;
    this.#settle();
  }

  pause() {
    this.playing = false;
    this.video.pause();
    this.onChange();
  }

  toggle() {
    if (this.playing || !this.#source) return this.pause();
    if (this.time > this.#source.duration - 0.1) this.time = 0;
    this.playing = true;
    this.#settle();
  }

  /** Bring the element to `time`. A later call overtakes an earlier one. */
  async #settle(isEnd = false) {
    const [turn, source] = [++this.#turn, this.#source];
    this.#settled = false;
    this.onChange();
    if (!source) return;
    try {
      const time = Math.max(0, Math.min(this.time, source.duration - HAIR) - (isEnd ? HAIR : 0));
      const whole = await source.whole;
      if (turn !== this.#turn || source !== this.#source) return;
      const part = whole
        ? { start: 0, end: source.duration, url: apiUrl(`videos/${source.id}/file`) }
        : await this.#stretchFor(source, time, turn);
      const url = await part?.url;
      if (!part || !url || turn !== this.#turn || source !== this.#source) return;
      if (this.video.getAttribute("src") !== url) this.video.src = url;
      this.#loaded = part;
      this.video.currentTime = time - part.start;
      this.#settled = true;
      this.#say("");
      if (!this.playing) return;
      this.video.play().catch((error) => error.name === "NotAllowedError" && this.pause());
      this.#follow();
    } catch (error) {
      if (turn === this.#turn) this.#fail(messageOf(error));
    }
  }

  /** @param {Source} source @param {number} time @param {number} turn */
  async #stretchFor(source, time, turn) {
    const { id } = source;
    const until = Math.max(time + HAIR, Math.min(this.#spans[0]?.[1] ?? 0, time + FETCH_AHEAD));
    const held = this.#stretches.find((each) => each.id === id && each.start <= time && until <= each.end + 1e-6);
    if (held?.ready) return held;
    this.video.pause();
    this.#say("Converting this stretch for the browser…");
    if (held) return held;
    await new Promise((resume) => setTimeout(resume, SETTLE_MS));
    return turn === this.#turn ? this.#fetchStretch(source, Math.max(0, Math.floor(time) - LEAD_IN)) : null;
  }

  /** @param {Source} source @param {number} start */
  #fetchStretch({ id, duration }, start) {
    const end = Math.min(start + STRETCH, duration);
    /** @type {Stretch} */
    const stretch = { id, start, end, url: getFile(`videos/${id}/preview`, { start, end }).then(URL.createObjectURL) };
    stretch.url.then(
      () => (stretch.ready = true),
      () => {},
    );
    this.#stretches.unshift(stretch);
    for (const old of this.#stretches.splice(STRETCHES_HELD)) old.url.then(URL.revokeObjectURL, () => {});
    return stretch;
  }

  /** @returns {void} */
  #follow() {
    cancelAnimationFrame(this.#frame);
    if (!this.playing || !this.#settled || !this.#loaded || !this.#source) return;
    const [{ start, end }, { id, duration }] = [this.#loaded, this.#source];
    const stop = Math.min(this.#spans[0]?.[1] ?? duration, duration);
    if (this.video.readyState) this.time = this.video.ended ? end : start + this.video.currentTime;
    if (this.time >= stop) {
      if (this.#spans.length > 1) return this.play(this.#spans.slice(1));
      this.pause();
      return this.seek(stop, true);
    }
    if (this.video.ended) return void this.#settle();
    const hasNext = this.#stretches.some((each) => each.id === id && each.start <= end && end < each.end);
    if (end < stop && end - this.time < FETCH_AHEAD && !hasNext) this.#fetchStretch(this.#source, end);
    this.onChange();
    this.#frame = requestAnimationFrame(() => this.#follow());
  }

  /** @param {string} why */
  #fail(why) {
    this.#source = null;
    this.#stretches = this.#stretches.filter((each) => each.ready);
    this.element.classList.add("absent");
    this.#say(why);
    this.pause();
  }

  /** @param {string} text */
  #say(text) {
    this.#message.textContent = text;
    this.#message.hidden = !text;
  }
}
