// The Search view: a sentence, its moments, and one of them on the stage.

import { download, get, inTurn, post, thumbnail } from "./api.js";
import { byId, fillBlank, make, markCurrent, place, toast } from "./dom.js";
import { keep, kept, unkeep } from "./kept.js";
import { Stage } from "./stage.js";
import { amountOfVideo, counted, fileName, percent, spanText } from "./wording.js";

const FIRST_TOP = 10,
  MOST_TOP = 160,
  POLL_MS = 2000;
const [box, blank, work, list] = ["query", "search-blank", "search-work", "moments"].map(byId);
const stage = new Stage(byId("search-stage"), edited);
const saving = inTurn();

let library = null;
let asked = null; // {query, top} of the latest search, answered or not
let shown = { query: "", moments: [], curves: new Map() }; // each moment also has its edited `span`
let current = 0;
let poll;

async function watchLibrary() {
  clearTimeout(poll);
  poll = setTimeout(() => watchLibrary().catch(() => {}), POLL_MS);
  if (library && document.hidden) return;
  const [before, now] = [JSON.stringify(library), await get("library")];
  if (before === JSON.stringify(now)) return;
  library = now;
  const size = library.videos ? amountOfVideo(library) : "The library is empty";
  Object.assign(byId("library"), {
    textContent: library.warm ? size : `${size} · loading the model…`,
    title: library.path,
  });
  byId("indexing").hidden = !(library.indexing && library.videos);
  if (!asked) welcome();
}

function say(...what) {
  stage.player.pause();
  work.hidden = true;
  fillBlank(blank, ...what);
}

function welcome() {
  if (library.videos) {
    say(`Search ${amountOfVideo(library)}`, "Say what can be seen, in a short plain sentence, and press Enter.");
  } else if (library.indexing) {
    say("Indexing has begun", "You can search as soon as the first video is done. This page will say when.");
  } else {
    const where = make("p.quiet", {}, `If you gave --library to serve, give it here too. This one is ${library.path}`);
    const command = make("code", {}, "whenabouts index PATH");
    say("The library is empty", "Index a video or a folder in a terminal, and this page will notice.", command, where);
  }
}

async function search(query, top = FIRST_TOP) {
  if (!library) await watchLibrary();
  const mine = query.trim() ? { query: query.trim(), top } : null;
  asked = mine;
  work.ariaBusy = blank.ariaBusy = Boolean(mine);
  if (!mine) return welcome();
  history.replaceState(null, "", `#search?${new URLSearchParams({ q: mine.query })}`);
  if (!library.warm) say("Loading the model", "The first search takes a few seconds; the rest are quick.");
  const found = await post("search", mine).catch((error) => error);
  if (asked !== mine) return;
  work.ariaBusy = blank.ariaBusy = false;
  if (found instanceof Error) {
    if (library.videos) return say("The search failed", found.message);
    asked = null;
    return welcome();
  }
  if (found.moments.length || top > FIRST_TOP) return showMoments(mine, found);
  const [nearest] = found.doubtful;
  const scores = nearest
    ? ` The nearest scores ${percent(nearest.score)}, of the ${percent(found.min_score)} needed.`
    : "";
  const offer = nearest ? [make("button", { onclick: () => showMoments(mine, found) }, "Show the nearest anyway")] : [];
  const advice = "Try other words for what can be seen, or index more videos.";
  say("No confident match", `Searched ${amountOfVideo(found)}.${scores} ${advice}`, ...offer);
}

function showMoments({ query, top }, found) {
  const moments = [...found.moments, ...found.doubtful];
  const isMore = top > FIRST_TOP;
  moments.forEach((moment, rank) => {
    const same = ({ video_id, start, end }) =>
      video_id === moment.video_id && start === moment.start && end === moment.end;
    const { span = [moment.start, moment.end], saved } = (isMore && shown.moments.find(same)) || {};
    Object.assign(moment, { span, saved, confident: rank < found.moments.length });
  });
  shown = { query, moments, curves: new Map() };
  const count = found.moments.length ? counted(found.moments.length, "moment") : "No confident match";
  byId("found").textContent = `${count} in ${amountOfVideo(found)}`;
  byId("more-row").hidden = moments.length < top || top >= MOST_TOP;
  list.replaceChildren(...moments.map(item));
  if (found.moments.length) list.children[found.moments.length]?.before(make("li.divider.quiet", {}, "Less likely"));
  [blank.hidden, work.hidden] = [true, false];
  select(isMore ? current : 0);
}

function item(moment, rank) {
  const tone = moment.confident ? "given" : "plain";
  const name = make("span.quiet.cropped.text", { title: moment.video }, fileName(moment.video));
  const facts = make(
    "span.facts",
    {},
    make("b.figures.cropped", {}, spanText(moment.span)),
    make("span.title", {}, name, make(`span.chip.${tone}`, {}, percent(moment.score))),
    moment.words && make("span.quiet.cropped.text", { title: moment.words }, `“${moment.words}”`),
    make(`span.lane.${tone}`, {}, place(make("i.bar"), moment.span, [0, moment.duration])),
  );
  const picture = moment.has_file && thumbnail(moment.video_id, moment.span);
  return make("li", {}, make("button.item", { onclick: () => (select(rank), stage.reveal()) }, picture, facts));
}

