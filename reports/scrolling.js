// A table or chart that is wider than its frame says so, and such a table keeps the names of its rows in view.
const CELL_ID = /([\w-]+\/[\w-]+\/[\w.+-]+)/;
const LONGEST_PART = 18;
const frames = [...document.querySelectorAll(".scroll")];

function span(className, ...children) {
  const node = Object.assign(document.createElement("span"), { className });
  node.append(...children);
  return node;
}

// A line may end between the parts of a cell's id, and not within one.
function breakBetweenParts(id) {
  return id
    .split(/(?<=[/+])/)
    .flatMap((part) => [part.length > LONGEST_PART ? part : span("part", part), document.createElement("wbr")]);
}

for (const body of document.querySelectorAll("table:not(.heat) thead, tbody, .remarks")) {
  const walker = document.createTreeWalker(body, NodeFilter.SHOW_TEXT);
  const nodes = [];
  while (walker.nextNode()) if (CELL_ID.test(walker.currentNode.data)) nodes.push(walker.currentNode);
  for (const node of nodes) {
    node.replaceWith(...node.data.split(CELL_ID).flatMap((text, index) => (index % 2 ? breakBetweenParts(text) : text)));
  }
}

// Only a table's first column stays in view. So in a table that scrolls, it also shows the row's other names.
function stackNames(frame) {
  if (frame.querySelector(".other-name")) return;
  for (const row of frame.querySelectorAll("tr")) {
    const [first, ...others] = row.querySelectorAll(".label");
    for (const other of others) {
      const nodes = [...other.childNodes].filter((node) => node.className !== "sort");
      first.append(span("other-name", ...nodes.map((node) => node.cloneNode(true))));
    }
  }
}

function fit() {
  const overflows = (frame) => frame.scrollWidth > frame.clientWidth + 1;
  for (const frame of frames) frame.classList.remove("stacked");
  for (const frame of frames.filter(overflows)) {
    stackNames(frame);
    frame.classList.add("stacked");
  }
  const scrolling = new Set(frames.filter(overflows));
  for (const frame of frames) {
    const hint = frame.previousElementSibling;
    if (hint?.matches(".scroll-hint")) hint.hidden = !scrolling.has(frame);
  }
}

addEventListener("resize", fit);
addEventListener("toggle", fit, { capture: true });
fit();
