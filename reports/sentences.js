// The sentences of a cell's page. Text is added only as text nodes, so it is never read as HTML.
const PAGE_SIZE = 25;
// A token is a word with its combining marks and joiners, or one character of a script that is written without spaces.
const TOKEN = /([\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]\p{M}*|[\p{L}\p{M}\p{N}\u200c\u200d]+|\S)/u;

const controls = ["search", "a", "b", "beside", "order"].map(byId);

// `rows` has a row for each sentence. The source, a reference or an output is a column of it.
const { languages, lowercaseAs, source, references, outputs, rows } = await unpack(byId("data").textContent);
const chrfs = rows.map(() => []);
let limit = PAGE_SIZE;

function chrf({ column }, number) {
  const row = rows[number];
  return (chrfs[number][column] ??= sentenceChrf(row[column], references.map((other) => row[other]), lowercaseAs));
}

// The pattern ignores case, and whether an accent is stored with its letter. A match keeps its combining marks.
function searchPattern(query) {
  const literal = (text) => [...text].map((character) => `\\u{${character.codePointAt(0).toString(16)}}`).join("");
  const letters = query.match(/\P{M}\p{M}*|\p{M}+/gu) ?? [];
  const forms = (letter) => [...new Set([letter, letter.normalize("NFC"), letter.normalize("NFD")])].map(literal);
  return query ? new RegExp(`${letters.map((letter) => `(?:${forms(letter).join("|")})`).join("")}\\p{M}*`, "giu") : null;
}

// Returns the nodes for line[start:end], in which the parts that the search found are marked.
function markFound(line, found, start = 0, end = line.length) {
  const nodes = [];
  for (const match of found) {
    const [from, to] = [Math.max(start, match.index), Math.min(end, match.index + match[0].length)];
    if (from >= to) continue;
    nodes.push(line.slice(start, from), element("mark", { className: "found" }, line.slice(from, to)));
    start = to;
  }
  return [...nodes, line.slice(start, end)].filter(Boolean);
}

// As in BLEU, a word matches at most as often as one reference has it.
function markMatches(line, found, number) {
  const remaining = new Map();
  for (const column of references) {
    const counts = new Map();
    for (const word of rows[number][column].split(TOKEN)) counts.set(word, (counts.get(word) ?? 0) + 1);
    for (const [word, count] of counts) remaining.set(word, Math.max(count, remaining.get(word) ?? 0));
  }
  let end = 0;
  return line.split(TOKEN).flatMap((word, index) => {
    const nodes = markFound(line, found, end, (end += word.length));
    if (index % 2 === 0 || !remaining.get(word)) return nodes;
    remaining.set(word, remaining.get(word) - 1);
    return element("mark", { className: "match" }, ...nodes);
  });
}

function sentence(number, shown, pattern) {
  function line(kind, name, column, score = "") {
    const text = rows[number][column];
    const found = pattern ? [...text.matchAll(pattern)] : [];
    const content = kind === "output" ? markMatches(text, found, number) : markFound(text, found);
    return element(
      "div",
      { className: `line ${kind}` },
      element("span", { className: "who" }, name),
      element("span", { className: "text", lang: languages[column === source ? 0 : 1], dir: "auto" }, ...content),
      element("span", { className: "score" }, score),
    );
  }
  return element(
    "li",
    { value: number + 1 },
    line("source", `Source ${number + 1}`, source),
    ...references.map((column) => line("reference", "Reference", column)),
    ...shown.map((output) => line("output", output.name, output.column, chrf(output, number).toFixed(1))),
  );
}

function draw() {
  const [a, b] = [outputs[byId("a").value], outputs[byId("b").value] ?? outputs[0]];
  const isBeside = {
    systems: (output) => output.isMain,
    stages: (output) => output.system === a.system && output.seed === a.seed,
    seeds: (output) => output.system === a.system && output.isFinal,
    nothing: () => false,
  }[byId("beside").value];
  // The stages and seeds of A keep their order, with A among them.
  const others = outputs.filter(isBeside);
  const shown = [...new Set(byId("beside").value === "systems" || !others.includes(a) ? [a, b, ...others] : [...others, b])];
  const columns = [source, ...references, ...shown.map((output) => output.column)];
  const pattern = searchPattern(byId("search").value.trim());
  const sortKey = {
    test: (n) => n,
    "a-ahead": (n) => chrf(b, n) - chrf(a, n),
    "b-ahead": (n) => chrf(a, n) - chrf(b, n),
    best: (n) => -chrf(a, n),
    worst: (n) => chrf(a, n),
  }[byId("order").value];
  const matches = [...rows.keys()]
    .filter((n) => !pattern || columns.some((column) => rows[n][column].search(pattern) >= 0))
    .sort((m, n) => sortKey(m) - sortKey(n));
  byId("sentences").replaceChildren(...matches.slice(0, limit).map((number) => sentence(number, shown, pattern)));
  byId("count").textContent = `${matches.length} of ${rows.length} sentences`;
  byId("more").hidden = matches.length <= limit;
}

const mainOutputs = outputs.filter((output) => output.isMain);
for (const [id, selected] of [["a", mainOutputs[0]], ["b", mainOutputs[1]]]) {
  for (const system of new Set(outputs.map((output) => output.system))) {
    const options = [...outputs.entries()]
      .filter(([, output]) => output.system === system)
      .map(([n, output]) => new Option(`${output.name} (BLEU ${output.bleu})`, n, false, output === selected));
    byId(id).append(element("optgroup", { label: system }, ...options));
  }
  byId(id).value = outputs.indexOf(selected ?? outputs[0]);
}

// The browser would restore the controls after Back without an event, so the page keeps and restores them itself.
for (const control of controls) {
  const initial = control.value;
  control.value = history.state?.[control.id] ?? initial;
  if (control.selectedIndex === -1) control.value = initial; // The report was written again, with fewer outputs.
}
for (const kind of ["input", "change", "submit"]) {
  byId("controls").addEventListener(kind, (event) => {
    event.preventDefault();
    limit = PAGE_SIZE;
    draw();
    history.replaceState(Object.fromEntries(controls.map(({ id, value }) => [id, value])), "");
  });
}
byId("more").addEventListener("click", () => {
  limit += 4 * PAGE_SIZE;
  draw();
});
draw();
