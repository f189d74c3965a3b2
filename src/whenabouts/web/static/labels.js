// The Labels view: all of them, to filter, play, change, remove, import and export.

import { countIn, link, remember } from "./address.js";
import { download, get, queryString, send } from "./api.js";
import {
  all,
  button,
  byId,
  dialog,
  fill,
  fillBlank,
  fillPager,
  input,
  make,
  markCurrent,
  onlyWhen,
  select,
  showText,
  upAndDown,
} from "./dom.js";
import { Editor, labelItem } from "./editor.js";
import { state, sync } from "./live.js";
import { takeStep, undoShortcuts } from "./marking.js";
import { counted, forThePage, grouped } from "./wording.js";

const PAGE = 50, NAMED = 5;
const [work, blank, list] = ["labels-work", "labels-blank", "labels"].map(byId);
const [filter, kind] = [input("labels-filter"), select("labels-kind")];
/** @type {Editor} */
const editor = new Editor(work, open);
/** @type {Label[]} */
let labels = [];
let [offset, current, latest, toCheck] = [0, 0, 0, 0];

/** @param {Label | null} label */
function open(label, reveal = true) {
  if (!label) return;
  const at = labels.findIndex((it) => it.id === label.id);
  current = at < 0 ? current : at;
  remember("labels", { label: label.id });
  markCurrent(list, at, reveal);
  return editor.open(label, label);
}

/** @param {number | undefined} wanted The label to show; if it has gone, the one that took its place. */
async function draw(wanted) {
  const mine = ++latest;
  const only = kind.value === "check" ? { to_check: true } : { kind: kind.value };
  /** @type {LabelPage} */
  const page = await get("labels", { text: filter.value, ...only, offset, limit: PAGE });
  if (mine !== latest) return;
  if (offset && !page.labels.length) return turnTo(0);
  labels = page.labels;
  showTools(page.total);
  [work.hidden, blank.hidden] = [!labels.length, true];
  if (!labels.length) return showBlank();
  fill(list, labels.map((it) => labelItem(it, () => (open(it), editor.stage.reveal()), true)));
  fillPager(byId("labels-pages"), { offset, size: PAGE, total: page.total }, turnTo);
  const label = labels.find((it) => it.id === wanted) ?? labels[Math.min(current, labels.length - 1)];
  if (JSON.stringify(label) !== JSON.stringify(editor.label)) return open(label);
  markCurrent(list, current = labels.indexOf(label), false);
  await editor.refresh();
}

/** @type {(from: number) => Promise<unknown>} */
function turnTo(from) {
  [offset, current, list.scrollTop] = [from, 0, 0];
  remember("labels", { text: filter.value, kind: kind.value, from: from || null });
  return draw(undefined);
}

/** @param {number} total */
function showTools(total) {
  byId("labels-title").textContent = `${total === state.labels ? "" : `${grouped(total)} of `}${
    counted(state.labels, "label")
  }`;
  for (const which of /** @type {const} */ (["undo", "redo"])) {
    Object.assign(button(`labels-${which}`), { disabled: !state[which], title: state[which]?.what ?? "" });
  }
  for (const each of all(byId("labels-view"), "[data-format]")) each.toggleAttribute("disabled", !state.labels);
}

/** Apart from the list, since it looks at every labelled file. */
async function countUnchecked() {
  toCheck = /** @type {LabelPage} */ (await get("labels", { to_check: true, limit: 0 })).total;
  const said = `${
    counted(toCheck, "label")
  } to check: the video has changed since. They are not trained on, and are marked in exports. `;
  fill(byId("labels-notice"), [said, make("a", { href: link("labels", { kind: "check" }) }, "Show them")]);
  byId("labels-notice").hidden = !toCheck;
}

function showBlank() {
  editor.stage.player.pause();
  editor.label = null;
  if (state.labels) return fillBlank(blank, "No label fits", "Try other words, or another kind.");
  const ways = [["search", "Search"], ["footage", "Browse the footage"]].map(([view, text]) =>
    make("a.button", { href: link(view) }, text)
  );
  const advice = "Mark search results right or wrong, open a video and mark a span, or import a file of labels.";
  fillBlank(blank, "Nothing is labelled yet", advice, make("div.actions", {}, ...ways));
}

async function importFile() {
  const file = input("import-file").files?.[0];
  if (!file) return;
  const how = {
    fps: input("import-fps").value,
    time_unit: select("import-unit").value,
    encoding: input("import-encoding").value,
    start_timecode: input("import-timecode").value,
  };
  /** @type {{added: number, already_there: number, missing_videos: string[], problems: string[]}} */
  const { added, already_there, missing_videos: missing, problems } = await send(
    "POST",
    `labels/import${queryString({ name: file.name, ...how })}`,
    file,
  );
  const some = (/** @type {string[]} */ items) =>
    items.slice(0, NAMED).join("; ") + (items.length > NAMED ? "; …" : "");
  const said = [
    `Added ${counted(added, "label")}.`,
    already_there && `Marked already, at much the same times: ${grouped(already_there)}.`,
    missing.length &&
    `Not in the footage, so left out: ${counted(missing.length, "video")} (${
      some(missing)
    }). Add their folder, then import again.`,
    problems.length && `${counted(problems.length, "row")} had problems: ${forThePage(some(problems))}`,
  ];
  showText(byId("import-outcome"), said.filter(Boolean).join(" "));
  await sync();
  if (added) await turnTo(0);
}

filter.oninput = kind.onchange = () => turnTo(0);
byId("labels-undo").onclick = () => takeStep("undo");
byId("labels-redo").onclick = () => takeStep("redo");
byId("labels-import").onclick = () => (showText(byId("import-outcome"), ""), dialog("import-dialog").showModal());
byId("import-form").onsubmit = (event) => (event.preventDefault(), importFile());
for (const each of all(byId("labels-view"), "[data-format]")) {
  each.onclick = () => download("kept/export", { format: each.dataset.format }).then(countUnchecked);
}

/** @type {View} */
export const labelsView = {
  shortcuts: [
    { keys: ["/"], about: "Filter", run: () => filter.focus() },
    ...onlyWhen(
      [upAndDown("label", (by) => open(labels[current + by] ?? null)), ...editor.shortcuts],
      () => !work.hidden,
    ),
    ...undoShortcuts,
  ],
  async enter(parameters) {
    [filter.value, kind.value] = ["text", "kind"].map((name) => parameters.get(name) ?? "");
    [offset, current] = [countIn(parameters, "from"), 0];
    await draw(countIn(parameters, "label"));
    await countUnchecked();
  },
  async update(changed) {
    if (changed.has("labels") || changed.has("library")) await draw(editor.label?.id);
    if (changed.has("library") || (changed.has("labels") && toCheck)) await countUnchecked();
  },
  leave: () => editor.stage.player.pause(),
};