async function select(rank) {
  const { query, moments, curves } = shown;
  const moment = moments[rank];
  if (!moment) return;
  current = rank;
  markCurrent(list, rank);
  Object.assign(byId("moment-video"), { textContent: fileName(moment.video), title: moment.video });
  const matched = moment.matched === "words" ? "in what is said" : moment.confident ? "match" : "doubtful";
  Object.assign(byId("moment-score"), {
    textContent: `${percent(moment.score)} ${matched}`,
    className: `chip ${moment.confident ? "given" : "plain"}`,
  });
  byId("replay").disabled = byId("clip").disabled = !moment.has_file;
  const others = moments.filter((each) => each.video_id === moment.video_id && (each.confident || each === moment));
  const lane = {
    name: "Moments",
    tone: "given",
    spans: others.map((each) => [each.start, each.end]),
    texts: others.map((each) => percent(each.score)),
    pick: (at) => select(moments.indexOf(others[at])),
  };
  stage.show({
    videoId: moment.has_file ? moment.video_id : null,
    absence: "Only this video's features were imported, so there is no picture.",
    duration: moment.duration,
    spans: [moment.span],
    focus: [moment.span],
    lanes: [lane],
    editorName: "Relevance",
    withCurve: true,
  });
  showKeeping();
  if (!byId("search-view").hidden) replay();
  const id = moment.video_id;
  if (!curves.has(id)) curves.set(id, get(`videos/${id}/relevance`, { query }));
  const curve = await curves.get(id);
  if (shown.moments[current] === moment) stage.timeline.setCurve(curve);
}

function edited() {
  shown.moments[current].span = [...stage.timeline.spans[0]];
  showKeeping();
}

function keptAsIs(query, { video_id, span }) {
  const near = (time, side) => Math.abs(time - span[side]) < 0.002;
  return kept.find((each) => each.query === query && each.video_id === video_id && [each.start, each.end].every(near));
}

/** Moved clear of what was kept, a span is another occurrence and not a correction. */
const overlaps = (saved, [start, end]) => saved !== undefined && saved.start < end && start < saved.end;

function showKeeping() {
  const moment = shown.moments[current];
  if (!moment) return;
  const asIs = keptAsIs(shown.query, moment);
  moment.saved = asIs ?? kept.find((each) => each.id === moment.saved?.id);
  byId("keep").firstChild.textContent = asIs
    ? "Kept ✓"
    : overlaps(moment.saved, moment.span)
      ? "Update label"
      : "Keep as label";
  byId("keep").classList.toggle("primary", !asIs);
}

function keepCurrent() {
  const [{ query }, moment] = [shown, shown.moments[current]];
  const [start, end] = moment.span;
  return saving(async () => {
    const before = moment.saved;
    moment.saved = await keep({ query, video_id: moment.video_id, start, end });
    // The new goes in before the old comes out, so that a failure between them loses nothing.
    if (overlaps(before, [start, end]) && before.id !== moment.saved.id) await unkeep(before);
    showKeeping();
    toast(`Kept ${spanText([start, end])} as a label`);
  });
}

async function downloadClip() {
  const {
    video_id,
    span: [start, end],
  } = shown.moments[current];
  toast("Cutting the clip…");
  await download(`videos/${video_id}/clip`, { start, end });
  toast("The clip is downloaded");
}

function replay() {
  stage.player.play([shown.moments[current].span]);
}

byId("ask").onsubmit = (event) => (event.preventDefault(), search(box.value));
box.onkeydown = (event) => {
  if (event.key !== "ArrowDown" || event.isComposing || work.hidden) return;
  event.preventDefault();
  list.querySelector("[aria-current]").focus();
};
byId("more").onclick = () => search(shown.query, 2 * asked.top);
byId("replay").onclick = replay;
byId("clip").onclick = downloadClip;
byId("keep").onclick = keepCurrent;

const onMoments = [
  {
    keys: ["ArrowUp", "ArrowDown"],
    about: "Previous or next moment",
    run: ({ key }) => select(current + (key === "ArrowUp" ? -1 : 1)),
    repeats: true,
  },
  { keys: ["r"], about: "Play the moment", run: replay },
  { keys: ["k"], about: "Keep it as a label", run: keepCurrent },
  { keys: ["c"], about: "Download its clip", run: () => byId("clip").click() },
  ...stage.shortcuts,
];

export const searchView = {
  shortcuts: [
    { keys: ["/"], about: "Type a sentence", run: () => box.select() },
    ...onMoments.map((shortcut) => ({ ...shortcut, when: () => !work.hidden })),
  ],
  async enter(parameters) {
    if (work.hidden) box.focus();
    showKeeping();
    await watchLibrary();
    const query = parameters.get("q");
    if (query && query !== asked?.query) await search((box.value = query));
  },
  leave() {
    clearTimeout(poll);
    stage.player.pause();
  },
};
