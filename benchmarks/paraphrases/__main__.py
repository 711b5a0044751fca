"""How often a paraphrase finds its memory first of 20: python -m benchmarks.paraphrases"""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path

import django

HALVES = [Path(__file__).with_name(name) for name in ("tuning.json", "kept_aside.json")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=HALVES, help="JSON lists of {memory, query}")
    parser.add_argument("--model", default="1", help="as TRADEMEMORY_EMBEDDINGS; 0 measures words alone")
    options = parser.parse_args()
    # These need Django to be set up.
    from benchmarks.paraphrases import trial
    from memory.installation.prepare import prepare
    from memory.learning.meaning.encoder import Unusable
    from memory.performance.estimates import wilson

    prepare(lambda _: None)
    methods = {"words": ""} | ({} if options.model == "0" else {"meaning": options.model})
    for number, path in enumerate(options.files):
        pairs = json.loads(path.read_text(encoding="utf-8"))
        if len(pairs) < trial.AMONG:
            parser.error(f"{path} has fewer than {trial.AMONG} pairs")
        account, questions = trial.remember(f"pairs-{number}", pairs)
        for method, model in methods.items():
            try:
                places = trial.places(account, questions, model)
            except Unusable as unusable:
                sys.exit(unusable.in_full)
            first, count = places.count(1), len(places)
            low, high = wilson(first, count)
            line = f"{path.stem} by {method}: first for {first} of {count}, {first / count:.1%}"
            line += f" (95% interval {low:.1%} to {high:.1%}); in the first three for {sum(at <= 3 for at in places)}"
            print(line, flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ.pop("DATABASE_URL", None)
        os.environ.update(TRADEMEMORY_HOME=home, DJANGO_SETTINGS_MODULE="tradememory_site.settings")
        django.setup()
        main()
