// Building the page. Users' text only ever becomes text nodes, never markup.

export const byId = (id) => document.getElementById(id);

/** `make("p.quiet.text", {title: "…"}, "words", child)`; children that are false or null are skipped. */
export function make(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes);
  element.append(...children.filter(Boolean));
  return element;
}

/** Put a bar where `span` lies within `view`. */
export function place(element, [start, end], [first, last]) {
  element.style.setProperty("--from", (start - first) / (last - first));
  element.style.setProperty("--to", (end - first) / (last - first));
  return element;
}

export function fillBlank(blank, title, text, ...more) {
  const mark = make("div.lane", {}, make("i.bar"));
  blank.replaceChildren(mark, make("h2", {}, title), make("p", {}, text), ...more);
  blank.hidden = false;
}

/** Mark one of a list's items, and bring it into view without moving the page. */
export function markCurrent(list, index) {
  const hadFocus = list.contains(document.activeElement);
  list.querySelectorAll(".item").forEach((item, at) => {
    item.ariaCurrent = at === index ? "true" : null;
    item.tabIndex = at === index ? 0 : -1;
    if (at !== index) return;
    const [own, shown] = [item.getBoundingClientRect(), list.getBoundingClientRect()];
    list.scrollTop += Math.min(0, own.top - shown.top - 6) + Math.max(0, own.bottom - shown.bottom + 6);
    if (hadFocus) item.focus({ preventScroll: true });
  });
}

let toastTimer;

/** A failure stays until it is dismissed or replaced. */
export function toast(text, { failure = false, undo } = {}) {
  const box = byId("toast");
  const hide = () => (box.hidden = true);
  const button = (name, then) => make("button", { onclick: () => (hide(), then?.()) }, name);
  box.replaceChildren(
    make("span.text", {}, text),
    ...(undo ? [button("Undo", undo)] : failure ? [button("Close")] : []),
  );
  box.className = failure ? "failure" : "";
  box.hidden = false;
  clearTimeout(toastTimer);
  if (!failure) toastTimer = setTimeout(hide, undo ? 10000 : 2500);
}
