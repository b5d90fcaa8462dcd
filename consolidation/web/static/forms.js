// Send forms without leaving the page. The server renders the next page, and it is merged in.
// Decisions queue up, so the next card can be read and decided while one is being written.

import { askFor, isUnsaved } from "./editors.js";
import { boxes, countTicked, current, inSight, items, mark, visit } from "./items.js";

const main = document.querySelector("main");
const notices = document.getElementById("notices");
let queue = Promise.resolve();
const jobs = [];
let underWay = 0;
let failures = 0;

async function load(address, options) {
  const response = await fetch(address, options).catch(() => {
    throw new Error("The server does not answer. Start it again, then reload this page.");
  });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!response.ok) {
    throw new Error(page.getElementById("message")?.textContent ?? "That failed. See the terminal.");
  }
  const url = new URL(response.url);
  url.searchParams.delete("notice");
  return { page, url };
}

// What has not changed stays in place, with its ticks and the focus. So does a card with unsaved
// text, whatever has become of it, unless it is the one just `saved`.
function merge(page, saved) {
  const place = items().indexOf(current());
  const wanted = [...page.querySelector("main").children].map((fresh) => {
    const old = document.getElementById(fresh.id);
    const same = old && "state" in old.dataset && old.dataset.state === fresh.dataset.state;
    return same ? old : fresh;
  });
  [...main.children].forEach((old, index) => {
    if (old === saved || !isUnsaved(old)) return;
    const twin = wanted.findIndex((fresh) => fresh.id === old.id);
    wanted.splice(twin < 0 ? index : twin, twin < 0 ? 0 : 1, old);
  });
  for (const child of [...main.children]) if (!wanted.includes(child)) child.remove();
  wanted.forEach((child, index) => {
    if (main.children[index] !== child) main.insertBefore(child, main.children[index] ?? null);
  });
  document.getElementById("tabs")?.replaceWith(page.getElementById("tabs"));
  document.title = page.title;
  countTicked();
  return place;
}

// A failure stays until it is closed, however many decisions follow it.
function announce(notice) {
  for (const old of notices.querySelectorAll(".notice:not(.bad), .refused")) old.remove();
  for (const undo of notices.querySelectorAll("form")) undo.remove();
  if (notice) notices.append(notice);
}

function tell(textContent, tone = "") {
  const className = `notice plain ${tone}`;
  announce(Object.assign(document.createElement("div"), { className, textContent }));
}

const complain = (text) => tell(text, "bad refused");

// Accepts that pile up are sent as one. The latest decision stays apart, so that Undo takes back
// only that.
function nextJob() {
  const isAccept = ({ body }) => body.get("verb") === "accept" && body.has("ids");
  const job = jobs.shift();
  while (jobs.length > 1 && isAccept(job) && isAccept(jobs[0])) {
    const { body, held } = jobs.shift();
    job.body.set("ids", `${job.body.get("ids")} ${body.get("ids")}`);
    job.held.push(...held);
    underWay -= 1;
  }
  return job;
}

async function send({ form, body, held }) {
  const own = form.closest("[data-item]");
  let place = 0;
  let refused = true;
  let asked = null;
  try {
    const { page, url } = await load(form.action, { method: "POST", body });
    const notice = page.querySelector(".notice");
    refused = Boolean(notice?.classList.contains("refused"));
    if (!refused) {
      const watched = current() && inSight(current());
      place = merge(page, own);
      history.replaceState(null, "", url);
      if (watched && current() && !inSight(current())) current().scrollIntoView({ block: "nearest" });
    }
    if (notice?.classList.contains("bad")) failures += 1;
    asked = notice?.querySelector("template");
    announce(notice);
  } catch (error) {
    failures += 1;
    complain(error.message);
  }
  for (const element of held) element.inert = false;
  main.ariaBusy = String(--underWay > 0);
  const box = asked ? askFor(form, asked.content) : form.querySelector("textarea");
  const focused = document.activeElement;
  if (focused.matches("textarea") && focused.form !== form) return; // Another edit is under way.
  if (refused) {
    visit(own ?? current());
    box?.focus();
  } else if (!current()) {
    visit(document.getElementById(own?.id) ?? items()[Math.max(place, 0)] ?? items().at(-1));
  } else if (focused === document.body) {
    visit(current());
  }
}

function moveOn(all, own) {
  const index = all.indexOf(own);
  visit(own.querySelector("[name=ticked]") ? (all[index + 1] ?? all[index - 1]) : null);
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  event.preventDefault();
  const body = new URLSearchParams(new FormData(form, event.submitter));
  const own = form.closest("[data-item]");
  const chosen = boxes().filter((box) => form.id === "all" || (box.form === form && box.checked));
  const held = [own ?? form, ...chosen.map((box) => box.closest("[data-item]"))];
  if (!own && held.some(isUnsaved)) return complain("Save or cancel your edit first.");
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) return;
  if (own) moveOn(items(), own);
  else if (held.includes(current())) mark(null);
  for (const element of held) element.inert = true;
  if (!own) tell("Writing…");
  underWay += 1;
  main.ariaBusy = "true";
  jobs.push({ form, body, held });
  queue = queue.then(() => jobs.length && send(nextJob()));
});

export const afterDecisions = (action) => (underWay ? queue.then(action) : action());

// Whether every card of the inbox's page is decided, and the next ones are on their way.
export const awaitsCards = () => underWay > 0 && boxes().length > 0 && !items().length;

// Resolves to false if a decision fails meanwhile.
export async function nextCards() {
  const before = failures;
  while (awaitsCards()) await queue;
  return failures === before;
}

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-close]")) target.closest(".notice").remove();
});

addEventListener("beforeunload", (event) => {
  if (underWay || isUnsaved(main)) event.preventDefault();
});

// Many scopes are counted a few at a time.
async function poll() {
  while (document.querySelector("[data-poll]")) merge((await load(location.href)).page);
}
poll().catch((error) => complain(error.message));
