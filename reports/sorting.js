// A click on a column's heading sorts the table. Entries without a number stay last in both directions.
const collator = new Intl.Collator("en", { numeric: true });

function compare(a, b, direction) {
  const [x, y] = [a.dataset.value, b.dataset.value];
  if (x !== undefined && y !== undefined) return direction * (x - y);
  if (x !== undefined || y !== undefined) return x === undefined ? 1 : -1;
  return direction * collator.compare(a.textContent, b.textContent);
}

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const column = heading.cellIndex;
  const hasNumbers = [...body.rows].some((row) => "value" in row.cells[column].dataset);
  const previousOrder = heading.getAttribute("aria-sort");
  const isAscending = previousOrder ? previousOrder === "descending" : !hasNumbers;
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", isAscending ? "ascending" : "descending");
  body.append(...[...body.rows].sort((a, b) => compare(a.cells[column], b.cells[column], isAscending ? 1 : -1)));
}

for (const table of document.querySelectorAll("table")) {
  // Sorting needs two rows. A heat map has two more, for the floor and the ceiling.
  if (table.tBodies[0].rows.length < (table.matches(".heat") ? 4 : 2)) continue;
  for (const heading of table.tHead.rows[0].cells) {
    const button = document.createElement("button");
    button.className = "sort";
    button.setAttribute("aria-label", `Sort by ${heading.textContent}`);
    heading.append(button);
    heading.addEventListener("click", (event) => event.target.closest("a") || sortBy(heading));
  }
}
