// The Footage view: every video, and adding a folder of more.

import { chosenVideos, countIn, go, here, link, remember } from "./address.js";
import { get, thumbnail } from "./api.js";
import { breakable, button, byId, dialog, fill, fillBlank, fillPager, input, make, showText } from "./dom.js";
import { isUnderWay, showJobs, startJob } from "./jobs.js";
import { state } from "./live.js";
import { undoShortcuts } from "./marking.js";
import { amountOfVideo, clock, counted, fileName } from "./wording.js";

const PAGE = 48;
const [filter, path] = [input("footage-filter"), input("folder-path")];
/** @type {Set<string>} */
let chosen = new Set();
let [latest, drawn] = [0, ""];

async function draw() {
  const [mine, offset] = [++latest, countIn(here().parameters, "from")];
  /** @type {{total: number, videos: Video[], folders: string[]}} */
  const { total, videos, folders } = await get("footage", { text: filter.value, offset, limit: PAGE });
  if (mine !== latest) return;
  byId("footage-title").textContent = filter.value ? counted(total, "video") : amountOfVideo(state.library);
  byId("footage-tools").hidden = !state.library.videos;
  const cards = JSON.stringify([videos, [...chosen]]);
  if (cards !== drawn) fill(byId("videos"), videos.map(card));
  drawn = cards;
  fillPager(
    byId("footage-pages"),
    { offset, size: PAGE, total },
    (from) => go("footage", { ...Object.fromEntries(here().parameters), from }),
  );
  byId("footage-blank").hidden = true;
  if (!videos.length) showBlank(folders);
  fill(
    byId("earlier-folders"),
    folders.map((folder) =>
      make("button.pill.text", { type: "button", title: folder, onclick: () => browse(folder) }, fileName(folder))
    ),
  );
}

/** @param {string[]} folders */
function showBlank(folders) {
  const blank = byId("footage-blank");
  if (state.library.videos) {
    return fillBlank(blank, "No video has that name", "Try a part of a file's or a folder's name.");
  }
  if (state.library.indexing || state.jobs.some(isUnderWay)) {
    return fillBlank(
      blank,
      "Indexing has begun",
      "Each video appears here as soon as it is done. The first run also downloads the encoder.",
    );
  }
  const again = folders.length &&
    make(
      "button",
      { onclick: () => Promise.all(folders.map((folder) => startJob("index", { folder }))) },
      "Index this project's folders again",
    );
  const add = make("button.primary", { onclick: openFolders }, "Add a folder");
  const advice =
    "Your videos stay where they are, and never leave this computer. Each is read once, so that it can be searched.";
  fillBlank(blank, "Start with a folder of videos", advice, make("div.actions", {}, add, again));
}

/** @param {Video} video */
function card(video) {
  const { video_id: id, shown_as, duration, labels } = video;
  const onchange = () => {
    if (!chosen.delete(id)) chosen.add(id);
    remember("footage", { in: [...chosen].join(" ") });
    showChosen();
  };
  const facts = make(
    "span.title.wraps.quiet",
    {},
    make("span.figures", {}, clock(duration, 0)),
    !video.has_picture && make("span.chip.plain", {}, "sound"),
    video.state !== "current" && make("span.chip.suggested", {}, video.state),
    labels && make("span.chip.chosen", {}, counted(labels, "label")),
  );
  const name = make("b.text.lines", { title: video.video }, ...breakable(shown_as));
  const open = make("a", { href: link("video", { id }) }, thumbnail(video, [0, duration]), name, facts);
  const box = make("input", { type: "checkbox", ariaLabel: `Choose ${shown_as}`, checked: chosen.has(id), onchange });
  return make("li.card.video", {}, open, box);
}

function showChosen() {
  showText(byId("search-chosen"), chosen.size && `Search in ${counted(chosen.size, "video")}`);
  byId("choose-none").hidden = !chosen.size;
}

/** @param {string} wanted */
async function browse(wanted) {
  /** @type {{path: string, parent: string | null, folders: string[], videos: number}} */
  const folder = await get("folders", { path: wanted });
  path.value = folder.path;
  /** @type {(text: string, to: string) => HTMLElement} */
  const entry = (text, to) =>
    make("li", {}, make("button.item.text", { type: "button", onclick: () => browse(to) }, text));
  const inside = folder.folders.map((each) => entry(folder.path ? `${fileName(each)}/` : each, each));
  fill(byId("folders"), [folder.parent !== null && entry("↑ Up", folder.parent), ...inside]);
  byId("folder-about").textContent = folder.path
    ? `${counted(folder.videos, "video")} here. Those in the folders inside are added too.`
    : "Choose a folder, or type its path. For another drive, start the server with --footage FOLDER.";
  button("add-this-folder").disabled = !folder.path;
}

async function openFolders() {
  await browse(path.value).catch(() => browse(""));
  dialog("folder-dialog").showModal();
}

byId("add-folder").onclick = openFolders;
path.oninput = () => (button("add-this-folder").disabled = !path.value.trim());
byId("folder-form").onsubmit = async (event) => {
  event.preventDefault();
  await startJob("index", { folder: path.value.trim() });
  dialog("folder-dialog").close();
};
filter.oninput = () => (remember("footage", { text: filter.value, from: null }), draw());
byId("search-chosen").onclick = () => go("search", { q: input("query").value, in: [...chosen].join(" ") });
byId("choose-none").onclick = () => go("footage", { text: filter.value });

/** @type {View} */
export const footageView = {
  shortcuts: [
    { keys: ["a"], about: "Add a folder", run: openFolders },
    { keys: ["/"], about: "Filter by name", run: () => filter.focus() },
    ...undoShortcuts,
  ],
  enter(parameters) {
    [filter.value, chosen, drawn] = [parameters.get("text") ?? "", new Set(chosenVideos(parameters)), ""];
    showChosen();
    showJobs(byId("index-jobs"), "index");
    return draw();
  },
  update(changed) {
    showJobs(byId("index-jobs"), "index");
    if (changed.has("connection")) drawn = "";
    return (changed.has("library") || changed.has("labels") || !state.library.videos) && draw();
  },
};
