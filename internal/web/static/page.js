// @ts-check
"use strict";

const pollInterval = 1000;
const patience = 30000;
const outOfDate = "Out of date";

// This runs before the first paint, so that the other theme never flashes.
document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "";

/** @returns {void} */
function switchTheme() {
  const root = document.documentElement;
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
  localStorage.setItem("theme", root.dataset.theme);
}

/**
 * @param {Node} node
 * @returns {string} what a node must share with the one that it becomes
 */
function identity(node) {
  // A link never becomes one that leads elsewhere, as it may have the focus.
  return node.nodeName + (node instanceof Element ? `#${node.id} ${node.getAttribute("href")}` : "");
}

/**
 * Shows what an "and N more" stands for.
 * @param {MouseEvent} event
 * @returns {void}
 */
function unfold(event) {
  const button = event.target instanceof Element && event.target.closest(".rest > button");
  if (!button) return;
  event.preventDefault();
  button.parentElement?.setAttribute("open", "");
  /** @type {HTMLElement} */ (button.nextElementSibling).focus({ preventScroll: true });
}

/**
 * @param {HTMLElement} main
 * @returns {() => void} gives the focus back to what has it now, or to its like
 */
function rememberFocus(main) {
  const focused = document.activeElement;
  if (!(focused instanceof HTMLElement) || !main.contains(focused)) return () => {};
  const wanted = identity(focused);
  const within = focused.parentElement?.closest("[id]")?.id ?? main.id;
  return () => {
    const like = [document.getElementById(within), main]
      .flatMap((area) => [...(area?.querySelectorAll("a, [id]") ?? [])])
      .find((element) => identity(element) === wanted);
    /** @type {HTMLElement | undefined} */ (focused.isConnected ? focused : like)?.focus({ preventScroll: true });
  };
}

/**
 * Makes old like updated, and keeps the nodes that it can: with them stay the
 * focus, the selection, what was typed, and what was unfolded.
 * @param {Node} old
 * @param {Node} updated
 * @returns {void}
 */
function patch(old, updated) {
  if (old.isEqualNode(updated)) return;
  if (!(old instanceof Element && updated instanceof Element)) {
    old.nodeValue = updated.nodeValue;
    return;
  }
  for (const name of new Set([...old.getAttributeNames(), ...updated.getAttributeNames()])) {
    const value = updated.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  const spare = Map.groupBy(old.childNodes, identity);
  const children = [...updated.childNodes].map((child) => {
    const kept = spare.get(identity(child))?.shift();
    if (kept) patch(kept, child);
    return kept ?? child;
  });
  for (const node of [...spare.values()].flat()) node.remove();
  children.forEach((child, i) => {
    if (old.childNodes[i] !== child) old.insertBefore(child, old.childNodes[i] ?? null);
  });
}

/**
 * @param {string} address
 * @returns {Promise<Response>}
 */
function load(address) {
  return fetch(address, { signal: AbortSignal.timeout(patience) });
}

/**
 * Brings the page up to date.
 * @param {HTMLElement} main
 * @returns {Promise<string>} the state of the connection, in words
 */
async function catchUp(main) {
  const pulse = await load("pulse");
  if (pulse.status === 401) return "Signed out: open the new link";
  if (!pulse.ok) return "Reconnecting…";
  if ((await pulse.text()) !== main.dataset.pulse) {
    const page = new DOMParser().parseFromString(await (await load(location.href)).text(), "text/html");
    const updated = page.querySelector("main");
    if (!updated) return "Reconnecting…";
    const restoreFocus = rememberFocus(main);
    patch(main, updated);
    document.title = page.title;
    restoreFocus();
  }
  return document.getElementById("fault") ? outOfDate : "Live";
}

document.addEventListener("DOMContentLoaded", async () => {
  const main = /** @type {HTMLElement} */ (document.querySelector("main"));
  const connection = /** @type {HTMLElement} */ (document.getElementById("connection"));
  document.getElementById("theme")?.addEventListener("click", switchTheme);
  main.addEventListener("click", unfold);
  for (;;) {
    if (!document.hidden) {
      const state = await catchUp(main).catch(() => "Reconnecting…");
      if (connection.textContent !== state) connection.textContent = state;
      connection.className = state === "Live" ? "live" : state === outOfDate ? "behind" : "lost";
    }
    await new Promise((resolve) => setTimeout(resolve, pollInterval));
  }
});
