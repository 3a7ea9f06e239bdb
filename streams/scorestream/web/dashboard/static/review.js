// The review page's keys, and what its tab remembers. The form also works without the keys, by Tab, the arrows and Enter.
const MOST_REMEMBERED = 200;

const form = document.querySelector("#label");
const previous = document.querySelector("#previous");
const questions = [...document.querySelectorAll("#label fieldset")];
const inputOf = (question) => question?.querySelector(":checked") ?? question?.querySelector("input");

// The tab remembers the traces that were labelled or skipped in it, oldest first, and what was typed on each trace.
const memoryKey = JSON.stringify([document.body.dataset.tenant, document.querySelector("[data-reviewer]").dataset.reviewer]);
const recall = () => JSON.parse(sessionStorage.getItem(memoryKey)) ?? { trail: [], drafts: [] };
const { urn, sentAt } = form?.dataset ?? {};

function remember(list, entry) {
  const memory = recall();
  memory[list] = [...memory[list].filter((each) => each.urn !== urn), { urn, ...entry }].slice(-MOST_REMEMBERED);
  sessionStorage.setItem(memoryKey, JSON.stringify(memory));
}

const keepDraft = (fields = Object.fromEntries(new FormData(form))) => remember("drafts", { sentAt, fields });

// A draft is unsent if nothing was sent after it. Otherwise it is what was sent, which is needed until a worker has stored that.
function restoreDraft() {
  const draft = recall().drafts.find((each) => each.urn === urn);
  const pending = document.querySelector("#pending");
  const isUnsent = draft?.sentAt === sentAt;
  if (!draft || !(isUnsent || pending)) return;
  for (const input of form.querySelectorAll("input, textarea")) {
    if (input.type === "radio") input.checked = input.value === draft.fields[input.name];
    else input.value = draft.fields[input.name] ?? "";
  }
  document.querySelector("#unsent").hidden = !isUnsent;
  document.querySelector("#send").disabled = false;
  pending?.replaceChildren("What you sent is on its way to a worker. A new label replaces it.");
}

function offerPrevious() {
  const { trail } = recall();
  const place = trail.findIndex((each) => each.urn === urn);
  const before = trail[(place < 0 ? trail.length : place) - 1];
  previous.hidden = !before;
  if (!before) return;
  const address = new URL(location);
  address.searchParams.set("urn", before.urn);
  address.searchParams.delete("last");
  previous.href = address;
}

// The keys that were typed on the focused question, while they may still grow into a longer choice, as 1 does into 10.
let typed = "";

function choose(question, key) {
  if (!question) return;
  const next = questions[questions.indexOf(question) + 1];
  const choices = [...question.querySelectorAll("[data-keys]")];
  const fitting = choices.filter((choice) => choice.dataset.keys.startsWith(typed + key));
  if (typed && !fitting.length) {
    const isAnswered = choices.some((choice) => choice.dataset.keys === typed);
    typed = "";
    if (!isAnswered || !next) return choose(question, key);
    inputOf(next).focus();
    if (!inputOf(next).matches("[type=number]")) return choose(next, key);
    return document.execCommand("insertText", false, key);
  }
  const keys = typed + key;
  const choice = fitting.find((each) => each.dataset.keys === keys);
  const mayGrow = fitting.some((each) => each !== choice);
  if (choice) {
    choice.checked = true;
    keepDraft();
    (mayGrow || !next ? choice : inputOf(next)).focus();
  }
  typed = mayGrow ? keys : "";
}

document.addEventListener("focusin", () => (typed = ""));
document.addEventListener("keydown", (event) => {
  const { target } = event;
  // A key that is held down would label or skip traces that nobody has read.
  if (event.repeat && event.key === "Enter" && !target.matches("textarea")) return event.preventDefault();
  if (event.repeat || event.altKey || event.isComposing || target.closest(".filters, .top")) return;
  const isModified = event.ctrlKey || event.metaKey;
  if (event.key === "Enter" && (isModified || target === document.body)) {
    document.querySelector("#send")?.click();
  } else if (isModified || target.matches("textarea")) {
    return;
  } else if (/^[\d-]$/.test(event.key) && !target.matches("[type=number]")) {
    choose(target.closest("fieldset") ?? questions[0], event.key);
  } else if (event.key.toLowerCase() === "c") {
    form?.elements.comment.focus();
  } else if (event.key.toLowerCase() === "s") {
    form?.elements.skip.click();
  } else if (event.key.toLowerCase() === "b") {
    if (!previous.hidden) previous.click();
  } else {
    return;
  }
  event.preventDefault();
});

form?.addEventListener("input", () => keepDraft());
form?.addEventListener("submit", ({ submitter }) => {
  remember("trail");
  if (submitter?.name !== "skip") keepDraft(submitter?.name === "retract" ? {} : undefined);
});
if (form) restoreDraft();
offerPrevious();
// On a phone the form lies below the trace, which must be read first.
inputOf(questions[0])?.focus({ preventScroll: true });
