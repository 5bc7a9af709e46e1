"""Make src/app/context/common_words.txt from two of OpenAI's tiktoken vocabularies (MIT).

A vocabulary lists its tokens by how common they are in prose and code. Both files are in the
`assets` folder of the tiktoken-rs crate.
"""

import argparse
import base64
import math
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

# From this rank on, a word is as rare as any.
RARE_FROM = 10_000
COMMONEST = 100
# Vocabularies hold few whole words of other languages, so their later tokens are mostly pieces.
MAX_IN_OTHER_LANGUAGES = 2_500
UNSPACED = {"CJK", "HANGUL", "HIRAGANA", "KATAKANA", "THAI"}


def script(word: str) -> str:
    return unicodedata.name(word[0], "?").split()[0]


def words(vocabulary: Path) -> Iterator[str]:
    """Whole lower-case words, and pairs of letters in unspaced scripts, commonest first."""
    for line in vocabulary.read_text().splitlines():
        token = base64.b64decode(line.split()[0]).decode(errors="replace")
        word = token.removeprefix(" ")
        if len(word) < 2 or not word.isalpha() or word != word.lower():
            continue
        if script(word) in UNSPACED:
            if len(word) == 2:
                yield word
        elif word != token:
            letters = unicodedata.normalize("NFKD", word.casefold())
            yield "".join(c for c in letters if not unicodedata.combining(c))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("assets", type=Path, help="the folder of the .tiktoken files")
    assets = parser.parse_args().assets
    english = set(words(assets / "r50k_base.tiktoken"))
    groups = defaultdict(list)
    for word in dict.fromkeys(words(assets / "o200k_base.tiktoken")):
        groups["English" if word in english and word.isascii() else script(word)].append(word)
    tenths = {
        word: max(1, round(10 * math.log(rank / COMMONEST, RARE_FROM / COMMONEST)))
        for name, group in groups.items()
        for rank, word in enumerate(group, 1)
        if name == "English" or rank <= MAX_IN_OTHER_LANGUAGES
    }
    for word in sorted(tenths, key=str.encode):
        if tenths[word] < 10:
            print(word, tenths[word])


if __name__ == "__main__":
    main()
