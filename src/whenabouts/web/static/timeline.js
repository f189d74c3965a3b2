// Lanes of spans over time, a relevance curve, and spans whose ends can be dragged.

import { drawing, outline } from "./curve.js";
import { all, make, place } from "./dom.js";
import { clock, spanText } from "./wording.js";

const SHORTEST_SPAN = 0.1,
  CLOSEST_VIEW = 4,
  WHOLE_VIEW_UP_TO = 180;
const TICKS = [0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 14400, 43200];
const PIXELS_PER_TICK = 70,
  CLICK_PIXELS = 4;

/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const tidy = (/** @type {number} */ seconds) => Math.round(10 * seconds) / 10;

export class Timeline {
  element = make("div.timeline");
  /** The editable spans. @type {Span[]} */
  spans = [];
  #duration = 1;
  /** @type {Span} */
  #view = [0, 1];
  #time = 0;
  /** @type {Curve | null} */
  #curve = null;
  /** Those of the fixed lanes. @type {[HTMLElement, Span][]} */
  #bars = [];
  #drawable = false;
  #lanes = make("div.lanes");
  #dragging = false;
  #drawings = [drawing(), drawing()];
  #editor = make("div");
  #ruler = make("div.lane.ruler.figures", { ariaHidden: "true" });
  #window = make("i.bar");
  #overviewName = make("span.quiet", {}, "Overview");
  #overview = make("div.lane.overview", {}, this.#drawings[1], this.#window);
  #playhead = make("div.playhead");

