// The project's models: how the one in use does for each sentence, and the way back to another.

import { get, send } from "./api.js";
import { byId, fill, make, toast } from "./dom.js";
import { sync } from "./live.js";
import { counted, dateText, forThePage, modelName } from "./wording.js";

const SAME_WITHIN = 5; // points of F1

const share = (/** @type {number | null | undefined} */ it) => (typeof it === "number" ? `${Math.round(it)}%` : "–");

/** @type {(now?: ClassResult, before?: ClassResult) => Child[]} */
function change(now, before) {
  if (typeof now?.f1 !== "number" || typeof before?.f1 !== "number") return ["–"];
  const gain = now.f1 - before.f1;
  const [word, tone] = Math.abs(gain) < SAME_WITHIN
    ? ["about the same", "plain"]
    : gain > 0
    ? ["better", "chosen"]
    : ["worse", "dropped"];
  const was = before.listed ? `was ${share(before.recall)} and ${share(before.precision)}` : "found none before";
  return [make(`span.chip.${tone}`, {}, word), make("div.quiet.small", {}, was)];
}

/** @type {(model: Model, earlier?: Model) => HTMLElement} */
function table(model, earlier) {
  const heads = [
    "Sentence",
    "Tested on",
    "Finds",
    "Is right",
    "Against no training",
    earlier && `Against model ${earlier.name}`,
  ];
  const rows = [...new Set([...model.queries, ...Object.keys(model.classes)])].map((query) => {
    const now = model.classes[query];
    const cells = [
      [now?.events ? counted(now.events, "event") : "too few to test"],
      [share(now?.recall)],
      [share(now?.listed ? now.precision : null)],
      change(now, model.untrained_classes[query]),
      ...(earlier ? [change(now, earlier.classes[query])] : []),
    ];
    // A narrow window has no room for the row of headings, so each cell carries its own.
    const named = cells.map((cell, at) => make("td", {}, make("div.quiet.small.own-head", {}, heads[at + 1]), ...cell));
    return make("tr", {}, make("th.text", { scope: "row" }, query), ...named);
  });
  const head = make("tr", {}, ...heads.map((text) => text && make("th.quiet", { scope: "col" }, text)));
  const whole = make("table", {}, make("thead", {}, head), make("tbody", {}, ...rows));
  return make("div.scrolls", { tabIndex: 0, role: "group", ariaLabel: "Scores for each sentence" }, whole);
}

/** @param {string} name */
async function use(name) {
  await send("PUT", "models/in-use", { name }).finally(sync);
  toast(`Now answering: ${modelName(name).toLowerCase()}`);
}

export async function showModels() {
  /** @type {{in_use: string, has_given: boolean, models: Model[]}} */
  const { in_use, has_given, models } = await get("models");
  const at = models.findIndex((model) => model.name === in_use);
  const explanation =
    "Measured on labelled footage that was kept out of training. “Finds” is the share of your events that it detects, and " +
    "“Is right” the share of its detections that you had marked, so a real event that you did not mark counts against it. " +
    "With few events these are rough, and each model is tested on the labels of its day.";
  const scores = at < 0 ? [] : [
    make("h3", {}, `How model ${in_use} does`),
    models[at].verdict && make("p.notice.suggested", {}, forThePage(models[at].verdict)),
    ...(models[at].queries.length ? [table(models[at], models[at - 1]), make("p.quiet", {}, explanation)] : []),
  ];
  fill(byId("scores"), scores);
  const choices = [
    ...models.toReversed().map(({ name, made, labels }) => [name, `${dateText(made)} · ${counted(labels, "label")}`]),
    ...(has_given ? [["given", "From --model"]] : []),
    ["untrained", "Goes by the words alone"],
  ];
  const items = choices.map(([name, about]) => {
    const action = name === in_use
      ? make("span.chip.chosen", {}, "answers now")
      : make("button", { ariaLabel: `Use ${modelName(name).toLowerCase()}`, onclick: () => use(name) }, "Use");
    return make("li.title", {}, make("b", {}, modelName(name)), make("span.quiet.gap", {}, about), action);
  });
  fill(byId("models"), items);
  byId("models-card").hidden = items.length < 2;
}
