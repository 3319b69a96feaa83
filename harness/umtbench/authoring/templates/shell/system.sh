#!/bin/sh
# Unsupervised word-by-word translation, after Koehn and Knight (2002), in POSIX sh and awk.
#
# The word table starts with the strings that both languages share. Each round then pairs the words that are
# spelt alike and whose neighbours are translations of each other. The next round starts from those pairs.
set -eu

# As bytes, text in any script passes through unharmed, and a line ends at \n only.
export LC_ALL=C
# A word is whatever lies between spaces and ASCII punctuation.
export WORD='[^[:space:][:punct:]]+'

# param FILE NAME: a number from the JSON file of parameters.
param() {
  sed "s/.*\"$2\": *\([^,}]*\).*/\1/" "$1"
}

# train SRC TRG MODEL PARAMS SEED. The two texts are not aligned. All that is learnt goes into MODEL.
train() {
  awk -v size="$(param "$4" vocabulary)" -v rounds="$(param "$4" rounds)" -v seed="$5" '
    BEGIN {
      WINDOW = 2
      KEEP = 0.9        # The share of the table that a round uses. Dropping some lets a wrong pair be undone.
      SPELLING = 0.5    # The weight of spelling, where context has weight 1.
      FREQUENCY = 0.05  # The weight of the gap between the log frequencies of two words.
      srand(seed)       # The same seed must give the same output.
    }

    # Side 1 is the source, and side 2 the target.
    {
      n = 0
      for (rest = tolower($0); match(rest, ENVIRON["WORD"]); rest = substr(rest, RSTART + RLENGTH)) {
        word = line[++n] = substr(rest, RSTART, RLENGTH)
        if (!count[side, word]++) types[side, ++distinct[side]] = word
        total[side]++
        for (i = n - 1; i > 0 && i >= n - WINDOW; i--) { count_neighbour(word, line[i]); count_neighbour(line[i], word) }
      }
    }

    function count_neighbour(word, other) {
      if (!near[side, word, other]++) neighbours[side, word] = neighbours[side, word] " " other
    }

    # Lists the most frequent words of a side.
    function rank(side,    i, word, c, top, seen, words, n) {
      for (i = 1; i <= distinct[side]; i++) {
        c = count[side, word = types[side, i]]
        seen[c] = seen[c] " " word
        if (c > top) top = c
      }
      for (c = top; c > 0; c--) {
        n = split(seen[c], words)
        for (i = 1; i <= n && listed[side] < size; i++) {
          frequent[side, ++listed[side]] = words[i]
          frequency[side, listed[side]] = log(c / total[side])
        }
      }
    }

    # Fills feature[] and value[] with the neighbours of a word, under their target names, and its trigrams.
    function describe(side, word,    others, m, i, pmi, norm, n) {
      m = split(neighbours[side, word], others)
      for (i = 1; i <= m; i++) {
        if (!((side, others[i]) in anchor)) continue
        pmi = near[side, word, others[i]] * total[side] / count[side, word] / count[side, others[i]]
        if ((pmi = log(pmi / (2 * WINDOW))) <= 0) continue
        feature[++n] = "near " anchor[side, others[i]]
        norm += (value[n] = pmi) ^ 2
      }
      for (i = 1; i <= n; i++) value[i] /= sqrt(norm)
      for (i = 1; i <= length(word); i++) {
        feature[++n] = substr(" " word " ", i, 3)
        value[n] = sqrt(SPELLING / length(word))
      }
      return n
    }

    # Replaces the table by the pairs of words that are each the best match of the other.
    function pair_up(    having, score, best, winner, list, s, t, i, j, top) {
      for (t = 1; t <= listed[2]; t++)
        for (i = describe(2, frequent[2, t]); i > 0; i--)
          having[feature[i]] = having[feature[i]] " " t " " value[i]
      for (s = 1; s <= listed[1]; s++) {
        for (t = 1; t <= listed[2]; t++) score[t] = -FREQUENCY * sqrt((frequency[1, s] - frequency[2, t]) ^ 2)
        for (i = describe(1, frequent[1, s]); i > 0; i--)
          for (j = split(having[feature[i]], list); j > 0; j -= 2) score[list[j - 1]] += value[i] * list[j]
        for (t = top = 1; t <= listed[2]; t++) if (score[t] > score[top]) top = t
        if (score[top] > best[top] + 0) { best[top] = score[top]; winner[top] = s }
      }
      split("", table)
      for (t in winner) table[frequent[1, winner[t]]] = frequent[2, t]
    }

    END {
      rank(1); rank(2)
      for (round = 1; round <= rounds; round++) {
        split("", anchor)
        for (i = 1; i <= distinct[1]; i++) {
          word = types[1, i]
          other = (word in table) ? table[word] : word
          if ((2, other) in count && rand() < KEEP) anchor[1, word] = anchor[2, other] = other
        }
        pair_up()
      }
      for (word in table) print word, table[word]
    }
  ' side=1 "$1" side=2 "$2" >"$3/table"
}

# translate MODEL INPUT OUTPUT: a line of plain, cased text for each line of INPUT, blank ones too, in order.
translate() {
  awk '
    reading == "table" { table[$1] = $2; next }
    {
      done = ""
      for (rest = $0; match(rest, ENVIRON["WORD"]); rest = substr(rest, RSTART + RLENGTH))
        done = done substr(rest, 1, RSTART - 1) replace(substr(rest, RSTART, RLENGTH))
      print done rest
    }
    function replace(word,    other) {
      if (!(tolower(word) in table) || (other = table[tolower(word)]) == tolower(word)) return word
      return word ~ /^[A-Z]/ ? toupper(substr(other, 1, 1)) substr(other, 2) : other
    }
  ' reading=table "$1/table" reading=input "$2" >"$3"
}

# lexicon MODEL INPUT OUTPUT: for the word on each line, its best translation, or a blank line if unknown.
lexicon() {
  awk '
    reading == "table" { table[$1] = $2; next }
    { print table[tolower($0)] }
  ' reading=table "$1/table" reading=input "$2" >"$3"
}

"$@"
