// Numbers and names as people read them.

/** @type {(seconds: number, decimals?: number) => string} */
export function clock(seconds, decimals = 1) {
  const scale = 10 ** decimals;
  const ticks = Math.round(seconds * scale);
  const [minutes, rest] = [Math.floor(ticks / (60 * scale)), (ticks % (60 * scale)) / scale];
  const tail = rest.toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0");
  return minutes < 60
    ? `${minutes}:${tail}`
    : `${Math.floor(minutes / 60)}:${`${minutes % 60}`.padStart(2, "0")}:${tail}`;
}

export const spanText = (/** @type {Span} */ [start, end]) => `${clock(start)} – ${clock(end)}`;
export const percent = (
  /** @type {number} */ share,
) => (0 < share && share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`);
export const grouped = (/** @type {number} */ count) => count.toLocaleString("en");
export const fileName = (/** @type {string} */ path) => path.split(/[\\/]/).findLast(Boolean) ?? path;
export const capitalised = (/** @type {string} */ text) => text.slice(0, 1).toUpperCase() + text.slice(1);

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @type {(it: {start: number, end: number}) => Span} */
export const spanOf = ({ start, end }) => [start, end];

/** A time with no zone is in UTC.
 * @type {(time: string, timeStyle?: "short" | "medium") => string} */
export const dateText = (time, timeStyle = "short") =>
  new Date(time.includes("T") ? time : `${time.replace(" ", "T")}Z`)
    .toLocaleString(undefined, { dateStyle: "medium", timeStyle });

/** @type {(name: string) => string} */
export const modelName = (name) =>
  name === "untrained" ? "No training" : name === "given" ? "The model given at start" : `Model ${name}`;

/** @type {Record<string, string | undefined>} */
const PAGE_NAMES = {
  find: "Search",
  "whenabouts suggest": "“Choose questions for me”",
  "whenabouts audit": "“Audit the labels”",
  since: "“Recorded since”",
  fps: "“Frames a second”",
  time_unit: "“Times are in”",
  encoding: "“Encoding”",
  start_timecode: "“First timecode”",
  footage: "--footage",
  "device='cpu'": "the server --device cpu",
  "format='csv'": "“Spreadsheet”",
  "format='otio'": "“OpenTimelineIO”",
  "format='fcpxml'": "“Final Cut Pro”",
};

/** The server names settings as Python does; this puts the page's own names for them. The page cannot set `columns`.
 * @type {(message: string) => string} */
export const forThePage = (message) =>
  message.replaceAll(/,? or add `columns=[^`]*`/g, "").replaceAll("give `format=", "choose `format=").replaceAll(
    /`(([^`=]+)(?:='?([^`]*?)'?)?)`/g,
    (_, whole, name, value) => PAGE_NAMES[whole] ?? (PAGE_NAMES[name] ? `${PAGE_NAMES[name]}: ${value}` : `“${whole}”`),
  );

export const shiftText = (/** @type {number} */ by) => `${Math.abs(by)} s ${by < 0 ? "earlier" : "later"}`;

/** @type {(amount: Amount) => string} */
export function amountOfVideo({ videos, seconds }) {
  const length = seconds < 120
    ? `${Math.round(seconds)} s`
    : seconds < 7200
    ? `${Math.round(seconds / 60)} min`
    : counted(Math.round(seconds / 3600), "hour");
  return `${counted(videos, "video")} (${length})`;
}
