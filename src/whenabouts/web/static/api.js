// The server's JSON API. Every failure becomes an Error whose message can be shown.

import { make } from "./dom.js";

export const address = (path, parameters) => `api/${path}${parameters ? `?${new URLSearchParams(parameters)}` : ""}`;

async function request(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error("The server does not answer. Is whenabouts serve still running?");
  });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({ detail: response.statusText }));
  throw Object.assign(new Error(detail), { status: response.status });
}

export const get = async (path, parameters) => (await request(address(path, parameters))).json();
export const getFile = async (path, parameters) => (await request(address(path, parameters))).blob();
export const remove = (path) => request(address(path), { method: "DELETE" });

export async function post(path, body) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  return (await request(address(path), options)).json();
}

/** Fetched first, so that a refusal is shown in words and not saved as a file. */
export async function download(path, parameters) {
  const response = await request(address(path, parameters));
  const [, name] = response.headers.get("Content-Disposition").match(/(?:''|=")([^"]+)/);
  const href = URL.createObjectURL(await response.blob());
  make("a", { href, download: decodeURIComponent(name) }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

/** The frame in the middle of a span; a blank tile where there is none. */
export function thumbnail(videoId, [start, end]) {
  const src = address(`videos/${videoId}/thumbnail`, { at: (start + end) / 2 });
  const image = make("img.thumbnail", { alt: "", loading: "lazy", fetchPriority: "low", src });
  image.onerror = () => image.replaceWith(make("span.thumbnail"));
  return image;
}

/** A function that runs the tasks given to it one after another, so that quick keys neither overlap nor get lost. */
export function inTurn() {
  let last = Promise.resolve();
  return (task) => {
    const result = last.then(task);
    last = result.catch(() => {});
    return result.then();
  };
}
