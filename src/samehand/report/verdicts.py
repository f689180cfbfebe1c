"""Results in the plainest words that are still true. The reports and the workbench say the same."""

from dataclasses import dataclass

from samehand.api.findings import ratio_text
from samehand.api.identify import Identification
from samehand.evidence import wording

_WITHOUT_RATIO = {
    "duplicate": (
        "These are the same sheet",
        "One is a copy, a crop or another scan of the other. That says nothing of who wrote it.",
    ),
    "not-comparable": (
        "These cannot be compared",
        "One is in block capitals and the other is not. Find known writing in the same style.",
    ),
    "inconclusive": ("No likelihood ratio", "The notes say why none can be given."),
}


@dataclass(frozen=True)
class Verdict:
    tone: str
    """`same`, `different` or `open`."""
    headline: str
    explanation: str
    ratio: str
    """The likelihood ratio as text, or nothing."""


def verdict(conclusion: str, log10_lr: float | None) -> Verdict:
    if log10_lr is None:
        return Verdict("open", *_WITHOUT_RATIO[conclusion], "")
    support, times = wording.support(log10_lr), ratio_text(abs(log10_lr))
    one, two = "one person wrote both", "someone else wrote the questioned page"
    likelier, other = (one, two) if log10_lr > 0 else (two, one)
    explanation = (
        "This degree of likeness is about as likely whoever wrote the questioned page."
        if support == wording.support(0)
        else f"This degree of likeness is about {times} times more likely if {likelier} than if {other}."
    )
    if conclusion == "inconclusive":
        explanation += " That is too little for a conclusion."
        return Verdict("open", f"Inconclusive: {support}", explanation, ratio_text(log10_lr))
    return Verdict(conclusion, support.capitalize(), explanation, ratio_text(log10_lr))


def search_verdict(found: Identification) -> Verdict:
    among = (
        f"the gallery's {found.searched:,} candidates"
        if found.searched > 1
        else "the gallery's one candidate"
    )
    if found.decision == "match":
        name = found.match or "an unlabelled document"
        return Verdict(
            "same", f"Best match: {name}", f"The evidence is enough for a match, allowing for {among}.", ""
        )
    if found.decision == "nobody":
        return Verdict(
            "different", "Nobody in the gallery fits", f"The writing is unlike that of {among}.", ""
        )
    return Verdict("open", "Undecided", f"The evidence is too little to name or to rule out {among}.", "")
