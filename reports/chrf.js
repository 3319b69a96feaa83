// sacreBLEU's chrF of one sentence. The page computes it, because only a job's last stage stores it.
const CHRF_ORDERS = 6;
// The characters that Python takes for white space.
const WHITE_SPACE = /[\p{White_Space}\x1c-\x1f]/gu;

function countNgrams(characters, order) {
  const counts = new Map();
  for (let end = order; end <= characters.length; end++) {
    const ngram = characters.slice(end - order, end).join("");
    counts.set(ngram, (counts.get(ngram) ?? 0) + 1);
  }
  return counts;
}

// Precision and recall are averaged over the orders that both sides have, and beta is 2.
function chrfAgainst(output, reference) {
  const orders = Math.min(CHRF_ORDERS, output.length, reference.length);
  let [precision, recall] = [0, 0];
  for (let order = 1; order <= orders; order++) {
    const wanted = countNgrams(reference, order);
    let matches = 0;
    for (const [ngram, count] of countNgrams(output, order)) matches += Math.min(count, wanted.get(ngram) ?? 0);
    precision += matches / (output.length - order + 1) / orders;
    recall += matches / (reference.length - order + 1) / orders;
  }
  return recall ? (500 * precision * recall) / (4 * precision + recall) : 0;
}

function sentenceChrf(output, references, lowercaseAs) {
  const characters = (text) => [...(lowercaseAs ? text.toLocaleLowerCase(lowercaseAs) : text).replace(WHITE_SPACE, "")];
  return Math.max(...references.map((reference) => chrfAgainst(characters(output), characters(reference))));
}
