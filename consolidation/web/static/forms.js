// Send forms without leaving the page. The server renders the next page, and it is merged in.
// Decisions queue up, so the next card can be read and decided while one is being written.

import { boxes, countTicked, current, items, mark, visit } from "./items.js";

const main = document.querySelector("main");
const notices = document.getElementById("notices");
let queue = Promise.resolve();
const jobs = [];
let underWay = 0;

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

// What has not changed stays in place, with its ticks, its half-typed text and the focus.
function merge(page) {
  const place = items().indexOf(current());
  const wanted = [...page.querySelector("main").children].map((fresh) => {
    const old = document.getElementById(fresh.id);
    const same = old && "state" in old.dataset && old.dataset.state === fresh.dataset.state;
    return same ? old : fresh;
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

// Each accept renders the wiki anew, so those that pile up are sent as one. The latest decision
// stays apart, so that Undo takes back only that.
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
  try {
    const { page, url } = await load(form.action, { method: "POST", body });
    const notice = page.querySelector(".notice");
    refused = Boolean(notice?.classList.contains("refused"));
    if (!refused) {
      place = merge(page);
      history.replaceState(null, "", url);
    }
    announce(notice);
  } catch (error) {
    complain(error.message);
  }
  for (const element of held) element.inert = false;
  main.ariaBusy = String(--underWay > 0);
  if (refused) {
    visit(own ?? current());
    form.querySelector("textarea")?.focus();
  } else if (!current()) {
    visit(document.getElementById(own?.id) ?? items()[Math.max(place, 0)] ?? items().at(-1));
  } else if (document.activeElement === document.body) {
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
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) return;
  const body = new URLSearchParams(new FormData(form, event.submitter));
  const own = form.closest("[data-item]");
  const chosen = boxes().filter((box) => form.id === "all" || (box.form === form && box.checked));
  const held = [own ?? form, ...chosen.map((box) => box.closest("[data-item]"))];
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

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-close]")) target.closest(".notice").remove();
});

document.addEventListener("reset", ({ target }) => {
  const editor = target.closest(".editor");
  editor.open = false;
  (editor.closest("[data-item]") ?? editor.querySelector("summary")).focus();
});

// Opened here rather than by the browser, so that the very next key lands in the text.
document.addEventListener("click", (event) => {
  const editor = event.target.closest(".editor > summary")?.parentElement;
  if (!editor || editor.open) return;
  event.preventDefault();
  editor.open = true;
  const text = editor.querySelector("textarea");
  text.focus();
  text.setSelectionRange(text.value.length, text.value.length);
});

addEventListener("beforeunload", (event) => {
  if (underWay) event.preventDefault();
});

// Many scopes are counted a few at a time.
async function poll() {
  while (document.querySelector("[data-poll]")) merge((await load(location.href)).page);
}
poll().catch((error) => complain(error.message));
