// Building the page. Users' text only ever becomes text nodes, never markup.

/**
 * @template {Element} Type
 * @param {string} id
 * @param {new () => Type} type
 */
function typed(id, type) {
  const element = document.getElementById(id);
  if (element instanceof type) return element;
  throw new TypeError(`#${id} is no ${type.name}`);
}

export const byId = (/** @type {string} */ id) => typed(id, HTMLElement);
export const button = (/** @type {string} */ id) => typed(id, HTMLButtonElement);
export const input = (/** @type {string} */ id) => typed(id, HTMLInputElement);
export const select = (/** @type {string} */ id) => typed(id, HTMLSelectElement);
export const dialog = (/** @type {string} */ id) => typed(id, HTMLDialogElement);

/** @type {(parent: ParentNode, selector: string) => HTMLElement[]} */
export const all = (parent, selector) =>
  [...parent.querySelectorAll(selector)].filter((it) => it instanceof HTMLElement);

/**
 * `make("p.quiet.text", {title: "…"}, "words", child)`; children that are false or null are skipped.
 * @template {string} Selector
 * @param {Selector} selector
 * @param {Partial<Tagged<Selector>>} properties
 * @param {Child[]} children
 */
export function make(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes);
  element.append(...children.flatMap((child) => child || []));
  return /** @type {Tagged<Selector>} */ (element);
}

/** @type {(text: string, key: string, onclick: () => unknown, look?: string) => HTMLButtonElement} */
export const keyed = (text, key, onclick, look = "") =>
  make(
    "button",
    { type: "button", className: look, onclick },
    make("span", {}, text),
    make("kbd", { ariaHidden: "true" }, key),
  );

/** A file's name, which may break into lines between its parts. @type {(name: string) => Child[]} */
export const breakable = (name) => name.split(/(?<=[_/])/).flatMap((part) => [part, make("wbr")]);

/** @type {(keyedButton: HTMLElement, text: string) => void} */
export const rename = (keyedButton, text) => keyedButton.firstElementChild?.replaceChildren(text);

/** @type {(element: HTMLElement, text: string | false | 0 | null | undefined) => void} */
export function showText(element, text) {
  if (element.textContent !== (text || "")) element.textContent = text || "";
  element.hidden = !text;
}

/** Replace what an element holds, leaving the scroll and the keyboard's focus where they were.
 * @type {(element: HTMLElement, children: Child[]) => void} */
export function fill(element, children) {
  const controls = () => all(element, "button, a, input");
  const [focused, scrolled] = [controls().findIndex((it) => it === document.activeElement), element.scrollTop];
  element.replaceChildren(...children.flatMap((child) => child || []));
  element.scrollTop = scrolled;
  if (focused >= 0) (controls()[focused] ?? controls().at(-1))?.focus({ preventScroll: true });
}

/** Put a bar where `span` lies within `view`.
 * @type {(element: HTMLElement, span: Span, view: Span) => HTMLElement} */
export function place(element, [start, end], [first, last]) {
  element.style.setProperty("--from", `${(start - first) / (last - first)}`);
  element.style.setProperty("--to", `${(end - first) / (last - first)}`);
  return element;
}

/** @type {(blank: HTMLElement, title: string, text: string, ...more: Child[]) => void} */
export function fillBlank(blank, title, text, ...more) {
  fill(blank, [make("div.lane", {}, make("i.bar")), make("h2", {}, title), make("p", {}, text), ...more]);
  blank.hidden = false;
}

/** Mark one of a list's items, and bring it into view without moving the page.
 * @type {(list: HTMLElement, index: number, reveal?: boolean) => void} */
export function markCurrent(list, index, reveal = true) {
  const hadFocus = list.contains(document.activeElement);
  all(list, ".item").forEach((item, at) => {
    item.ariaCurrent = at === index ? "true" : null;
    item.tabIndex = at === Math.max(index, 0) ? 0 : -1;
    if (at !== index || !reveal) return;
    const [own, shown] = [item.getBoundingClientRect(), list.getBoundingClientRect()];
    list.scrollTop += Math.min(0, own.top - shown.top - 6) + Math.max(0, own.bottom - shown.bottom + 6);
    if (hadFocus) item.focus({ preventScroll: true });
  });
}

/** @type {(element: HTMLElement, page: {offset: number, size: number, total: number}, go: (offset: number) => unknown) => void} */
export function fillPager(element, { offset, size, total }, go) {
  const turn = (/** @type {string} */ text, /** @type {number} */ to) =>
    make("button.bare.repeats", { disabled: to < 0 || to >= total, onclick: () => go(to) }, text);
  const [first, last, count] = [offset + 1, Math.min(offset + size, total), total].map((it) => it.toLocaleString("en"));
  const where = make("span.quiet.figures", {}, `${first}–${last} of ${count}`);
  fill(element, [turn("Previous", offset - size), where, turn("Next", offset + size)]);
  element.hidden = total <= size;
}

/** @type {(about: string, step: (by: number) => unknown) => Shortcut} */
export const upAndDown = (about, step) => ({
  keys: ["ArrowUp", "ArrowDown"],
  about: `Previous or next ${about}`,
  run: ({ key }) => step(key === "ArrowUp" ? -1 : 1),
  repeats: true,
});

/** @type {(shortcuts: Shortcut[], when: () => boolean) => Shortcut[]} */
export const onlyWhen = (shortcuts, when) =>
  shortcuts.map((it) => ({ ...it, when: () => when() && (it.when?.() ?? true) }));

/** @type {ReturnType<typeof setTimeout> | undefined} */
let toastTimer;
export const hideToast = () => (byId("toast").hidden = true);

/** A failure stays until it is dismissed or replaced.
 * @type {(text: string, options?: {failure?: boolean, offer?: [name: string, run: () => unknown]}) => void} */
export function toast(text, { failure = false, offer } = {}) {
  if (failure) offer ??= ["Close", hideToast];
  const box = byId("toast");
  const choice = offer && make("button", { onclick: () => (hideToast(), offer[1]()) }, offer[0]);
  fill(box, [make("span.text", {}, text), choice]);
  box.className = failure ? "failure" : "";
  box.hidden = false;
  clearTimeout(toastTimer);
  if (!failure) toastTimer = setTimeout(hideToast, (offer ? 6000 : 2000) + 40 * text.length);
}
