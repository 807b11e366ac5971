// The queue: a cursor, a selection, and decisions that go to the server in order while the person moves on.

import { keys } from "./pages.js";

const form = document.querySelector("#queue");
const rows = [...form.querySelectorAll("tr[data-id]")];
const status = form.querySelector("#status");
const everything = form.querySelector("#everything");
const box = (row) => row.querySelector("input");
const steps = []; // for undo: the rows of each skip, and null for each decision that the server took
let cursor = 0;
let unanswered = 0;
let turn = Promise.resolve();

function moveTo(place, scroll = true) {
  cursor = Math.max(0, Math.min(place, rows.length - 1));
  rows.forEach((row, at) => row.classList.toggle("current", at === cursor));
  if (scroll) rows[cursor]?.scrollIntoView({ block: "nearest" });
}

function label(row, text, settled) {
  Object.assign(row.querySelector(".verdict"), { textContent: text, className: `verdict ${text}` });
  row.classList.toggle("settled", settled);
}

function say(text, isProblem = false) {
  Object.assign(status, { textContent: text, className: isProblem ? "loss" : "said" });
}

function show(answer, action) {
  const told = new Map(answer.candidates.map((candidate) => [candidate.id, candidate]));
  for (const row of rows.filter((row) => told.has(row.dataset.id))) {
    const { verdict, reason, overridable } = told.get(row.dataset.id);
    const refused = ["accept", "override"].includes(action) && verdict !== "accepted";
    row.dataset.verdict = verdict;
    label(row, verdict, !refused && action !== "undo");
    row.classList.toggle("refused", refused);
    row.querySelector(".reason").textContent = `${reason[0].toUpperCase()}${reason.slice(1)}.`;
    row.querySelector("[data-do=override]").hidden = !overridable;
  }
  if (answer.version) document.querySelector("#version").textContent = `Version ${answer.version}`;
  form.querySelector("[data-do=undo]").title = answer.undoable && `Undo ${answer.undoable}`;
  form.querySelector(".undoes").textContent = answer.undoable && `Undo takes back ${answer.undoable}.`;
  form.elements.undoes.value = answer.undoes;
  say(answer.summary, action === "accept" && !answer.version);
}

async function post(body) {
  // `form.action` would be a control if one had that name.
  const response = await fetch(form.getAttribute("action"), { method: "POST", body, headers: { Accept: "application/json" } });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  show(answer, body.get("action"));
  return answer;
}

function inTurn(job, chosen = []) {
  unanswered += 1;
  turn = turn
    .then(job)
    .catch((error) => {
      for (const row of chosen) label(row, row.dataset.verdict, false);
      say(`That did not work: ${error.message}`, true);
    })
    .finally(() => (unanswered -= 1));
}

function undo() {
  inTurn(async () => {
    const skipped = steps.pop();
    if (skipped) {
      for (const row of skipped) label(row, row.dataset.verdict, false);
      return moveTo(rows.indexOf(skipped[0]));
    }
    say("Undoing…");
    const { candidates } = await post(new URLSearchParams({ action: "undo", undoes: form.elements.undoes.value }));
    const place = rows.findIndex((row) => candidates.some(({ id }) => id === row.dataset.id));
    if (place >= 0) moveTo(place);
    else say(`${status.textContent} Load this page again to see it.`); // it was decided on another page
  });
}

function decide(action, only) {
  const ticked = rows.filter((row) => box(row).checked);
  const chosen = only ? [only] : ticked.length ? ticked : rows.slice(cursor, cursor + 1);
  const body = new URLSearchParams(new FormData(form));
  if (!chosen.length) return;
  body.set("action", action);
  if (everything?.checked && !only) body.set("all", form.dataset.total);
  else for (const row of chosen) body.append("id", row.dataset.id);
  for (const row of chosen) label(row, { skip: "skipped", reject: "rejecting…" }[action] ?? "validating…", true);
  if (!only) {
    for (const tick of form.querySelectorAll("[type=checkbox]")) tick.checked = false;
    moveTo(rows.indexOf(chosen.at(-1)) + 1);
  }
  if (action === "skip") return inTurn(() => steps.push(chosen));
  const { note } = form.elements;
  note.value = "";
  inTurn(async () => {
    let taken = false;
    try {
      if (body.has("id")) for (const row of chosen) body.append("seen", row.dataset.verdict);
      taken = (await post(body)).version || action === "reject";
    } finally {
      if (taken) steps.push(null);
      else note.value ||= body.get("note");
    }
  }, chosen);
}

function override() {
  const refused = rows.filter((row) => !row.querySelector("[data-do=override]").hidden);
  const row = refused.findLast((row) => rows.indexOf(row) <= cursor) ?? refused[0];
  if (row) decide("override", row);
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  document.activeElement.blur();
});
form.addEventListener("click", ({ target, detail }) => {
  if (detail > 1) return; // the second half of a double click would decide the next row
  const row = target.closest("tr[data-id]");
  const button = target.closest("[data-do]");
  if (row) moveTo(rows.indexOf(row), false);
  button?.blur();
  if (button?.dataset.do === "undo") undo();
  else if (button) decide(button.dataset.do, row);
});
form.addEventListener("change", ({ target }) => {
  if (target.type !== "checkbox") return;
  if (target.id) for (const row of rows) box(row).checked = target.checked;
  if (everything && !target.checked) everything.checked = false;
});

// Decided rows have left the queue, so the next ones are now on this same page.
document.querySelector("#next")?.addEventListener("click", (event) => {
  const filter = form.elements.verdict?.value ?? "waiting";
  if (filter === "all" || rows.every((row) => row.dataset.verdict === filter)) return;
  event.preventDefault();
  location.reload();
});
addEventListener("beforeunload", (event) => unanswered > 1 && event.preventDefault());

const down = () => moveTo(cursor + 1);
const up = () => moveTo(cursor - 1);
Object.assign(keys, {
  j: down,
  ArrowDown: down,
  k: up,
  ArrowUp: up,
  x: () => rows[cursor] && box(rows[cursor]).click(),
  o: override,
  e: () => rows[cursor] && location.assign(rows[cursor].dataset.edit),
  Enter: () => rows[cursor]?.querySelector("a").click(),
});
moveTo(0, false);
