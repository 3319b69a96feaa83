// The lexicon browser. Text is added only as text nodes, so it is never read as HTML.
const PAGE_SIZE = 50;
const [UNKNOWN, WRONG, RIGHT] = [0, 1, 2];
const MARKS = { [UNKNOWN]: "open", [WRONG]: "no", [RIGHT]: "yes" };
const SHOWN = {
  all: () => true,
  right: (marks) => marks.at(-1) === RIGHT,
  wrong: (marks) => marks.at(-1) === WRONG,
  unknown: (marks) => marks.at(-1) === UNKNOWN,
  differing: (marks) => new Set(marks.map((mark) => mark === RIGHT)).size > 1,
};

const { frequencies, cells } = await unpack(byId("lexicon-data").textContent);
const control = (name) => byId(`lexicon-${name}`);
const folded = (text) => text.normalize("NFC").toLowerCase();
let limit = PAGE_SIZE;

function offerSeeds() {
  const chosen = control("seed").value;
  const seeds = new Set(cells[control("cell").value].columns.map((column) => String(column.seed)));
  control("seed").replaceChildren(...[...seeds].map((seed) => new Option(seed, seed, false, seed === chosen)));
}

function draw() {
  const { languages, entries, columns: everyColumn } = cells[control("cell").value];
  const columns = everyColumn.filter((column) => String(column.seed) === control("seed").value);
  const query = folded(control("search").value.trim());
  const texts = (n) => [entries[n][0], ...entries[n][1], ...columns.map((column) => column.words[n])];
  const found = [...entries.keys()]
    .filter((n) => ["", String(entries[n][3])].includes(control("frequency").value))
    .filter((n) => SHOWN[control("shown").value](columns.map((column) => column.marks[n])))
    .filter((n) => !query || texts(n).some((text) => folded(text).includes(query)))
    .sort((m, n) => (control("order").value === "rare" ? 1 : -1) * (entries[m][2] - entries[n][2]));

  const word = (text, side) => element("bdi", { lang: languages[side] }, text);
  function row(n) {
    const [source, accepted, count] = entries[n];
    const answer = ({ words, marks }) =>
      element("td", { className: MARKS[marks[n]] }, element("span", { className: "figure" }, marks[n] === UNKNOWN ? "no answer" : word(words[n], 1)));
    return element(
      "tr",
      {},
      element("th", { scope: "row" }, word(source, 0)),
      element("td", {}, count.toLocaleString("en")),
      element("td", { className: "muted" }, word(accepted.join(", "), 1)),
      ...columns.map(answer),
    );
  }
  const headings = ["Word", "Frequency", "Accepted", ...columns.map((column) => column.name)];
  const table = element(
    "table",
    { className: "words" },
    element("thead", {}, element("tr", {}, ...headings.map((name) => element("th", { scope: "col" }, name)))),
    element("tbody", {}, ...found.slice(0, limit).map(row)),
  );
  control("words").replaceChildren(table);
  control("count").textContent = `${found.length} of ${entries.length} words`;
  control("more").hidden = found.length <= limit;
}

control("cell").append(...cells.map((cell, number) => new Option(cell.name, number)));
control("frequency").append(...frequencies.map((name, number) => new Option(name, number)));
for (const kind of ["input", "change", "submit"]) {
  control("controls").addEventListener(kind, (event) => {
    event.preventDefault();
    if (event.target === control("cell")) offerSeeds();
    limit = PAGE_SIZE;
    draw();
  });
}
control("more").addEventListener("click", () => {
  limit += 4 * PAGE_SIZE;
  draw();
});
offerSeeds();
draw();
