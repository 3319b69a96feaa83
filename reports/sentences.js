// The sentences of a cell's page. Text enters the page only as text nodes.
const PAGE = 25;
// A word, with its marks and joiners; or one character, in a script that is written without spaces.
const TOKEN = /([\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]\p{M}*|[\p{L}\p{M}\p{N}\u200c\u200d]+|\S)/u;

const part = (id) => document.getElementById(id);
const { languages, source, references, outputs } = JSON.parse(part("data").textContent);
const folded = (text) => text.normalize("NFC").toLowerCase();
let limit = PAGE;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// As in BLEU, a word matches at most as often as one reference has it.
function marked(line, number) {
  const left = new Map();
  for (const reference of references) {
    const counts = new Map();
    for (const word of reference[number].split(TOKEN)) counts.set(word, (counts.get(word) ?? 0) + 1);
    for (const [word, count] of counts) left.set(word, Math.max(count, left.get(word) ?? 0));
  }
  return line.split(TOKEN).map((word, place) => {
    if (place % 2 === 0 || !left.get(word)) return word;
    left.set(word, left.get(word) - 1);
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
      row("output", name, languages[1], marked(lines[number], number), chrf[number].toFixed(1)),
    ),
  );
}

function draw() {
  const [a, b] = [outputs[part("a").value], outputs[part("b").value]];
  const others = part("others").checked ? outputs.filter((output) => output.first) : [];
  const shown = [...new Set([a, b, ...others])].filter(Boolean);
  const texts = [source, ...references, ...shown.map((output) => output.lines)];
  const wanted = folded(part("search").value.trim());
  const place = {
    test: (n) => n,
    "a-ahead": (n) => b.chrf[n] - a.chrf[n],
    "b-ahead": (n) => a.chrf[n] - b.chrf[n],
    best: (n) => -a.chrf[n],
    worst: (n) => a.chrf[n],
  }[part("order").value];
  const found = [...source.keys()]
    .filter((n) => texts.some((lines) => folded(lines[n]).includes(wanted)))
    .sort((m, n) => place(m) - place(n));
  part("sentences").replaceChildren(...found.slice(0, limit).map((number) => sentence(number, shown)));
  part("count").textContent = `${found.length} of ${source.length} sentences`;
  part("more").hidden = found.length <= limit;
}

for (const [id, first] of [["a", 0], ["b", 1]]) {
  part(id).append(...outputs.map(({ name }, n) => new Option(name, n, false, n === first)));
  part(id).parentElement.hidden = outputs.length <= first;
}
part("order").parentElement.hidden = !outputs.length;
part("others").parentElement.hidden = outputs.filter((output) => output.first).length < 3;
if (outputs.length < 2) for (const option of document.querySelectorAll("[value$=ahead]")) option.remove();

for (const kind of ["input", "change", "submit"]) {
  part("controls").addEventListener(kind, (event) => {
    event.preventDefault();
    limit = PAGE;
    draw();
  });
}
part("more").addEventListener("click", () => {
  limit += 4 * PAGE;
  draw();
});
draw();
