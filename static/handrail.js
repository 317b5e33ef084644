"use strict";
// Pages work without this file. It adds countdowns, copying, keys and passkeys.

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const on = (type, selector, handler) =>
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handler(element, event);
  });

// The server shows times in this zone.
const zone = encodeURIComponent(Intl.DateTimeFormat().resolvedOptions().timeZone);
document.cookie = `zone=${zone}; path=/; max-age=31536000; samesite=lax`;

// Countdowns

function timeLeft(seconds) {
  const [minutes, hours, days] = [60, 3600, 86400].map((unit) => Math.floor(seconds / unit));
  if (days) return `${days} d ${hours % 24} h`.replace(" 0 h", "");
  if (hours) return `${hours} h ${minutes % 60} min`.replace(" 0 min", "");
  return minutes ? `${minutes} min ${seconds % 60} s`.replace(" 0 s", "") : `${seconds} s`;
}

setInterval(() => {
  for (const element of all("time[data-left]")) {
    element.deadline ??= Date.now() + element.dataset.left * 1000;
    const seconds = Math.ceil((element.deadline - Date.now()) / 1000);
    const label = seconds > 0 ? `${timeLeft(seconds)} left` : "Expired";
    if (element.textContent !== label) element.textContent = label;
    element.classList.toggle("urgent", seconds < 900);
    if (seconds <= 0) {
      delete element.dataset.left;
      element.dispatchEvent(new CustomEvent("expired", { bubbles: true }));
    }
  }
}, 250);

// Small helpers, asked for by data attributes

on("click", "[data-copy]", async (button) => {
  await navigator.clipboard.writeText(button.closest(".snippet").querySelector("pre").textContent);
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = "Copy"), 1500);
});

on("change", "[data-check-all]", (box) => {
  for (const other of box.form.elements) if (other.name === box.dataset.checkAll) other.checked = box.checked;
});

on("change", "[data-submit-on-change]", (field) => field.form.requestSubmit());

on("click", "[data-sample-person]", (button) => {
  const { form } = document.getElementById("login");
  form.elements.login.value = button.dataset.samplePerson;
  form.elements.password.value = button.closest("[data-sample-password]").dataset.samplePassword;
  form.requestSubmit();
});

// On a phone, these rows scroll sideways.
for (const link of all(":is(.sidebar nav, .tabs) > [aria-current]")) {
  const [here, row] = [link, link.parentElement].map((element) => element.getBoundingClientRect());
  link.parentElement.scrollLeft += here.left - row.left - (row.width - here.width) / 2;
}
