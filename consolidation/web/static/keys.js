// Keyboard shortcuts. A key presses the control that names it in `data-key`.

import { afterDecisions } from "./forms.js";
import { current, inSight, step } from "./items.js";

function press(key) {
  const named = `[data-key="${CSS.escape(key)}"]`;
  const usable = (control) => !control.closest("[hidden], [inert]");
  const own = [...(current()?.querySelectorAll(named) ?? [])];
  const shared = [...document.querySelectorAll(named)].filter((c) => !c.closest("[data-item]"));
  const control = [...own, ...shared].find(usable);
  if (own.includes(control) && !inSight(current())) step(0); // Nothing is decided unseen.
  else control?.click();
  return Boolean(control);
}

function search() {
  const field = document.querySelector("[type=search]");
  if (field) field.focus();
  else document.querySelector("#tabs a:last-child")?.click();
}

const ACTIONS = {
  j: () => step(1),
  k: () => step(-1),
  u: () => afterDecisions(() => press("u")),
  "/": search,
  "?": () => document.getElementById("shortcuts").togglePopover(),
};

function whileTyping(event) {
  const { target, key } = event;
  if (key === "Enter" && (event.ctrlKey || event.metaKey)) target.form.requestSubmit();
  if (key !== "Escape" || event.isComposing) return;
  const editor = target.closest("details");
  if (editor) editor.open = false;
  (target.closest("[data-item]") ?? document.querySelector("main")).focus();
}

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (target.matches("textarea, select, input:not([type=checkbox])")) return whileTyping(event);
  if (event.metaKey || (event.ctrlKey !== event.altKey)) return; // Both at once are AltGr.
  if (event.repeat && key !== "j" && key !== "k") return; // A held key must not decide the inbox.
  if (document.getElementById("shortcuts").matches(":popover-open") && key !== "?") return;
  if (Object.hasOwn(ACTIONS, key)) ACTIONS[key]();
  else if (!press(key === "Enter" && target === current() ? "o" : key)) return;
  event.preventDefault();
});
