// The server's JSON API. Every failure becomes a Refusal whose message can be shown.

import { make } from "./dom.js";
import { capitalised, forThePage } from "./wording.js";

class Refusal extends Error {
  /** @param {string} message @param {number} status 0 where the server did not answer. */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** @type {(error: unknown, status: number) => boolean} */
export const isRefusal = (error, status) => error instanceof Refusal && error.status === status;
export const messageOf = (/** @type {unknown} */ error) => (error instanceof Error ? error.message : String(error));

/** Fields that are empty are left out.
 * @type {(fields?: Fields) => string} */
export function queryString(fields = {}) {
  const given = Object.entries(fields).filter(([, value]) => (value ?? "") !== "");
  return given.length ? `?${new URLSearchParams(given.map(([name, value]) => [name, `${value}`]))}` : "";
}

/** @type {(path: string, fields?: Fields) => string} */
export const url = (path, fields) => `api/${path}${queryString(fields)}`;

/** @type {(address: string, method?: string, body?: object) => Promise<Response>} */
async function request(address, method = "GET", body) {
  const json = { headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(address, { method, ...(body instanceof Blob ? { body } : body && json) }).catch(() => {
    throw new Refusal("The server does not answer. Is whenabouts serve still running?", 0);
  });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({ detail: response.statusText }));
  throw new Refusal(capitalised(forThePage(detail)), response.status);
}

/** @type {<Answer>(path: string, fields?: Fields) => Promise<Answer>} */
export const get = async (path, fields) => (await request(url(path, fields))).json();
/** @type {<Answer>(method: string, path: string, body?: object) => Promise<Answer>} */
export const send = async (method, path, body = {}) => (await request(url(path), method, body)).json();
/** @type {(path: string, fields?: Fields) => Promise<Blob>} */
export const getFile = async (path, fields) => (await request(url(path, fields))).blob();
export const remove = (/** @type {string} */ path) => request(url(path), "DELETE");

/** Fetched first, so that a refusal is shown in words and not saved as a file.
 * @type {(path: string, fields?: Fields, body?: object) => Promise<void>} */
export async function download(path, fields, body) {
  const response = await request(url(path, fields), body ? "POST" : "GET", body);
  const name = response.headers.get("Content-Disposition")?.match(/(?:''|=")([^"]+)/)?.[1] ?? "";
  const href = URL.createObjectURL(await response.blob());
  make("a", { href, download: decodeURIComponent(name) }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

/** The frame in the middle of a span; a blank tile where there is none.
 * @type {(video: {video_id: string | null, has_file: boolean}, span: Span) => HTMLElement} */
export function thumbnail({ video_id, has_file }, [start, end]) {
  const blank = make("span.thumbnail");
  if (!video_id || !has_file) return blank;
  const src = url(`videos/${video_id}/thumbnail`, { at: (start + end) / 2 });
  const image = make("img.thumbnail", { alt: "", loading: "lazy", fetchPriority: "low", src });
  image.onerror = () => image.replaceWith(blank);
  return image;
}

/** A function that runs the tasks given to it one after another, so that quick keys neither overlap nor get lost.
 * @returns {(task: () => unknown) => Promise<unknown>} */
export function inTurn() {
  /** @type {Promise<unknown>} */
  let last = Promise.resolve();
  return (task) => {
    const result = last.then(task);
    last = result.catch(() => {});
    return result.then();
  };
}
