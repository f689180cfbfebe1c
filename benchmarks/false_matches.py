"""How false matches grow with a gallery's size, and what `decision` makes of them, on real writers.

    python benchmarks/false_matches.py [--data ../shared/data] [--trials english greek-to-english]

Each questioned page is searched in random galleries of each size, once with its writer and once without.
A gallery is drawn from one trial's writers, so no difference of pen or scanner helps.
"""

import argparse
from pathlib import Path

import numpy as np

import samehand
from samehand.api.identify import RIVALS
from samehand.evidence.decision import decide
from samehand.evidence.wording import CONCLUSIVE

SIZES = (3, 10, 30, 90)
DRAWS = 20


def search(scores: np.ndarray, log10_lrs: np.ndarray, gallery: np.ndarray) -> tuple[int, bool, str]:
    """The first writer, whether any LR reaches 100, and the decision."""
    order = gallery[np.argsort(-scores[gallery])]
    best = [None if np.isnan(value) else value for value in log10_lrs[order[:RIVALS]]]
    return order[0], bool((log10_lrs[order] >= CONCLUSIVE).any()), decide(best, len(gallery))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--trials", nargs="+", default=["english", "greek-to-english"])
    arguments = parser.parse_args()
    random = np.random.default_rng(0)
    print("| Trial | Writers | Writer there: right match | Writer absent: some LR of 100 | match | nobody |")
    print("|---|--:|--:|--:|--:|--:|")
    for name in arguments.trials:
        folder = arguments.data / "eval" / "trials" / name
        trial = samehand.evaluate(known=folder / "known.csv", questioned=folder / "questioned.csv").trial
        for size in (*(size for size in SIZES if size < len(trial.writers) - 10), len(trial.writers) - 1):
            outcomes = []
            for scores, log10_lrs, same in zip(trial.scores, trial.log10_lrs, trial.same, strict=True):
                for _ in range(DRAWS):
                    others = random.choice(np.flatnonzero(~same), size, replace=False)
                    first, _, decision = search(scores, log10_lrs, np.append(others[1:], same.argmax()))
                    _, reaches, absent = search(scores, log10_lrs, others)
                    outcomes.append(
                        [decision == "match" and same[first], reaches, absent == "match", absent == "nobody"]
                    )
            shares = " | ".join(f"{share:.1%}" for share in np.mean(outcomes, axis=0))
            print(f"| {name} | {size} | {shares} |")


if __name__ == "__main__":
    main()
