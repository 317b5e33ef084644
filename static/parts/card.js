"use strict";
// The card: where focus goes, and guards against approving by accident.

document.addEventListener("htmx:afterSettle", ({ target: card }) => {
  if (!card.matches("article#card")) return;
  const problem = card.querySelector("[data-problem]");
  const field = problem
    ? card.querySelector(".card-decide [aria-invalid], .card-decide [data-problem] ~ * [name=code]")
    : card.querySelector(".card-fields :is(input, textarea, select)");
  if (field ?? problem) return (field ?? problem).focus();
  card.focus({ preventScroll: true });
  if (card.getBoundingClientRect().top < 0) card.scrollIntoView();
});

// The second half of a double click would land on the next card's button.
on("click", "#card [data-approve]", (button, event) => {
  const code = button.form.elements.code;
  const unconfirmed = code && !code.value.trim();
  if (event.detail > 1 || unconfirmed) event.preventDefault();
  if (unconfirmed) code.focus();
});

on("keydown", "#card [name=code]", (code, event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  if (!event.repeat) code.form.querySelector("[data-approve]")?.click();
});

on("click", ".card-reject > summary", ({ parentElement: reject }, event) => {
  event.preventDefault();
  reject.open = !reject.open;
  if (reject.open) reject.querySelector("textarea").focus();
});

on("keydown", "#card-feedback", (feedback, event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !event.repeat) feedback.form.requestSubmit();
});

// htmx is silent when a reply never comes, and the person must not think that it went through.
for (const type of ["htmx:sendError", "htmx:responseError"]) {
  on(type, "#card form", (form) => {
    const note = form.querySelector("[data-unanswered]") ?? form.appendChild(document.createElement("p"));
    Object.assign(note, { className: "notice bad", role: "alert" }).dataset.unanswered = "";
    note.textContent = "Handrail did not answer, so this may not be recorded. It is safe to try again.";
  });
}
