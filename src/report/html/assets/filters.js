// The filters and the open check are kept in the URL's fragment: `#T-04`, or `#T-04?status=fail&query=cancel`.
const filters = document.getElementById("filters");
const checks = [...document.querySelectorAll(".check")];
const { query, shown } = filters.elements;
const checksByRoute = JSON.parse(filters.dataset.routes);
// Read before any exchange is inlined, so that what is expanded cannot change a search.
const searchTexts = new Map(checks.map((check) => [check, getSearchText(check)]));
let openId = "";

function getSearchText(check) {
  const parts = check.querySelectorAll(":scope > summary, .body > p, .finding > p, .finding > dl");
  return [...parts].map((part) => part.textContent.toLowerCase()).join(" ");
}

/** `GET /v1/responses/{id}`, with any parameter name or a real id, selects the checks that sent that request. */
function findChecksByRequest(method, path) {
  const segments = path.replace(/\/?(\?.*)?$/, "").split("/");
  const matches = Object.keys(checksByRoute).filter((route) => {
    const [routeMethod, routePath] = route.toLowerCase().split(" ");
    const parts = routePath.split("/");
    const hasLength = parts.length === segments.length || (parts.at(-1) === "{path}" && parts.length < segments.length);
    return (
      routeMethod === method && hasLength && parts.every((part, index) => part[0] === "{" || part === segments[index])
    );
  });
  const [mostLiteral] = matches.sort((a, b) => a.split("{").length - b.split("{").length);
  return new Set(checksByRoute[mostLiteral]);
}

function applyFilters() {
  const values = Object.fromEntries(new FormData(filters));
  const text = query.value.toLowerCase();
  const [request = "", method, path] = /\b(get|post|put|patch|delete|head) +(\/\S*)/.exec(text) ?? [];
  const senders = request && findChecksByRequest(method, path);
  const terms = text.replace(request, " ").match(/\S+/g) ?? [];
  for (const check of checks) {
    check.hidden = !(
      ["status", "chapter", "class"].every((name) => ["", check.dataset[name]].includes(values[name])) &&
      (!senders || senders.has(check.id)) &&
      terms.every((term) => searchTexts.get(check).includes(term))
    );
  }
  shown.value = `${checks.filter((check) => !check.hidden).length} of ${checks.length} shown`;
}

function saveState({ replace = false } = {}) {
  const parameters = new URLSearchParams([...new FormData(filters)].filter(([, value]) => value));
  const hash = `#${openId}${parameters.size > 0 ? `?${parameters}` : ""}`;
  if (hash !== (location.hash || "#")) history[replace ? "replaceState" : "pushState"](null, "", hash);
}

function restoreState() {
  const [, id, search] = /^#?([^?]*)(.*)/.exec(location.hash);
  const previous = document.getElementById(openId);
  if (previous?.matches(".check") && openId !== id) previous.open = false;
  filters.reset();
  for (const [name, value] of new URLSearchParams(search)) {
    const control = filters.elements.namedItem(name);
    if (control) control.value = value;
    // A value that no option has would leave the list without a selection.
    if (control?.selectedIndex < 0) control.value = "";
  }
  applyFilters();
  openId = id;
  if (id) showTarget(id);
  else if (search) filters.scrollIntoView();
}

function showTarget(id) {
  const target = document.getElementById(id);
  if (target?.matches("details")) {
    target.open = true;
    target.parentElement.closest("details")?.setAttribute("open", "");
    target.querySelector("summary").focus({ preventScroll: true });
  }
  target?.scrollIntoView();
}

function clearFilters(chapter = "") {
  filters.reset();
  filters.elements.chapter.value = chapter;
  applyFilters();
}

function followLink(link) {
  openId = link.hash.slice(1);
  if (link.dataset.chapter) clearFilters(link.dataset.chapter);
  else if (document.getElementById(openId)?.hidden) clearFilters();
  saveState();
  showTarget(openId);
}

function recordCheckToggle(check) {
  // The click has not toggled it yet.
  if (!check.open) openId = check.id;
  else if (openId === check.id) openId = "";
  saveState();
}

filters.addEventListener("input", ({ target }) => {
  applyFilters();
  // One history entry for a search, not one for each key.
  saveState({ replace: target === query && location.hash.includes("query=") });
});
filters.addEventListener("submit", (event) => event.preventDefault());
addEventListener("popstate", restoreState);
document.addEventListener("click", (event) => {
  const { target } = event;
  const summary = target.closest(".check > summary");
  if (target.matches("#clear-filters")) {
    clearFilters();
    saveState();
  } else if (target.matches("a[href^='#']") && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    followLink(target);
  } else if (summary) recordCheckToggle(summary.parentElement);
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === query) return;
  event.preventDefault();
  query.focus();
});

restoreState();
