// Changes to the labels, from any view, with undo and redo.

import { go, here } from "./address.js";
import { inTurn, queryString, send } from "./api.js";
import { toast } from "./dom.js";
import { state, sync } from "./live.js";

const turn = inTurn();

/** @type {Record<Kind, {word: string, tone: string}>} */
export const KINDS = {
  right: { word: "right", tone: "chosen" },
  wrong: { word: "wrong", tone: "dropped" },
  absent: { word: "not in this video", tone: "plain" },
};

/** Make a change, show it, and say so with an offer to undo just that.
 * @type {(said: string, change: () => Promise<unknown>) => Promise<unknown>} */
export const changeLabels = (said, change) =>
  turn(async () => {
    const before = state.undo?.id;
    await change().finally(sync);
    const step = state.undo;
    toast(said, step && step.id !== before ? { offer: ["Undo", () => takeStep("undo", step)] } : {});
  });

/** @type {(which: "undo" | "redo", step?: Step) => Promise<unknown>} */
export const takeStep = (which, step) =>
  turn(async () => {
    const meant = step ?? state[which];
    if (!meant) return toast(`There is nothing to ${which}`);
    const { label } =
      /** @type {{label: Label}} */ (await send("POST", `labels/${which}`, { step: meant.id }).finally(sync));
    const [id, isShown] = [label.video_id, here().parameters.get("id") === label.video_id];
    const text = `${which === "undo" ? "Undid" : "Redid"} ${meant.what}`;
    toast(text, id && !isShown ? { offer: ["Show", () => go("video", { id, t: label.start })] } : {});
  });

/** With `corrections`, the labels that have no decision get the audit's own. */
export const applyDecisions = (corrections = false) =>
  changeLabels("Applied the review to your labels", () => send("POST", `review/apply${queryString({ corrections })}`));

/** @type {Shortcut[]} */
export const undoShortcuts = [
  { keys: ["u"], about: "Undo the last change to the labels", run: () => takeStep("undo") },
  { keys: ["y"], about: "Redo it", run: () => takeStep("redo") },
];
