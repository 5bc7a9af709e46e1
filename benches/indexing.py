"""The CPU time of `larder model index` on real memories, beside ONNX Runtime in int8.

Both embed the same passages in the same run, and Larder's vectors are checked against those of
ONNX Runtime in f32. Needs Linux, and the packages numpy, onnx, onnxruntime and tokenizers<1.
"""

import gzip
import json
import resource
import sqlite3
import struct
import sys
import time
from contextlib import closing
from importlib import import_module
from pathlib import Path
from typing import Any

from client import SHARED, Json, argument_parser, print_table, scratch

# These come without types, and the other benchmarks run without them.
np = import_module("numpy")
onnxruntime = import_module("onnxruntime")
quantization = import_module("onnxruntime.quantization")
tokenizers = import_module("tokenizers")

BATCH = 8
CHECKED = 64
PASSAGE_HEADER = struct.Struct("<If")


def real_memories(kilobytes: int) -> list[Json]:
    with gzip.open(SHARED / "data/memories/learnings.jsonl.gz") as lines:
        docs = json.loads(next(lines))["docs"]
    memories: list[Json] = []
    while docs and sum(len(memory["content"]) for memory in memories) < kilobytes * 1000:
        memories.append({"content": docs.pop()["text"]})
    return memories


def stored_passages(store: Path) -> tuple[list[str], Any, Any]:
    """The passages that Larder cut, its vector for each, and the directions that it took out."""
    with closing(sqlite3.connect(store)) as db:
        (baseline,) = db.execute("SELECT baseline FROM vector_models").fetchone()
        rows = db.execute("SELECT content, passages FROM vectors JOIN memories USING (number)")
        directions = np.frombuffer(baseline, "<f4")[:-2].reshape(2, -1)
        size = PASSAGE_HEADER.size + directions.shape[1]
        texts, vectors = [], []
        for content, packed in rows:
            parts = [packed[start : start + size] for start in range(0, len(packed), size)]
            starts = [PASSAGE_HEADER.unpack_from(part)[0] for part in parts]
            spans = zip(starts, [*starts[1:], None], strict=True)
            texts += [content.encode()[start:end].decode() for start, end in spans]
            vectors += [np.frombuffer(part[PASSAGE_HEADER.size :], "i1") for part in parts]
    return texts, np.array(vectors, "f4"), directions


def embed(onnx: Path, model: Path, texts: list[str]) -> Any:
    """Mean-pooled vectors from ONNX Runtime on one thread, texts of like length together."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(onnx, options)
    tokenizer = tokenizers.Tokenizer.from_file(str(model / "tokenizer.json"))
    tokenizer.no_truncation()
    tokenizer.no_padding()
    tokens = [tokenizer.encode(text).ids for text in texts]
    order = sorted(range(len(texts)), key=lambda index: len(tokens[index]))
    vectors: dict[int, Any] = {}
    for start in range(0, len(order), BATCH):
        batch = order[start : start + BATCH]
        ids = np.zeros((len(batch), len(tokens[batch[-1]])), "i8")
        mask = ids.copy()
        for row, index in enumerate(batch):
            ids[row, : len(tokens[index])] = tokens[index]
            mask[row, : len(tokens[index])] = 1
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": ids * 0}
        states = session.run(None, inputs)[0]
        vectors.update(zip(batch, (states * mask[:, :, None]).sum(1), strict=True))
    return np.array([vectors[index] for index in range(len(texts))])


def cosines(vectors: Any, exact: Any, directions: Any) -> Any:
    a, b = (each - each @ directions.T @ directions for each in (vectors[: len(exact)], exact))
    return (a * b).sum(1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("model", type=Path, help="a model folder, with mean pooling")
    parser.add_argument("onnx", type=Path, help="the same model as an ONNX file in f32")
    parser.add_argument("--prefix", default="", help="the model's prompt for passages")
    parser.add_argument("--kilobytes", type=int, default=200)
    parser.add_argument("--max-ratio", type=float, help="fail at more times ONNX Runtime's time")
    parser.add_argument("--min-cosine", type=float, help="fail when the mean cosine is under this")
    parser.add_argument("--max-private-mb", type=float, help="fail when a server holds more")
    options = parser.parse_args()

    with scratch(options.binary, LARDER_MODEL=str(options.model.resolve())) as home:
        home.seed(real_memories(options.kilobytes))
        started = children_seconds()
        home.run("model", "index")
        ours = children_seconds() - started
        texts, vectors, directions = stored_passages(home.store)
        texts = [options.prefix + text for text in texts]
        with home.serve() as server:
            assert server.call("memory_search", query=texts[0])["mode"] == "hybrid"
            private = server.private_mb()

        int8 = home.root / "int8.onnx"
        quantization.quantize_dynamic(options.onnx, int8, per_channel=True, reduce_range=True)
        started = time.process_time()
        peer_vectors = embed(int8, options.model, texts)
        theirs = time.process_time() - started
    exact = embed(options.onnx, options.model, texts[:CHECKED])

    agreement = [cosines(each, exact, directions).mean() for each in (vectors, peer_vectors)]
    print_table(
        [f"{len(texts):,} passages", "CPU seconds", "cosine with f32"],
        [
            ["Larder", f"{ours:.1f}", f"{agreement[0]:.4f}"],
            ["ONNX Runtime, int8", f"{theirs:.1f}", f"{agreement[1]:.4f}"],
        ],
    )
    print(f"\nRatio: {ours / theirs:.2f}. A server holds {private:.0f} MB of its own.")
    if options.max_ratio and ours / theirs > options.max_ratio:
        sys.exit(f"the ratio is over {options.max_ratio}")
    if options.min_cosine and agreement[0] < options.min_cosine:
        sys.exit(f"the cosine is under {options.min_cosine}")
    if options.max_private_mb and private > options.max_private_mb:
        sys.exit(f"a server holds over {options.max_private_mb} MB")


if __name__ == "__main__":
    main()
