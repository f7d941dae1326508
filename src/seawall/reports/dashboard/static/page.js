"use strict";

const root = document.documentElement;
const PAUSE_MS = 700;
const CLOCK_MS = 60_000; // "5 min ago" goes stale without any event

root.dataset.theme = localStorage.getItem("theme") ?? "";

function switchTheme() {
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme || preferred) === "dark" ? "light" : "dark";
  localStorage.setItem("theme", root.dataset.theme);
}

// Live update. The server draws the page; this swaps it in without losing the reader's place.

let newest = null;
let isFetching = false;
let events = null;

const isSelecting = () => !getSelection().isCollapsed;
const isBehind = () => newest !== null && newest !== document.querySelector("main").dataset.version;

function swapIn(html) {
  const main = document.querySelector("main");
  const fresh = new DOMParser().parseFromString(html, "text/html").querySelector("main");
  if (!fresh) return;
  const focused = document.activeElement;
  const wasInside = focused !== main && main.contains(focused);
  const wasAtEnd = scrollY > 0 && innerHeight + scrollY >= root.scrollHeight - 4;
  const folds = [...main.querySelectorAll("details")];
  main.replaceChildren(...fresh.childNodes);
  newest = main.dataset.version = fresh.dataset.version;
  for (const fold of folds) document.getElementById(fold.id)?.toggleAttribute("open", fold.open);
  if (wasInside) twinOf(focused, main).focus({ preventScroll: true });
  if (wasAtEnd && main.querySelector(".timeline")) scrollTo(0, root.scrollHeight);
}

function twinOf(element, main) {
  const byAddress = () => [...main.querySelectorAll("a")].find((a) => a.href === element.href);
  const byFold = () => document.getElementById(element.parentElement?.id)?.firstElementChild;
  return document.getElementById(element.id) ?? byAddress() ?? byFold() ?? main;
}

async function refresh() {
  if (isFetching || document.hidden) return;
  isFetching = true;
  try {
    if (!isSelecting()) {
      const html = await (await fetch(location.href)).text();
      const announced = newest;
      swapIn(html);
      if (Number(announced) > Number(newest)) newest = announced;
    }
  } catch {
    newest = null; // the stream says that we are offline, and will call again
  }
  setTimeout(() => {
    isFetching = false;
    if (isBehind()) refresh();
  }, PAUSE_MS);
}

function showConnection(state) {
  const badge = document.getElementById("connection");
  badge.textContent = state;
  badge.className = state.toLowerCase();
}

// A browser allows few connections to one server, so a tab in the background gives its own up.
function listen() {
  events?.close();
  if (document.hidden) return;
  events = new EventSource(`/events${location.search}`);
  events.onerror = () => showConnection("Offline");
  events.onmessage = ({ data }) => {
    showConnection("Live");
    newest = data;
    if (isBehind()) refresh();
  };
}

// Keyboard

function moveFocus(step) {
  const rows = [...document.querySelectorAll("[data-row]")].filter((row) => row.checkVisibility());
  const position = rows.indexOf(document.activeElement);
  rows[Math.max(0, Math.min(rows.length - 1, position + step))]?.focus();
}

function onKey(event) {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.key === "j") moveFocus(1);
  else if (event.key === "k") moveFocus(-1);
  else if (/^\w$/.test(event.key)) {
    document.querySelector(`[aria-keyshortcuts="${event.key}"]`)?.click();
  }
}

addEventListener("DOMContentLoaded", () => {
  document.getElementById("theme").addEventListener("click", switchTheme);
  document.addEventListener("keydown", onKey);
  document.addEventListener("visibilitychange", listen);
  setInterval(refresh, CLOCK_MS);
  listen();
});
