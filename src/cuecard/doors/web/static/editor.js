// Keeps what was typed from being lost by leaving the page, by going back to it, or by a server that has stopped.
const form = document.querySelector("form.editor");
const fields = [...form.querySelectorAll("textarea, input")];
const isEdited = () => fields.some((field) => field.value !== field.defaultValue);
let sent = false; // the text as it stands is on its way
let leaving = false; // by a save, which needs no warning

// A page that is gone back to may be fetched anew. The browser would put the old text into it, beside the new
// revision. So the form opts out of that, and all its fields are kept together for as long as the tab lives.
const key = `${location.href} ${form.elements.id.value}`;
function remember() {
  sessionStorage.removeItem(key);
  try {
    if (isEdited()) sessionStorage.setItem(key, JSON.stringify(fields.map((field) => field.value)));
  } catch {
    // Too long to keep, so going back shows the file as it is then.
  }
}
addEventListener("pagehide", remember);
addEventListener("visibilitychange", remember); // a hidden tab may be discarded without another event

const wentBack = performance.getEntriesByType("navigation")[0]?.type === "back_forward";
const kept = wentBack ? JSON.parse(sessionStorage.getItem(key)) : null;
if (kept?.some((value, at) => fields[at].type !== "hidden" && value !== fields[at].value)) {
  kept.forEach((value, at) => (fields[at].value = value));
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
