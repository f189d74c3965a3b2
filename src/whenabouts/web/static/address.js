// What a view shows is in the address, so that Back, a reload and a bookmark all return to it.

import { queryString } from "./api.js";

/** @type {(view: string, fields?: Fields) => string} */
export const link = (view, fields) => `#${view}${queryString(fields)}`;

export function here() {
  const [view, query] = location.hash.slice(1).split(/\?(.*)/);
  return { view, parameters: new URLSearchParams(query) };
}

/** A step that Back undoes.
 * @type {(view: string, fields?: Fields) => void} */
export function go(view, fields) {
  if (link(view, fields) === location.hash) dispatchEvent(new HashChangeEvent("hashchange"));
  else location.hash = link(view, fields);
}

/** Note a small change, such as which item is chosen, if that view is still the one shown.
 * @type {(view: string, fields: Fields) => void} */
export function remember(view, fields) {
  if (here().view !== view) return;
  history.replaceState(null, "", link(view, { ...Object.fromEntries(here().parameters), ...fields }));
}

/** @type {(parameters: URLSearchParams, name: string) => number} */
export const countIn = (parameters, name) => Math.max(0, Math.floor(Number(parameters.get(name))) || 0);

/** @type {(parameters: URLSearchParams) => string[]} */
export const chosenVideos = (parameters) => parameters.get("in")?.split(" ").filter(Boolean) ?? [];
