"""Seeded text with natural word frequencies, for stores of any size."""

import random
import re
from collections import Counter
from itertools import accumulate, product

from client import SHARED, Json
from recall import STOP_WORDS, read_stores

VOCABULARY = 100_000
WORDS_IN_A_MEMORY = 40
KINDS = ("note", "note", "fact", "decision")


class Corpus:
    """Words drawn by Zipf's law: real ones in their real order, then a tail of invented ones."""

    def __init__(self, seed: int = 1) -> None:
        self.random = random.Random(seed)
        counts = Counter(
            word
            for name in ("locomo", "cosqa")
            for store in read_stores(SHARED / "data" / f"{name}.jsonl.gz")
            for doc in store["docs"]
            for word in re.findall(r"[a-z]{2,}", doc["text"].lower())
        )
        syllables = ["".join(pair) for pair in product("bdfgklmnprstvz", "aeiou")]
        invented = ["".join(parts) for parts in product(syllables, repeat=3)]
        tail = self.random.sample(invented, VOCABULARY - len(counts))
        self._words = [word for word, _ in counts.most_common()] + tail
        self._weights = list(accumulate(1 / rank for rank in range(1, VOCABULARY + 1)))
        self._stop_words = set(STOP_WORDS.split())

    def words(self, count: int) -> list[str]:
        return self.random.choices(self._words, cum_weights=self._weights, k=count)

    def memory(self) -> Json:
        return {
            "title": " ".join(self.words(5)),
            "content": " ".join(self.words(WORDS_IN_A_MEMORY)),
            "scope": f"area{self.random.randrange(20)}",
            "tags": [f"topic{self.random.randrange(10)}"],
            "kind": self.random.choice(KINDS),
        }

    def keyword(self, memory: Json) -> str:
        """One of its words that is not a stop word, so common words are asked most."""
        words: list[str] = memory["content"].split()
        return self.random.choice([word for word in words if word not in self._stop_words])

    def question(self, memory: Json) -> str:
        """Twelve words, half of them from the memory."""
        words = self.random.sample(memory["content"].split(), 6) + self.words(6)
        self.random.shuffle(words)
        return " ".join(words) + "?"
