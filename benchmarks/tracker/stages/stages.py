"""The library of explain_rates.py's project: three calls, each of five stages that take about as long as each other.

A planted commit edits the number in one stage of each call.
"""

import native_stages
import numpy as np

WORDS = [f"word{number % 97}" for number in range(4000)]
PIXELS = np.random.default_rng(0).random((2000, 256), np.float32)


def count_words():
    counts = {}
    for word in WORDS[:1000]:
        counts[word] = counts.get(word, 0) + 1
    return counts


def shout():
    return [word.upper() + "!" for word in WORDS[:1000]]


def checksum():
    total = 0
    for number in range(1000):
        total = (total * 31 + number) % 65521
    return total


def label():
    return [f"{number:04d}" for number in range(300)]


def pair_up():
    return {(word, len(word)) for word in WORDS[:600]}


def python():
    return count_words(), shout(), checksum(), label(), pair_up()


def normalize():
    return (PIXELS[:600] - 0.45) / 0.22


def order():
    return np.sort(PIXELS[:200])


def brighten():
    return np.exp(PIXELS[:400])


def accumulate():
    return PIXELS[:150].cumsum(1)


def transpose():
    return PIXELS[:300].T.copy()


def numpy():
    return normalize(), order(), brighten(), accumulate(), transpose()


def c():
    return native_stages.run()
