"""Each token's score for each label, from its attributes."""

from picrf._jit import F32, I32, F32s, kernel


@kernel
def add_scores(
    entries: I32, counts: I32, bounds: I32, labels: I32, weights: F32, scores: F32s
) -> None:
    """`entries` alternates an attribute's number, negative if unknown, with the bits of its value.
    Token t has `counts[t]` of them. Attribute a has the weights from `bounds[a]` on."""
    values, first = entries.view(weights.dtype), 0
    for token in range(len(counts)):
        row, stop = scores[token], first + 2 * counts[token]
        for entry in range(first, stop, 2):
            attribute, value = entries[entry], values[entry + 1]
            if attribute >= 0 and value != 0:
                for weight in range(bounds[attribute], bounds[attribute + 1]):
                    row[labels[weight]] += value * weights[weight]
        first = stop
