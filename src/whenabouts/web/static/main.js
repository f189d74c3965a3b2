// Chooses the view by the address, and hands it the keys.

import { get } from "./api.js";
import { byId, make, toast } from "./dom.js";
import { keptView, refreshKept } from "./kept.js";
import { reviewView } from "./review.js";
import { searchView } from "./search.js";

const VIEWS = new Map(Object.entries({ search: searchView, kept: keptView, review: reviewView }));
const KEY_NAMES = { " ": "Space", Enter: "Enter", ArrowUp: "↑", ArrowDown: "↓", ArrowLeft: "←", ArrowRight: "→" };
const HELP = { keys: ["?"], about: "Show these keys", run: showKeys };
let view = null;

function route() {
  const [, wanted, parameters] = location.hash.match(/^#?([^?]*)\??(.*)/);
  const name = VIEWS.has(wanted) ? wanted : "search";
  view?.leave();
  view = VIEWS.get(name);
  for (const each of VIEWS.keys()) {
    byId(`${each}-view`).hidden = each !== name;
    document.querySelector(`nav [href="#${each}"]`).ariaCurrent = each === name ? "page" : null;
  }
  document.title = `${byId(`${name}-view`).ariaLabel} · whenabouts`;
  if (document.activeElement.closest("nav")) document.activeElement.blur();
  view.enter(new URLSearchParams(parameters));
}

function showKeys() {
  const rows = [...view.shortcuts, HELP].flatMap(({ keys, about }) => [
    make("dt", {}, ...keys.flatMap((key) => [" ", make("kbd", {}, KEY_NAMES[key] ?? key.toUpperCase())])),
    make("dd", {}, about),
  ]);
  byId("keys").replaceChildren(...rows);
  byId("keys-dialog").showModal();
}

function onKey(event) {
  const { target } = event;
  if (event.defaultPrevented || event.altKey || document.querySelector("dialog[open]")) return;
  if (event.key === "Escape") {
    event.preventDefault(); // or it would empty the search box
    return target.blur();
  }
  const pressesControl = [" ", "Enter"].includes(event.key) && target.matches("button:not(.item), a, input");
  if (pressesControl || target.matches("input[type=search]")) return;
  let key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (event.ctrlKey || event.metaKey) key = key === "z" && !event.shiftKey ? "u" : null;
  const shortcut = [...view.shortcuts, HELP].find((each) => each.keys.includes(key) && (each.when?.() ?? true));
  if (!shortcut) return;
  event.preventDefault();
  if (!event.repeat || shortcut.repeats) shortcut.run(event); // a key held down decides once
}

addEventListener("unhandledrejection", ({ reason }) => toast(reason.message, { failure: true }));
addEventListener("keydown", onKey);
// A control that was clicked lets go of the focus, or Space would press it again instead of playing.
addEventListener("click", ({ detail, target }) => {
  if (detail && !target.closest("dialog")) target.closest("button, [type=checkbox]")?.blur();
});
byId("help").onclick = showKeys;

refreshKept();
if (!location.hash && (await get("review").catch(() => null))) history.replaceState(null, "", "#review");
addEventListener("hashchange", route);
route();
