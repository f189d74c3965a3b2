// The view of one video: scrub it, see all its events, and mark more.

import { go, here, link, remember } from "./address.js";
import { download, get, messageOf } from "./api.js";
import { byId, fill, fillBlank, keyed, make, markCurrent, onlyWhen, upAndDown } from "./dom.js";
import { Editor, labelItem } from "./editor.js";
import { undoShortcuts } from "./marking.js";
import { clock, counted } from "./wording.js";

const [work, blank, list] = ["video-work", "video-blank", "video-labels"].map(byId);
/** @type {Editor} */
const editor = new Editor(work, pick);
const fresh = keyed("New label", "N", () => pick(null));
/** @type {Video | null} */
let video = null;

/** @param {Label | null} label */
async function pick(label, time = label?.start ?? editor.stage.player.time) {
  if (!video) return;
  remember("video", { label: label?.id, t: time.toFixed(1) });
  await editor.open(video, label, time);
  draw(true);
}

function draw(reveal = false) {
  const { labels, label } = editor;
  byId("video-count").textContent = counted(labels.length, "label");
  const none = !labels.length && make("li.divider.quiet", {}, "Nothing is marked in this video yet.");
  fill(list, [...labels.map((it) => labelItem(it, () => (pick(it), editor.stage.reveal()))), none]);
  markCurrent(list, labels.findIndex((it) => it.id === label?.id), reveal);
  fresh.hidden = !label;
}

/** @param {string} id */
async function showTranscript(id) {
  /** @type {Promise<{start: number, end: number, text: string}[]>} */
  const asked = get(`videos/${id}/transcript`);
  const lines = await asked.catch(() => []); // most videos have none
  if (id !== video?.video_id) return;
  const items = lines.map(({ start, end, text }) => {
    const onclick = () => (editor.stage.needSound(true), editor.stage.player.play([[start, end]]));
    const said = [make("span.quiet.figures", {}, clock(start, 0)), make("span.text", { dir: "auto" }, text)];
    return make("li", {}, make("button.item.said", { onclick }, ...said));
  });
  fill(byId("transcript-lines"), items);
  byId("transcript").hidden = !lines.length;
}

/** @param {URLSearchParams} parameters */
async function enter(parameters) {
  const id = parameters.get("id") ?? "";
  byId("transcript").hidden = true;
  try {
    video = /** @type {Video} */ (await get(`footage/${encodeURIComponent(id || "none")}`));
  } catch (error) {
    [video, work.hidden] = [null, true];
    return fillBlank(
      blank,
      "This video cannot be opened",
      messageOf(error),
      make("a.button", { href: link("footage") }, "See the footage"),
    );
  }
  [work.hidden, blank.hidden] = [false, true];
  editor.stage.needSound(!video.has_picture);
  showTranscript(id);
  await pick(null, Math.max(0, Number(parameters.get("t")) || 0));
  const label = editor.labels.find((it) => `${it.id}` === parameters.get("label"));
  if (label) await pick(label);
}

/** @param {number} by */
function step(by) {
  const next = editor.labels[editor.labels.findIndex((it) => it.id === editor.label?.id) + by];
  return next && pick(next);
}

editor.heading.append(fresh, make("button", { onclick: () => go("search", { in: video?.video_id }) }, "Search in it"));
editor.stage.player.video.addEventListener(
  "seeked",
  () => remember("video", { t: editor.stage.player.time.toFixed(1) }),
);
byId("transcript-export").onclick = () => download(`videos/${video?.video_id}/transcript`, { format: "srt" });

/** @type {View} */
export const videoView = {
  shortcuts: [
    ...onlyWhen([
      upAndDown("label", step),
      { keys: ["n"], about: "Start a new label", run: () => pick(null) },
      ...editor.shortcuts,
    ], () => !work.hidden),
    ...undoShortcuts,
  ],
  enter,
  async update(changed) {
    if (!video) return changed.has("connection") && enter(here().parameters);
    if (!changed.has("labels") && !changed.has("library")) return;
    await editor.refresh();
    const now = editor.labels.find((it) => it.id === editor.label?.id) ?? null;
    return JSON.stringify(now) === JSON.stringify(editor.label) ? draw() : pick(now);
  },
  leave: () => editor.stage.player.pause(),
};
