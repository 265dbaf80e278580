// Builds elements. Every string becomes text, never markup, so a name can be anything.

export const $ = (id) => document.getElementById(id);
export const own = (table, name) => (table && Object.hasOwn(table, name) ? table[name] : undefined);
export const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);

function fill(element, attributes, children) {
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(key, value === true ? "" : value);
  }
  element.append(...children.flat(2).filter(Boolean));
  return element;
}

export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// Leaves the element alone if nothing has changed, which keeps the focus and spares screen readers.
export function show(element, ...children) {
  const fresh = fill(element.cloneNode(), {}, children);
  if (!fresh.isEqualNode(element)) element.replaceChildren(...fresh.childNodes);
}

export function span(seconds) {
  const s = Math.round(seconds);
  if (s < 60) return `${s} s`;
  return s < 3600
    ? `${Math.floor(s / 60)} min ${s % 60} s`
    : `${Math.floor(s / 3600)} h ${Math.floor((s % 3600) / 60)} min`;
}

export const clock = (time) => new Date(time).toLocaleTimeString([], { hour: "2-digit", minute: "2-digit" });
export const people = (count) => `${count} ${count === 1 ? "person" : "people"}`;
