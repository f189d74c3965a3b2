// Getting moments out: a file in any format that `find` has, or a clip.

import { download, get } from "./api.js";
import { byId, dialog, fill, make, toast } from "./dom.js";

const CLIP_POLL_MS = 400;
const FORMATS = [
  ["csv", "Spreadsheet", "CSV, for Excel or Numbers"],
  ["vtt", "Subtitles", "WebVTT, to show over the video"],
  ["fcpxml", "Final Cut Pro", "FCPXML"],
  ["edl", "Edit list", "EDL, for Premiere, Resolve or Avid"],
  ["otio", "OpenTimelineIO", "For Resolve and other editors"],
  ["json", "JSON", "For programs"],
  ["table", "Plain text", "A table to read"],
];

/** @type {(about: string, save: (format: string) => Promise<void>) => void} */
export function offerFormats(about, save) {
  byId("formats-about").textContent = about;
  const close = () => dialog("formats-dialog").close();
  const choices = FORMATS.map(([format, name, use]) =>
    make("button.choice", { onclick: () => save(format).then(close) }, make("b", {}, name), make("span.quiet", {}, use))
  );
  fill(byId("formats"), choices);
  dialog("formats-dialog").showModal();
}

/** `onProgress` is given the share that is cut.
 * @type {(videoId: string, span: Span, onProgress: (share: number) => void) => Promise<void>} */
export async function downloadClip(videoId, [start, end], onProgress) {
  const ticket = Math.random().toString(36).slice(2);
  let isCutting = true;
  const timer = setInterval(async () => {
    const share = await get(`videos/${videoId}/clip/progress`, { ticket }).catch(() => null);
    if (isCutting && typeof share === "number") onProgress(share);
  }, CLIP_POLL_MS);
  onProgress(0);
  try {
    await download(`videos/${videoId}/clip`, { start, end, ticket });
  } finally {
    isCutting = false;
    clearInterval(timer);
  }
  toast("The clip is downloaded");
}
