// The page is complete without scripts. This one adds the copy buttons, inline exchanges and the theme switch.
const root = document.documentElement;

function fillExchange(reference) {
  const link = reference.querySelector(":scope > a");
  if (!link) return;
  link.replaceWith(document.getElementById(reference.dataset.copyOf).querySelector(".wire").cloneNode(true));
  const { header, eventIndex, pointer } = JSON.parse(reference.dataset.location);
  const message = reference.querySelector(".response pre");
  const [head, body] = message.children;
  const lines = (header || !(pointer || eventIndex) ? head : body).textContent.split("\n");
  if (header)
    markLine(
      head,
      lines,
      lines.findIndex((line) => line.startsWith(`${header.toLowerCase()}:`)),
    );
  else if (eventIndex) markLine(body, lines, lines.length < 100 || eventIndex < 90 ? Number(eventIndex) : -1);
  else if (pointer) markLine(body, lines, findPointerLine(lines, pointer));
  const mark = message.querySelector("mark");
  if (mark) message.scrollTop = mark.getBoundingClientRect().top - message.getBoundingClientRect().top - 100;
}

/** The line of indented JSON at which the field starts; for an absent field, that of its nearest ancestor. */
function findPointerLine(lines, pointer) {
  const getDepth = (line) => line.search(/\S/) / 2;
  let start = 0;
  for (const [depth, key] of pointer.split("/").slice(1).entries()) {
    const members = [];
    for (let index = start + 1; index < lines.length && getDepth(lines[index]) > depth; index++)
      if (getDepth(lines[index]) === depth + 1 && !/^\s*[}\]]/.test(lines[index])) members.push(index);
    const member = lines[start].endsWith("[")
      ? members[Number(key)]
      : members.find((index) => lines[index].trimStart().startsWith(`${JSON.stringify(key)}:`));
    if (member === undefined) break;
    start = member;
  }
  return start;
}

function markLine(element, lines, index) {
  if (!lines[index]) return;
  const mark = Object.assign(document.createElement("mark"), { textContent: lines[index] });
  element.replaceChildren([...lines.slice(0, index), ""].join("\n"), mark, ["", ...lines.slice(index + 1)].join("\n"));
}

function onToggle({ target }) {
  if (target.dataset.copyOf) fillExchange(target);
  else if (target.matches(".check[open]")) showTimeline(target);
}

function showTimeline(check) {
  check.querySelector(".stream")?.setAttribute("open", "");
}

async function copyCommand(button) {
  const command = button.previousElementSibling;
  getSelection().selectAllChildren(command);
  try {
    await navigator.clipboard.writeText(command.textContent);
    button.textContent = "Copied";
  } catch {
    // A page served over plain HTTP has no clipboard.
    button.textContent = "Selected";
  }
}

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
}

document.addEventListener("toggle", onToggle, { capture: true });
document.addEventListener("click", ({ target }) => {
  if (target.matches("#theme")) switchTheme();
  else if (target.matches(".command button")) copyCommand(target);
});

document.querySelectorAll(".check[open]").forEach(showTimeline);
