// The Search view: a sentence, and its moments.

import { chosenVideos, countIn, go, link, remember } from "./address.js";
import { download, get, isRefusal, messageOf, send } from "./api.js";
import { byId, fill, fillBlank, input, make, onlyWhen, showText } from "./dom.js";
import { offerFormats } from "./exporting.js";
import { state } from "./live.js";
import { undoShortcuts } from "./marking.js";
import { Results } from "./results.js";
import { amountOfVideo, counted, percent } from "./wording.js";

const FIRST_TOP = 10, MOST_TOP = 640, SURE = 0.5, SENTENCES_OFFERED = 6;
const [box, since, until] = ["query", "since", "until"].map(input);
const [blank, work] = ["search-blank", "search-work"].map(byId);
const results = new Results(work, (rank) => remember("search", { at: rank || null }));

/** @type {string[]} */
let videos = [];
/** The latest search, answered or not.
 * @type {{query: string, since: string | null, until: string | null, videos: string[] | null} | null} */
let asked = null;
let [top, answeredBy] = [FIRST_TOP, ""];

/** @type {(title: string, text: string, ...more: Child[]) => void} */
function say(...what) {
  results.pause();
  work.hidden = true;
  fillBlank(blank, ...what);
}

const submit = (query = box.value, within = videos) =>
  go("search", { q: query.trim(), since: since.value.trim(), until: until.value.trim(), in: within.join(" ") });

async function welcome() {
  if (!state.library.videos) {
    const add = make("a.button.primary", { href: link("footage") }, "Add footage");
    return state.library.indexing
      ? say("Indexing has begun", "You can search as soon as the first video is done.")
      : say("There is nothing to search yet", "Add a folder of videos first.", add);
  }
  /** @type {QueryCount[]} */
  const earlier = state.labels ? await get("labels/queries", { limit: SENTENCES_OFFERED }) : [];
  const offers = earlier.map(({ query }) => make("button.pill.text", { onclick: () => submit(query) }, query));
  const scope = videos.length ? counted(videos.length, "chosen video") : amountOfVideo(state.library);
  const advice = "Say what can be seen or heard, in a short plain sentence, and press Enter.";
  if (!asked) say(`Search ${scope}`, advice, make("div.actions", {}, ...offers));
}

/** @param {number} rank The moment to open on. */
async function search(rank) {
  const mine = asked;
  work.ariaBusy = blank.ariaBusy = "true";
  box.blur(); // from here on, keys go to the moments
  if (!state.library.warm) say("Loading the model", "The first search takes a few seconds; the rest are quick.");
  try {
    /** @type {Found} */
    const found = await send("POST", "search", { ...mine, top });
    if (asked !== mine) return;
    answeredBy = state.model;
    return found.moments.length || rank ? showMoments(found, rank) : showNoMatch(found);
  } catch (error) {
    if (asked !== mine) return;
    answeredBy = "";
    if (!isRefusal(error, 0)) box.focus();
    if (state.library.videos) return say("The search failed", messageOf(error));
    asked = null;
    return welcome();
  } finally {
    if (asked === mine || !asked) work.ariaBusy = blank.ariaBusy = null;
  }
}

const undatedText = (/** @type {Found} */ { undated }) =>
  undated.length ? `Left out, having no known time of recording: ${counted(undated.length, "video")}.` : "";

/** @param {Found} found */
function showNoMatch(found) {
  const [nearest] = found.doubtful;
  const chance = nearest
    ? `The nearest has a chance of ${percent(nearest.score)}${nearest.note ? `: ${nearest.note}` : ""}.`
    : "";
  const advice = "Try other words for what can be seen, or mark it yourself and teach it.";
  const offer = nearest && make("button", { onclick: () => showMoments(found, 0) }, "Show the nearest anyway");
  const said = [`Searched ${amountOfVideo(found)}.`, undatedText(found), chance, advice].filter(Boolean).join(" ");
  say(
    "No confident match",
    said,
    make("div.actions", {}, offer, make("a.button", { href: link("footage") }, "Browse the footage")),
  );
  box.focus();
}

