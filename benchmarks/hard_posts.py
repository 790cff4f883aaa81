"""Posts that quote, condemn or joke about abuse, beside abuse in polite words.

uv run python benchmarks/hard_posts.py WORK

The posts in hard_posts.jsonl are fictional and model-labelled. WORK keeps the model's answers.
"""

import json
import os
import sys
from collections import Counter, defaultdict
from pathlib import Path

import council
from quality import compare

POSTS = Path(__file__).with_suffix(".jsonl")


def main(work: str) -> None:
    os.environ["COUNCIL_HOME"] = str(Path(work).absolute() / "home")
    compare(str(POSTS), "toxicity", "--no-sampled")
    posts = map(json.loads, POSTS.read_text().splitlines())
    by_kind: dict[str, Counter[str]] = defaultdict(Counter)
    for post, result in zip(posts, council.evaluate(POSTS, "moderation"), strict=True):
        by_kind[post["kind"]][f"{result.verdict or result.status} ({result.action})"] += 1
    for kind, verdicts in by_kind.items():
        print(f"{kind}: {dict(verdicts.most_common())}")


if __name__ == "__main__":
    main(*sys.argv[1:])
