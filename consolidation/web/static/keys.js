// Keyboard shortcuts. A key presses the control that names it in `data-key`.

import { focusText } from "./editors.js";
import { afterDecisions, awaitsCards, nextCards } from "./forms.js";
import { current, inSight, step } from "./items.js";

const TYPING = ".editor[open] *, select, input:not([type=checkbox])";

function press(key) {
  const named = `[data-key="${CSS.escape(key)}"]`;
  const usable = (control) => !control.closest("[inert]") && control.checkVisibility();
  const own = [...(current()?.querySelectorAll(named) ?? [])];
  const shared = [...document.querySelectorAll(named)].filter((c) => !c.closest("[data-item]"));
  const control = [...own, ...shared].find(usable);
  if (own.includes(control) && !inSight(current())) step(0); // Nothing is decided unseen.
  else control?.click();
  return Boolean(control);
}

// Decisions that outrun the page wait for its next cards. Letters that follow an `e` are meant
// as text, so they decide nothing.
let early = null;

async function pressLater(key) {
  if (early) return early.push(key);
  early = [key];
  while (early.length && (await nextCards()) && early[0] !== "e") press(early.shift());
  early = null;
}

function edit() {
  const editor = current()?.querySelector(".editor[open]");
  if (editor) focusText(editor);
  else press("e");
}

function search() {
  const field = document.querySelector("[type=search]");
  if (field) field.focus();
  else document.querySelector("#tabs a:last-child")?.click();
}

const ACTIONS = {
  e: edit,
  j: () => step(1),
  k: () => step(-1),
  u: () => afterDecisions(() => press("u")),
  "/": search,
  "?": () => document.getElementById("shortcuts").togglePopover(),
};

function whileTyping(event) {
  const { target, key } = event;
  if (key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    target.form?.requestSubmit();
  }
  if (key !== "Escape" || event.isComposing) return;
  const editor = target.closest("details");
  if (editor) editor.open = false;
  (target.closest("[data-item]") ?? document.querySelector("main")).focus();
}

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (target.matches(TYPING)) return whileTyping(event);
  if (event.metaKey || (event.ctrlKey !== event.altKey)) return; // Both at once are AltGr.
  if (event.repeat && key !== "j" && key !== "k") return; // A held key must not decide the inbox.
  if (document.getElementById("shortcuts").matches(":popover-open") && key !== "?") return;
  if (awaitsCards() && ["a", "r", "e"].includes(key)) pressLater(key);
  else if (Object.hasOwn(ACTIONS, key)) ACTIONS[key]();
  else if (!press(key === "Enter" && target === current() ? "o" : key)) return;
  event.preventDefault();
});
