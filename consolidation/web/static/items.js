// The current card or row, which the keys act on, and the selected ones.

export const items = () => [...document.querySelectorAll("[data-item]:not([inert])")];
export const current = () => document.querySelector("[data-item].current:not([inert])");

export function mark(item) {
  document.querySelector("[data-item].current")?.classList.remove("current");
  item?.classList.add("current");
}

export function visit(item) {
  mark(item);
  item?.focus({ preventScroll: true });
  item?.scrollIntoView({ block: item.offsetHeight > innerHeight * 0.7 ? "start" : "nearest" });
}

export function inSight(item) {
  const { top, bottom } = item.getBoundingClientRect();
  return bottom > 80 && top < innerHeight - 20;
}

// After scrolling away from the current item, a step starts from what is on the screen.
export function step(by) {
  const all = items();
  if (current() && inSight(current())) visit(all[all.indexOf(current()) + by] ?? current());
  else visit(all.find(inSight) ?? all[0]);
}

export const boxes = () => [...document.querySelectorAll("[name=ticked]")];

export function countTicked() {
  const form = document.getElementById("many");
  if (!form) return;
  const count = boxes().filter((box) => box.checked).length;
  form.querySelector("output").value = count;
  form.querySelector("#tick-all").checked = count === boxes().length;
  for (const button of form.querySelectorAll("button")) button.hidden = !count;
  document.getElementById("all").hidden = count > 0;
}

document.addEventListener("change", ({ target }) => {
  if (target.id === "tick-all") for (const box of boxes()) box.checked = target.checked;
  countTicked();
});

document.addEventListener("focusin", ({ target }) => {
  const item = target.closest("[data-item]");
  if (item) mark(item);
});

mark(document.querySelector(".card"));
countTicked();
