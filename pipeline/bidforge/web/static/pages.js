// What every page shares: shortcut keys, parts that load after the page, and forms that take a moment.

export const keys = {}; // a page's own shortcuts, beside those of elements with `data-key`
const isTyping = (element) => element.matches("input:not([type=checkbox]), textarea, select");

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (isTyping(event.target)) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  if (event.key === "Enter" && event.target.matches("a, button, summary")) return;
  const control = [...document.querySelectorAll("[data-key]")].find((element) => element.dataset.key === event.key);
  if (!control && !Object.hasOwn(keys, event.key)) return;
  event.preventDefault();
  if (!control) keys[event.key]();
  else if (isTyping(control)) control.focus();
  else if (!event.repeat) control.click();
});

// The server escapes all text in what it sends.
async function load(part, url) {
  try {
    const response = await fetch(url, { headers: { Accept: "application/json, text/html;q=0.9" } });
    if (!response.ok) throw new Error((await response.json()).error);
    part.innerHTML = await response.text();
  } catch (error) {
    part.replaceChildren(Object.assign(document.createElement("p"), { className: "notice problem", textContent: error.message }));
  }
}

for (const part of document.querySelectorAll("[data-load]")) load(part, part.dataset.load);

document.addEventListener("click", ({ target }) => {
  if (!target.dataset.fetch) return;
  const part = target.dataset.into ? document.getElementById(target.dataset.into) : target.closest("[data-load], [data-part]");
  target.disabled = true;
  (target.dataset.into ? part : target).textContent = "Working…";
  load(part, target.dataset.fetch);
});

for (const select of document.querySelectorAll("[data-submits] select")) {
  select.addEventListener("change", () => select.form.requestSubmit());
}

// A hand that is typed in the explorer stays with its seat when a call is clicked.
const carried = document.querySelector("[data-carried]");
carried?.addEventListener("input", () => {
  for (const link of document.querySelectorAll("main a[href]")) {
    const url = new URL(link.href);
    if (url.pathname !== location.pathname) continue;
    url.searchParams.set(carried.dataset.carried, carried.value);
    link.href = url;
  }
});

for (const form of document.querySelectorAll("[data-busy]")) {
  form.addEventListener("submit", (event) => {
    if (form.classList.contains("busy")) event.preventDefault();
    form.classList.add("busy");
    if (event.submitter?.textContent) event.submitter.textContent = "Working…";
  });
}
addEventListener("pageshow", (event) => event.persisted && location.reload());

// An edit withdraws the last validation, and an entry is read back as a sentence.
const form = document.querySelector("#edit");
const reading = document.querySelector("[data-reads]");
let latest = 0;
async function read() {
  const turn = ++latest;
  const response = await fetch(reading.dataset.reads, { method: "POST", body: new URLSearchParams(new FormData(form)) });
  const text = await response.text();
  if (response.ok && turn === latest) reading.innerHTML = text;
}
form?.addEventListener("input", ({ target }) => {
  if (target.name === "note") return;
  for (const stale of document.querySelectorAll("#validated, #impact")) stale.remove();
  if (reading) read();
});
if (reading) read();

// The line of a list that the person asked to edit.
const list = document.querySelector("[data-line]:not([data-line='0'])");
if (list) {
  const upTo = (count) => list.value.split("\n").slice(0, count).join("\n").length;
  const line = Number(list.dataset.line);
  list.focus();
  list.setSelectionRange(upTo(line - 1) + (line > 1), upTo(line));
}