/** @param {Found} found @param {number} rank */
function showMoments(found, rank) {
  showCount(found);
  const isUnsure = found.moments.length && found.moments[0].score < SURE;
  const unsure = isUnsure ? "None is sure: each is more likely wrong than right. These are the best candidates." : "";
  showText(byId("found-caveat"), `${unsure} ${undatedText(found)}`.trim());
  blank.hidden = true;
  results.show([...found.moments, ...found.doubtful], { confident: found.moments.length }, rank);
  offerMore(found);
  if (document.activeElement !== box) results.focus();
}

/** @param {Found} found */
function showCount(found) {
  const count = found.moments.length ? counted(found.moments.length, "moment") : "No confident match";
  byId("found").textContent = `${count} in ${amountOfVideo(found)}`;
}

/** @param {Found} found */
function offerMore({ moments, doubtful }) {
  byId("more").hidden = moments.length + doubtful.length < top || top >= MOST_TOP;
}

async function showMore() {
  const mine = asked;
  /** @type {Found} */
  const found = await send("POST", "search", { ...mine, top: 2 * top });
  if (asked !== mine) return;
  remember("search", { top: top *= 2 });
  results.extend([...found.moments, ...found.doubtful], found.moments.length);
  showCount(found);
  offerMore(found);
}

function offerExport() {
  const moments = results.kept().map((it) => ({ ...it, moved_to: results.spanOf(it) }));
  const about = `${
    counted(moments.length, "moment")
  }: the matches, and any other that you marked right. Those marked wrong are left out.`;
  offerFormats(about, (format) => download("moments/export", {}, { query: asked?.query, format, moments }));
}

function showScope() {
  const everywhere = make("button.bare", { type: "button", onclick: () => submit(box.value, []) }, "Search all");
  const choose = make(
    "a",
    { href: link("footage", { in: videos.join(" ") }) },
    videos.length ? `In ${counted(videos.length, "chosen video")}` : "Choose videos",
  );
  fill(byId("scope"), [choose, videos.length && everywhere]);
  byId("indexing").hidden = !(state.library.indexing && state.library.videos);
}

byId("ask").onsubmit = (event) => (event.preventDefault(), (answeredBy = ""), submit());
box.addEventListener("keydown", (event) => {
  if (event.key !== "ArrowDown" || event.isComposing || work.hidden) return;
  event.preventDefault();
  results.focus();
});
byId("more").onclick = showMore;
byId("search-export").onclick = offerExport;

/** @type {View} */
export const searchView = {
  shortcuts: [
    { keys: ["/"], about: "Type a sentence", run: () => (box.focus(), box.select()) },
    ...results.shortcuts,
    ...onlyWhen([{ keys: ["x"], about: "Export", run: offerExport }], () => !work.hidden),
    ...undoShortcuts,
  ],
  enter(parameters) {
    [box.value, since.value, until.value] = ["q", "since", "until"].map((name) => parameters.get(name) ?? "");
    videos = chosenVideos(parameters);
    showScope();
    const wanted = {
      query: box.value,
      since: since.value || null,
      until: until.value || null,
      videos: videos.length ? videos : null,
    };
    if (!wanted.query) {
      asked = work.ariaBusy = blank.ariaBusy = null;
      box.focus();
      return welcome();
    }
    if (JSON.stringify(wanted) === JSON.stringify(asked) && answeredBy === state.model) return results.refreshMarks();
    asked = wanted;
    top = Math.min(Math.max(countIn(parameters, "top"), FIRST_TOP), MOST_TOP);
    return search(countIn(parameters, "at"));
  },
  update(changed) {
    showScope();
    if (!asked) return (changed.has("library") || changed.has("labels")) && welcome();
    if (changed.has("connection") && !answeredBy) return void search(0);
    if (changed.has("model") && answeredBy && answeredBy !== state.model) return void search(0);
    return changed.has("labels") && results.refreshMarks();
  },
  leave: () => results.pause(),
};
