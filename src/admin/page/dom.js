// Everything from the service reaches the page through here, as text. Elements are changed in place, so that focus and
// selections outlast an update.

// Control codes and changes of direction would let a name pose as another.
const UNSEEN = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;

function visible(text) {
  return text.replace(UNSEEN, (code) => `\\u${code.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

export function setText(element, text) {
  const shown = visible(text);
  if (element.textContent !== shown) element.textContent = shown;
}

// Hides the element while there is no text.
export function showText(element, text, tone) {
  setText(element, text);
  element.hidden = text === "";
  if (tone) element.dataset.tone = tone;
}

export function make(tag, className = "", ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

export function fromTemplate(id) {
  return document.getElementById(id).content.firstElementChild.cloneNode(true);
}

// Gives `parent` a child for each item, in order. A child stays as long as an item has its key.
export function syncChildren(parent, items, { key = (_, index) => index, create, update }) {
  const keys = items.map((item, index) => String(key(item, index)));
  const kept = new Map();
  for (const child of [...parent.children]) {
    if (keys.includes(child.dataset.key)) kept.set(child.dataset.key, child);
    else child.remove();
  }
  items.forEach((item, index) => {
    const child = kept.get(keys[index]) ?? create(item);
    child.dataset.key = keys[index];
    if (parent.children[index] !== child) parent.insertBefore(child, parent.children[index] ?? null);
    update(child, item);
  });
}