  /** These report what the user does.
   * @param {(time: number, isEnd?: boolean) => void} onSeek @param {() => void} onEdit */
  constructor(onSeek, onEdit) {
    this.onSeek = onSeek;
    this.onEdit = onEdit;
    this.element.onpointerdown = (event) => this.#press(event);
    new ResizeObserver(() => this.#draw()).observe(this.#ruler);
  }

  /** @param {Lane[]} lanes */
  setLanes(lanes) {
    this.#bars = [];
    const rows = lanes.flatMap(({ name, tone, bars }) => {
      const drawn = bars.map(({ span, text, tone: own = tone, pick }) => {
        const words = text && make("span", {}, text);
        const bar = place(make(`i.bar.${own}`, { title: spanText(span), onclick: pick }, words), span, this.#view);
        this.#bars.push([bar, span]);
        return bar;
      });
      return [make(`span.toned.text.${tone}`, { title: name }, name), make("div.lane", {}, ...drawn)];
    });
    this.#lanes.replaceChildren(...rows);
  }

  /** @param {number} duration @param {Layout} layout */
  show(duration, { focus, lanes, editorName, editorTone = "chosen", withCurve = false, drawable = false }) {
    [this.#duration, this.#curve, this.#drawable] = [duration, null, drawable];
    this.setLanes(lanes);
    this.#editor.className = `lane editor ${editorTone}`;
    this.#editor.classList.toggle("drawable", drawable);
    this.#editor.classList.toggle("tall", withCurve);
    const editor = [make(`span.toned.${withCurve ? "given" : editorTone}`, {}, editorName), this.#editor];
    const scale = [make("span"), this.#ruler, this.#overviewName, this.#overview];
    this.element.replaceChildren(this.#lanes, ...editor, ...scale, this.#playhead);
    const [start, end] = [Math.min(...focus.map((span) => span[0])), Math.max(...focus.map((span) => span[1]))];
    this.#look((start + end) / 2, duration <= WHOLE_VIEW_UP_TO ? duration : Math.max(60, 2 * (end - start)));
  }

  /** @param {Span[]} spans */
  setSpans(spans) {
    this.spans = spans.map((span) => [...span]);
    const bars = this.spans.map((_, at) => {
      const handles = ["Start", "End"].map((ariaLabel, side) => {
        const handle = make("span.handle", { role: "slider", tabIndex: 0, ariaLabel, ariaValueMin: "0" });
        handle.onkeydown = (event) => this.#key(event, at, side);
        return handle;
      });
      return make("div.bar", {}, ...handles);
    });
    this.#editor.replaceChildren(this.#drawings[0], ...bars);
    this.#placeSpans();
  }

  /** @param {Curve | null} curve */
  setCurve(curve) {
    this.#curve = curve;
    this.#draw();
  }

  /** @param {number} time */
  setTime(time) {
    this.#time = time;
    const [first, last] = this.#view;
    const inView = first - 1e-6 <= time && time <= last + 1e-6;
    if (!inView && !this.#dragging) return this.#look(clamp(time, 0, this.#duration), last - first);
    place(this.#playhead, [time, time], this.#view).hidden = !inView;
  }

  /** @param {number} factor */
  zoom(factor) {
    this.#look(this.#time, factor * (this.#view[1] - this.#view[0]));
  }

  /** Put the start (side 0) or end (1) of the nearest span at the playhead. Past its other end, the span moves.
   * @param {number} side */
  markAtPlayhead(side) {
    const at = this.#nearestSpan();
    const [span, time] = [this.spans[at], tidy(this.#time)];
    if (side ? time <= span[0] : time >= span[1]) {
      const length = span[1] - span[0];
      span[1 - side] = clamp(tidy(side ? time - length : time + length), 0, this.#duration);
      if (span[1 - side] === time) span[1 - side] += side ? SHORTEST_SPAN : -SHORTEST_SPAN;
    }
    this.#moveEnd(at, side, time);
    this.focusHandle(at, side);
  }

  /** The last one stays. */
  removeSpan(at = this.#nearestSpan()) {
    if (this.spans.length < 2) return;
    this.setSpans(this.spans.toSpliced(at, 1));
    this.onEdit();
    this.focusHandle();
  }

  #nearestSpan() {
    const distances = this.spans.map(([start, end]) => Math.max(start - this.#time, this.#time - end));
    return distances.indexOf(Math.min(...distances));
  }

  focusHandle(at = 0, side = 0) {
    this.#handles()[2 * at + side].focus({ preventScroll: true });
  }

  #handles() {
    return all(this.#editor, ".handle");
  }

  /** @param {number} at @param {number} side @param {number} time */
  #moveEnd(at, side, time) {
    const span = this.spans[at];
    const [low, high] = side ? [span[0] + SHORTEST_SPAN, this.#duration] : [0, span[1] - SHORTEST_SPAN];
    span[side] = clamp(tidy(clamp(time, low, high)), 0, this.#duration);
    this.#edited();
    return span[side];
  }

  #edited() {
    this.#placeSpans();
    this.onEdit();
  }

  /** @param {KeyboardEvent} event @param {number} at @param {number} side */
  #key(event, at, side) {
    const step = ({ ArrowLeft: -1, ArrowRight: 1 }[event.key] ?? 0) * (event.shiftKey ? 1 : 0.1);
    if (step) {
      this.onSeek(this.#moveEnd(at, side, this.spans[at][side] + step), side === 1);
    } else if (["Delete", "Backspace"].includes(event.key) && this.spans.length > 1) {
      this.removeSpan(at);
    } else return;
    event.preventDefault();
  }

  /** @param {PointerEvent} event */
  #press(event) {
    const { target } = event;
    if (!(target instanceof Element) || event.button || target.matches("i.bar[title]") || !target.closest(".lane")) {
      return;
    }
    const box = this.#ruler.getBoundingClientRect();
    const [first, last] = this.#overview.contains(target) ? [0, this.#duration] : this.#view;
    const timeAt = (/** @type {PointerEvent} */ { clientX }) =>
      first + ((clientX - box.left) / box.width) * (last - first);
    const seek = (/** @type {PointerEvent} */ to) => this.onSeek(clamp(timeAt(to), first, last));
    const handle = this.#handles().findIndex((it) => it === target);
    const at = handle < 0 ? [...this.#editor.querySelectorAll(".bar")].indexOf(target) : handle >> 1;
    let drag = seek;
    if (at >= 0) {
      const [before, side] = [[...this.spans[at]], handle % 2];
      this.#dragging = true;
      this.focusHandle(at, Math.max(side, 0));
      drag = (to) => {
        const shift = timeAt(to) - timeAt(event);
        if (handle >= 0) return this.onSeek(this.#moveEnd(at, side, before[side] + shift), side === 1);
        const allowed = clamp(shift, -before[0], this.#duration - before[1]);
        this.spans[at] = [tidy(before[0] + allowed), Math.min(tidy(before[1] + allowed), this.#duration)];
        this.#edited();
        this.onSeek(this.spans[at][0]);
      };
    } else if (this.#drawable && this.#editor.contains(target)) {
      drag = (to) => {
        const [start, end] = [event, to].map((it) => clamp(timeAt(it), first, last)).sort((a, b) => a - b);
        this.spans[0] = [Math.min(tidy(start), this.#duration - SHORTEST_SPAN), end];
        this.#moveEnd(0, 1, end);
        seek(to);
      };
    }
    if (at < 0 && document.activeElement instanceof HTMLElement) document.activeElement.blur();
    if (handle < 0) seek(event);
    let moved = false;
    event.preventDefault();
    this.element.setPointerCapture(event.pointerId);
    this.element.onpointermove = (to) => (moved ||= Math.abs(to.clientX - event.clientX) > CLICK_PIXELS) && drag(to);
    this.element.onlostpointercapture = () => {
      this.element.onpointermove = null;
      this.#dragging = false;
      this.setTime(this.#time);
    };
  }

  /** @param {number} middle @param {number} wanted */
  #look(middle, wanted) {
    const length = Math.min(Math.max(wanted, CLOSEST_VIEW), this.#duration);
    const first = clamp(middle - length / 2, 0, this.#duration - length);
    this.#view = [first, first + length];
    this.#draw();
  }

  #draw() {
    const [first, last] = this.#view;
    const zoomed = last - first < this.#duration - 1e-6;
    this.element.classList.toggle("zoomed", zoomed);
    this.#overview.hidden = this.#overviewName.hidden = !zoomed;
    place(this.#window, this.#view, [0, this.#duration]);
    place(this.#playhead, [this.#time, this.#time], this.#view);
    for (const [bar, span] of this.#bars) place(bar, span, this.#view);
    /** @type {Span[]} */
    const views = [this.#view, [0, this.#duration]];
    views.forEach((view, at) => {
      this.#drawings[at].firstElementChild?.setAttribute("d", this.#curve ? outline(this.#curve, view) : "");
    });
    const least = ((last - first) * PIXELS_PER_TICK) / (this.#ruler.clientWidth || 1);
    const step = TICKS.find((each) => each >= least) ?? least;
    this.#ruler.replaceChildren();
    for (let time = Math.ceil(first / step) * step; time < last - 0.6 * least; time += step) {
      this.#ruler.append(place(make("span", {}, clock(time, step < 1 ? 1 : 0)), [time, time], this.#view));
    }
    this.#placeSpans();
  }

  #placeSpans() {
    all(this.#editor, ".bar").forEach((bar, at) => {
      place(bar, this.spans[at], this.#view);
      this.spans[at].forEach((time, side) => {
        Object.assign(bar.children[side], {
          ariaValueNow: time,
          ariaValueText: clock(time),
          ariaValueMax: this.#duration,
        });
      });
    });
  }
}
