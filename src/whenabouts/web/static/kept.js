// The Kept view: moments saved as labels.

import { download, get, post, remove, thumbnail } from "./api.js";
import { byId, fillBlank, make, toast } from "./dom.js";
import { counted, fileName, grouped, spanText } from "./wording.js";

const MOST_LISTED = 1000;

/** The kept moments as last fetched, oldest first. */
export let kept = [];

export async function refreshKept() {
  const { path, moments } = await get("kept");
  kept = moments;
  Object.assign(byId("kept-count"), { textContent: grouped(kept.length), hidden: !kept.length });
  const unlisted = kept.length > MOST_LISTED ? `The newest ${grouped(MOST_LISTED)} are listed. ` : "";
  byId("kept-path").textContent = `${unlisted}Stored in ${path}`;
}

export async function keep({ query, video_id, start, end }) {
  const saved = await post("kept", { query, video_id, start, end });
  await refreshKept();
  return saved;
}

export async function unkeep({ id }) {
  await remove(`kept/${id}`).finally(refreshKept);
}

function item(moment) {
  const span = [moment.start, moment.end];
  const onclick = async () => {
    await unkeep(moment).finally(draw);
    toast("Removed", { undo: () => keep(moment).then(draw) });
  };
  const where = make(
    "span.quiet.cropped",
    { title: moment.video },
    `${spanText(span)} · `,
    make("span.text", {}, fileName(moment.video)),
  );
  const facts = make("span.facts", {}, make("b.text", {}, moment.query), where);
  return make("li.item", {}, thumbnail(moment.video_id, span), facts, make("button.bare", { onclick }, "Remove"));
}

function draw() {
  byId("kept-work").hidden = !kept.length;
  byId("kept-blank").hidden = true;
  byId("kept-title").textContent = counted(kept.length, "kept moment");
  byId("kept-list").replaceChildren(...kept.slice(-MOST_LISTED).reverse().map(item));
  if (kept.length) return;
  const advice = "Search for a moment, drag its ends into place and keep it. Kept moments are labels to train on.";
  fillBlank(byId("kept-blank"), "Nothing is kept yet", advice);
}

for (const button of byId("kept-view").querySelectorAll("[data-format]")) {
  button.onclick = () => download("kept/export", { format: button.dataset.format });
}

export const keptView = { shortcuts: [], enter: () => refreshKept().then(draw), leave() {} };
