// The sentences of a cell's page. Text is added only as text nodes, so it is never read as HTML.
const PAGE_SIZE = 25;
// A token is a word with its combining marks and joiners, or one character of a script that is written without spaces.
const TOKEN = /([\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]\p{M}*|[\p{L}\p{M}\p{N}\u200c\u200d]+|\S)/u;

const byId = (id) => document.getElementById(id);
const { languages, source, references, outputs } = JSON.parse(byId("data").textContent);
const normalise = (text) => text.normalize("NFC").toLowerCase();
let limit = PAGE_SIZE;

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// As in BLEU, a word matches at most as often as one reference has it.
function markMatches(line, number) {
  const remaining = new Map();
  for (const reference of references) {
    const counts = new Map();
    for (const word of reference[number].split(TOKEN)) counts.set(word, (counts.get(word) ?? 0) + 1);
    for (const [word, count] of counts) remaining.set(word, Math.max(count, remaining.get(word) ?? 0));
  }
  return line.split(TOKEN).map((word, index) => {
    if (index % 2 === 0 || !remaining.get(word)) return word;
    remaining.set(word, remaining.get(word) - 1);
    return element("mark", {}, word);
  });
}

function row(kind, name, language, content, score = "") {
  return element(
    "div",
    { className: `line ${kind}` },
    element("span", { className: "who" }, name),
    element("span", { className: "text", lang: language, dir: "auto" }, ...content),
    element("span", { className: "score" }, score),
  );
}

function sentence(number, shown) {
  return element(
    "li",
    { value: number + 1 },
    row("source", `Source ${number + 1}`, languages[0], [source[number]]),
    ...references.map((lines) => row("reference", "Reference", languages[1], [lines[number]])),
    ...shown.map(({ name, lines, chrf }) =>
      row("output", name, languages[1], markMatches(lines[number], number), chrf[number].toFixed(1)),
    ),
  );
}

function draw() {
  const [a, b] = [outputs[byId("a").value], outputs[byId("b").value]];
  const others = byId("others").checked ? outputs.filter((output) => output.isFirstSeed) : [];
  const shown = [...new Set([a, b, ...others])].filter(Boolean);
  const texts = [source, ...references, ...shown.map((output) => output.lines)];
  const query = normalise(byId("search").value.trim());
  const sortKey = {
    test: (n) => n,
    "a-ahead": (n) => b.chrf[n] - a.chrf[n],
    "b-ahead": (n) => a.chrf[n] - b.chrf[n],
    best: (n) => -a.chrf[n],
    worst: (n) => a.chrf[n],
  }[byId("order").value];
  const matches = [...source.keys()]
    .filter((n) => texts.some((lines) => normalise(lines[n]).includes(query)))
    .sort((m, n) => sortKey(m) - sortKey(n));
  byId("sentences").replaceChildren(...matches.slice(0, limit).map((number) => sentence(number, shown)));
  byId("count").textContent = `${matches.length} of ${source.length} sentences`;
  byId("more").hidden = matches.length <= limit;
}

for (const [id, selected] of [["a", 0], ["b", 1]]) {
  byId(id).append(...outputs.map(({ name }, n) => new Option(name, n, false, n === selected)));
  byId(id).parentElement.hidden = outputs.length <= selected;
}
byId("order").parentElement.hidden = !outputs.length;
byId("others").parentElement.hidden = outputs.filter((output) => output.isFirstSeed).length < 3;
if (outputs.length < 2) for (const option of document.querySelectorAll("[value$=ahead]")) option.remove();

for (const kind of ["input", "change", "submit"]) {
  byId("controls").addEventListener(kind, (event) => {
    event.preventDefault();
    limit = PAGE_SIZE;
    draw();
  });
}
byId("more").addEventListener("click", () => {
  limit += 4 * PAGE_SIZE;
  draw();
});
draw();
