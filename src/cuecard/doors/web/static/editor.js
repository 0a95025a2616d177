// Keeps what was typed from being lost by leaving the page, by going back to it, or by a server that has stopped.
const form = document.querySelector("form.editor");
const fields = () => [...form.querySelectorAll("textarea, input, select")];
const state = (field) => (field.type === "checkbox" ? "checked" : "value");
const values = (some) => some.map((field) => field[state(field)]);
const typed = () => JSON.stringify(values(fields().filter((field) => !field.matches("[type=hidden], [data-sample]"))));
const untouched = typed();
const isEdited = () => typed() !== untouched;
const rows = form.querySelector("[data-rows]"); // the part to which the user can add fields
let sent = false; // the text as it stands is on its way
let leaving = false; // by a save, which needs no warning

// A refused form is the answer to a POST, which a browser cannot go back to. So it takes an address of its own.
if (form.dataset.unsaved) history.replaceState(null, "", form.dataset.unsaved);

// A page that is gone back to may be fetched anew. The browser would put the old text into it, beside the new
// revision. So the form opts out of that, and all its fields are kept together for as long as the tab lives.
const key = `${location.href} ${form.elements.id?.value}`;
const isNew = "new" in form.dataset; // even untouched, its token ties it to the note that it made
function remember() {
  sessionStorage.removeItem(key);
  try {
    if (isNew || isEdited()) sessionStorage.setItem(key, JSON.stringify({ rows: rows?.innerHTML, values: values(fields()), typed: typed() }));
  } catch {
    // Too long to keep, so going back shows the file as it is then.
  }
}
addEventListener("pagehide", remember);
addEventListener("visibilitychange", remember); // a hidden tab may be discarded without another event

const wentBack = performance.getEntriesByType("navigation")[0]?.type === "back_forward";
const kept = wentBack ? JSON.parse(sessionStorage.getItem(key)) : null;
if (kept && (isNew || kept.typed !== untouched)) {
  if (rows) rows.innerHTML = kept.rows;
  fields().forEach((field, at) => (field[state(field)] = kept.values[at]));
  form.dispatchEvent(new Event("input"));
}

// The caret starts at the line that was asked for, which is below the frontmatter unless a finding is in it.
const box = form.querySelector("[data-line]");
if (box) {
  const text = box.value;
  const at = text.split("\n", box.dataset.line - 1).reduce((length, line) => length + line.length + 1, 0);
  box.value = text.slice(0, at); // to measure what is above it, wrapped lines included
  const above = box.scrollHeight > box.clientHeight ? box.scrollHeight - box.clientHeight / 2 : 0;
  box.value = text;
  box.setSelectionRange(at, at);
  box.scrollTop = above;
}

form.addEventListener("input", () => (sent = false));
addEventListener("pageshow", () => (sent = leaving = false));

addEventListener("beforeunload", (event) => {
  if (("unsaved" in form.dataset || isEdited()) && !leaving) event.preventDefault();
  leaving = false;
});

addEventListener("submit", async (event) => {
  if (event.target !== form || event.defaultPrevented) return;
  event.preventDefault();
  if (new URLSearchParams(new FormData(form)).toString().replaceAll("%0A", "%0D%0A").length > form.dataset.most) {
    const textContent = "Not saved: that is more text than a note can hold. Split it into several notes.";
    const banner = Object.assign(document.createElement("p"), { className: "banner warning", textContent });
    return document.getElementById("news").replaceChildren(banner);
  }
  const answer = await fetch(import.meta.url, { method: "HEAD", cache: "no-store" }).catch(() => null);
  document.getElementById("offline").hidden = Boolean(answer?.ok);
  if (!answer?.ok || sent) return;
  sent = leaving = true;
  const { name = "", value = "" } = event.submitter ?? {};
  const pressed = form.appendChild(Object.assign(document.createElement("input"), { type: "hidden", name, value }));
  form.submit();
  pressed.remove();
});

addEventListener("keydown", (event) => {
  if (!(event.ctrlKey || event.metaKey) || !["Enter", "s"].includes(event.key)) return;
  event.preventDefault();
  form.requestSubmit();
});
