// Builds elements. A string only ever becomes a text node, never markup.

export function h(spec = "", ...children) {
  const [tag, ...classes] = spec.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes.filter(Boolean));
  return furnish(element, children);
}

export function svg(tag, ...children) {
  return furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), children);
}

function furnish(element, children) {
  const properties = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  for (const child of nodes(children)) element.append(child);
  return element;
}

const nodes = (children) => children.flat(Infinity).filter((child) => child != null && child !== false);

const FOCUSABLE = "a, button, summary";
const shown = new WeakMap();

/** Rebuilds an element's content only if `facts` have changed, so that reading is not disturbed. */
export function show(element, facts, build) {
  const signature = JSON.stringify(facts);
  if (shown.get(element) === signature) return;
  shown.set(element, signature);
  fill(element, build());
}

/** Replaces an element's content. The keyboard's focus stays on the same link, or at the same place. */
export function fill(element, ...children) {
  const focused = document.activeElement;
  const place = [...element.querySelectorAll(FOCUSABLE)].indexOf(focused);
  element.replaceChildren(...nodes(children));
  if (place < 0) return;
  const now = [...element.querySelectorAll(FOCUSABLE)];
  const isSame = (other) => other?.tagName === focused.tagName && other.href === focused.href;
  // A button that took another's place must not take its next key press.
  const isTwin = (other) => isSame(other) && (other.href || nameOf(other) === nameOf(focused));
  (isTwin(now[place]) ? now[place] : now.find(isTwin))?.focus({ preventScroll: true });
}

const nameOf = (element) => element.dataset.key ?? element.textContent;
