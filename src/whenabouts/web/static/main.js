// Chooses the view by the address, and hands it the keys and word of what has changed.

import { here } from "./address.js";
import { isRefusal, messageOf } from "./api.js";
import { all, byId, dialog, fill, hideToast, make, showText, toast } from "./dom.js";
import { footageView } from "./footage.js";
import { foundView } from "./found.js";
import { labelsView } from "./labels.js";
import { listeners, state, sync } from "./live.js";
import { players } from "./player.js";
import { reviewView } from "./review.js";
import { searchView } from "./search.js";
import { teachView } from "./teach.js";
import { videoView } from "./video.js";
import { fileName, grouped, modelName } from "./wording.js";

/** Each with the tab that it lies under. @type {Map<string, [View, string]>} */
const VIEWS = new Map([
  ["footage", [footageView, "footage"]],
  ["video", [videoView, "footage"]],
  ["search", [searchView, "search"]],
  ["labels", [labelsView, "labels"]],
  ["teach", [teachView, "teach"]],
  ["found", [foundView, "teach"]],
  ["review", [reviewView, "review"]],
]);
/** @type {Record<string, string | undefined>} */
const KEY_NAMES = {
  " ": "Space",
  Enter: "Enter",
  Delete: "Del",
  ArrowUp: "↑",
  ArrowDown: "↓",
  ArrowLeft: "←",
  ArrowRight: "→",
};
/** @type {Shortcut} */
const HELP = { keys: ["?"], about: "Show these keys", run: showKeys };
const TYPED_IN = "input:not([type=checkbox], [type=file]), select";
let view = searchView;

const firstView = () => (state.opens_on_review ? "review" : state.library.videos ? "search" : "footage");

/** @param {HashChangeEvent} [event] */
function route(event) {
  if (!VIEWS.has(here().view)) history.replaceState(null, "", `#${here().view === "kept" ? "labels" : firstView()}`);
  // A tab leads back to where it was left.
  const left = event?.oldURL.match(/#(search|labels|review)\b.*/);
  if (left) byId(`${left[1]}-tab`).setAttribute("href", left[0]);
  const { view: name, parameters } = here();
  const [wanted, tab] = VIEWS.get(name) ?? [searchView, "search"];
  view.leave?.();
  if (view !== wanted) { for (const each of [window, ...all(document, "main")]) each.scrollTo(0, 0); }
  view = wanted;
  for (const each of VIEWS.keys()) byId(`${each}-view`).hidden = each !== name;
  for (const each of all(document, "nav a")) each.ariaCurrent = each.id === `${tab}-tab` ? "page" : null;
  document.title = `${byId(`${name}-view`).ariaLabel} · whenabouts`;
  if (!byId(`${name}-view`).contains(document.activeElement)) byId(`${name}-view`).focus({ preventScroll: true });
  return view.enter(parameters);
}

function showFrame() {
  showText(byId("label-count"), state.labels && grouped(state.labels));
  const model = state.library.warm ? state.model !== "untrained" && modelName(state.model) : "loading the model…";
  showText(byId("project"), [fileName(state.folder), model].filter(Boolean).join(" · "));
  byId("project").title = `Your work is kept in ${state.folder}`;
}

function showKeys() {
  const rows = [...view.shortcuts, HELP].flatMap(({ keys, about }) => {
    const names = keys.length > 2
      ? [`${keys[0]}–${keys.at(-1)}`]
      : keys.map((key) => KEY_NAMES[key] ?? key.toUpperCase());
    return [make("dt", {}, ...names.flatMap((name) => [" ", make("kbd", {}, name)])), make("dd", {}, about)];
  });
  fill(byId("keys"), rows);
  dialog("keys-dialog").showModal();
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const { target } = event;
  if (
    !(target instanceof HTMLElement) || event.defaultPrevented || event.altKey || document.querySelector("dialog[open]")
  ) return;
  if (event.key === "Escape") {
    event.preventDefault(); // or it would empty the search box
    return target.blur();
  }
  const pressesControl = [" ", "Enter"].includes(event.key) &&
    target.matches("button:not(.item[aria-current]), a, input, summary");
  if (pressesControl || target.matches(TYPED_IN)) return;
  let key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (event.ctrlKey || event.metaKey) key = key === "z" ? (event.shiftKey ? "y" : "u") : key === "y" ? "y" : "";
  const shortcut = [...view.shortcuts, HELP].find((each) => each.keys.includes(key) && (each.when?.() ?? true));
  if (!shortcut) return;
  event.preventDefault();
  if (!event.repeat || shortcut.repeats) shortcut.run(event); // a key held down decides once
}

/** @param {MouseEvent} event */
function onClick(event) {
  const control = event.target instanceof Element && event.target.closest("button, [type=checkbox]");
  if (!event.detail || !(control instanceof HTMLElement)) return;
  // A control that was clicked lets go of the focus, or Space would press it again instead of playing.
  if (!control.closest("dialog")) control.blur();
  // The second half of a double click would fall on whatever the first brought under the pointer.
  if (event.detail > 1 && control.matches("button:not(.repeats)")) {
    event.stopPropagation();
    event.preventDefault();
  }
}

/** A dialog covers the page, so what goes wrong in one is said there. @param {PromiseRejectionEvent} event */
function onFailure({ reason }) {
  const [inDialog] = all(document, "dialog[open] .trouble");
  if (inDialog) showText(inDialog, messageOf(reason));
  else {toast(isRefusal(reason, 0) ? "That was not done, since the server does not answer." : messageOf(reason), {
      failure: true,
    });}
  if (isRefusal(reason, 0) && byId("lost").hidden) sync();
}

addEventListener("unhandledrejection", onFailure);
addEventListener("keydown", onKey);
addEventListener("click", onClick, true);
addEventListener("hashchange", route);
for (const each of all(document, "dialog")) {
  for (const type of ["close", "submit", "click"]) {
    each.addEventListener(type, () => all(each, ".trouble").forEach((it) => showText(it, "")));
  }
  for (const close of all(each, ".close")) close.onclick = () => dialog(each.id).close();
}
byId("help").onclick = showKeys;
listeners.push((changed) => {
  showFrame();
  if (changed.has("connection")) {
    hideToast();
    for (const player of players) player.reconnect();
  }
  return view.update(changed);
});
showFrame();
route();
