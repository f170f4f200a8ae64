"""The paper's feature sets in plain Python, spelled as picrf spells them."""

import unicodedata
from itertools import groupby


def shape(word):
    def picture(c):
        if "가" <= c <= "힣":
            return "가"
        return "A" if c.isupper() else "a" if c.isalpha() else "0" if c.isdigit() else c

    return "".join(key for key, _ in groupby(word, picture))


def near(words, place, reach):
    words = [unicodedata.normalize("NFKC", word) for word in words]
    offsets = range(-reach, reach + 1)
    return {n: words[place + n] for n in offsets if 0 <= place + n < len(words)}


def set1(words, place):
    window = near(words, place, 2)
    return {
        "token.bias[0]",
        *(f"token.lower[{n}]={window.get(n, '<edge>').lower()}" for n in range(-2, 3)),
    }


def set2(words, place):
    found = set1(words, place)
    found |= {f"token.shape[{n}]={shape(word)}" for n, word in near(words, place, 2).items()}
    for n, word in near(words, place, 1).items():
        for size in (2, 3):
            found.add(f"token.prefix{size}[{n}]={word.lower()[:size]}")
            found.add(f"token.suffix{size}[{n}]={word.lower()[-size:]}")
    return found
