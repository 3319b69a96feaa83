// A column's heading sorts its table. Entries with no figure stay last, whichever way it is sorted.
const words = new Intl.Collator("en", { numeric: true });

function compare(a, b, direction) {
  const [x, y] = [a.dataset.value, b.dataset.value];
  if (x !== undefined && y !== undefined) return direction * (x - y);
  if (x !== undefined || y !== undefined) return x === undefined ? 1 : -1;
  return direction * words.compare(a.textContent, b.textContent);
}

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const column = heading.cellIndex;
  const figures = [...body.rows].some((row) => "value" in row.cells[column].dataset);
  const before = heading.getAttribute("aria-sort");
  const rising = before ? before === "descending" : !figures;
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", rising ? "ascending" : "descending");
  body.append(...[...body.rows].sort((a, b) => compare(a.cells[column], b.cells[column], rising ? 1 : -1)));
}

for (const table of document.querySelectorAll("table")) {
  // A heat map has rows for the floor and the ceiling too.
  if (table.tBodies[0].rows.length < (table.matches(".heat") ? 4 : 2)) continue;
  for (const heading of table.tHead.rows[0].cells) {
    const button = document.createElement("button");
    button.className = "sort";
    button.setAttribute("aria-label", `Sort by ${heading.textContent}`);
    heading.append(button);
    heading.addEventListener("click", (event) => event.target.closest("a") || sortBy(heading));
  }
}
