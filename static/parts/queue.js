"use strict";
// The inbox's list: live counts and rows, and keys. It never touches an open card.
{
  const queue = document.getElementById("queue");
  const counter = document.querySelector("[data-counts-from]");
  const rows = document.getElementById("queue-rows");
  const openCard = () => document.querySelector("article#card");
  const rowOf = (id) => all(".queue-row").find((row) => row.dataset.row === id);
  const ticked = () => all(".queue-row :checked");
  const signature = (root) => all(".queue-row", root).map(({ dataset }) => dataset.row + dataset.version).join();
  let asked = 0;
  let pending = null;
  let heading = null; // The row whose card is on its way.

  async function poll(atOnce) {
    if (document.hidden) return;
    const query = new URLSearchParams(queue?.dataset.query);
    if (document.querySelector(".queue-overview")) query.set("overview", "");
    const turn = ++asked;
    const url = queue ? `${queue.dataset.updates}?${query}` : counter.dataset.countsFrom;
    const news = await fetch(url, { redirect: "error" }).then((reply) => reply.json()).catch(() => null);
    if (!news || turn !== asked) return;
    for (const count of all("[data-count]")) count.textContent = news.counts[count.dataset.count];
    if (!queue) return;
    const overview = document.querySelector(".queue-overview");
    if (news.overview && overview && !overview.querySelector("a:hover, :focus")) overview.innerHTML = news.overview;

    const fresh = Object.assign(document.createElement("div"), { innerHTML: news.rows });
    pending = signature(fresh) === signature(rows) ? null : fresh;
    // A finger gives no warning of where it will land, so on a touch screen rows move only when asked.
    const inReach = queue.matches(":hover") || (matchMedia("(pointer: coarse)").matches && queue.offsetParent);
    if (!inReach || !signature(rows) || (atOnce && !queue.matches(":hover"))) return showRows();
    const current = new Set(all(".queue-row", fresh).map((row) => row.dataset.row));
    for (const row of all(".queue-row")) row.classList.toggle("gone", !current.has(row.dataset.row));
    queue.querySelector(".queue-changed").hidden = [...current].every(rowOf);
  }

  function showRows() {
    queue.querySelector(".queue-changed").hidden = true;
    if (!pending) return;
    const kept = ticked().map((box) => box.value);
    const focused = rows.contains(document.activeElement) && document.activeElement;
    const focusedRow = focused && focused.closest(".queue-row")?.dataset.row;
    rows.replaceChildren(...pending.children);
    pending = null;
    htmx.process(rows);
    for (const box of all("input", rows)) box.checked = kept.includes(box.value);
    if (focusedRow) rowOf(focusedRow)?.querySelector(focused.localName).focus({ preventScroll: true });
    mark();
  }

  function mark() {
    const id = openCard()?.dataset.action;
    for (const row of all(".queue-row")) row.querySelector("a").ariaCurrent = row.dataset.row === id ? "true" : null;
    for (const count of all("[data-selected]")) count.textContent = ticked().length;
  }

  function step(by) {
    const here = heading ?? openCard()?.dataset.action;
    const live = all(".queue-row").filter((row) => !row.matches(".gone") || row.dataset.row === here);
    const index = live.findIndex((row) => row.dataset.row === here);
    const row = live[index < 0 ? 0 : index + by];
    if (!row) return;
    heading = row.dataset.row;
    row.querySelector("a").click();
  }

  function press(key) {
    // While another card is on its way, the one on screen is not the one that the reader means.
    const control = !heading && all(`#card [data-key="${key}"]`).find((one) => one.checkVisibility());
    if (!control) return;
    if (control.matches("textarea, select, input:not([type=submit])")) control.focus();
    else control.click();
  }

  if (counter) {
    setInterval(poll, queue ? 4000 : 20000);
    document.addEventListener("visibilitychange", () => poll());
    document.addEventListener("decided", () => poll(true));
  }

  if (queue) {
    const help = document.getElementById("queue-help");
    const keysOn = help.querySelector("[data-keys-on]");
    const keys = {
      j: () => step(1),
      k: () => step(-1),
      a: () => press("a"),
      e: () => press("e"),
      r: () => press("r"),
      x: () => rowOf(openCard()?.dataset.action)?.querySelector("input")?.click(),
      "/": () => queue.querySelector("[type=search]").focus(),
      "?": () => help.showModal(),
    };
    keysOn.checked = localStorage.keys !== "off";
    keysOn.addEventListener("change", () => (localStorage.keys = keysOn.checked ? "on" : "off"));

    document.addEventListener("keydown", (event) => {
      const typing = event.target.matches?.("textarea, select, input:not([type=checkbox])");
      const held = event.repeat || event.ctrlKey || event.metaKey || event.altKey || event.isComposing;
      if (typing || held || !keysOn.checked || !keys[event.key] || document.querySelector("dialog[open]")) return;
      event.preventDefault();
      keys[event.key]();
    });

    let shown = openCard()?.dataset.action;
    document.addEventListener("htmx:afterSettle", () => {
      const card = openCard();
      if (!card || card.dataset.action === shown) return;
      shown = card.dataset.action;
      if (!card.contains(document.activeElement)) card.focus({ preventScroll: true });
      if (location.pathname.includes(shown)) history.replaceState(history.state, "", location.pathname + queue.dataset.query);
      mark();
      if (!queue.matches(":hover")) rowOf(shown)?.scrollIntoView({ block: "nearest" });
    });
    on("htmx:beforeRequest", ".queue-row", (row, { detail }) => {
      heading = row.dataset.row;
      detail.xhr.addEventListener("loadend", () => heading === row.dataset.row && (heading = null));
    });
    on("click", "[data-show-keys]", keys["?"]);
    on("click", ".queue-changed", showRows);
    on("change", "#queue", mark);
    queue.addEventListener("mouseleave", showRows);
    mark();
    rowOf(shown)?.scrollIntoView({ block: "nearest" });
  }
}
