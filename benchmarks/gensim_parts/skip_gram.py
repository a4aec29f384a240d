"""Prints the seconds that gensim takes for one pass over every place in every window.

python skip_gram.py HISTORIES.npy FACTORS NEGATIVES THREADS RADIUS
"""

import sys
import time

import numpy as np
from gensim.models import Word2Vec


def main(histories: str, factors: int, negatives: int, threads: int, radius: int) -> None:
    sentences = np.load(histories).astype(str).tolist()
    model = Word2Vec(
        vector_size=factors, negative=negatives, workers=threads, window=radius,
        sg=1, sample=0, min_count=1, shrink_windows=False,
    )  # fmt: skip
    model.build_vocab(sentences)
    began = time.perf_counter()
    model.train(sentences, total_examples=len(sentences), epochs=1)
    print(time.perf_counter() - began)


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
