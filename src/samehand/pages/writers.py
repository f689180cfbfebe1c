"""Writers' names."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable


def writer_name(name: str | int | None) -> str | None:
    """The name as text, without outer spaces and with its accents stored in one way. None if it is empty."""
    return None if name is None else unicodedata.normalize("NFC", str(name)).strip() or None


def similar_writers(names: Iterable[str | None]) -> list[str]:
    """A message for each set of names that differ only by case or spaces."""
    spellings = defaultdict(set)
    for name in set(names):
        if name and name.strip():
            spellings["".join(name.casefold().split())].add(name)
    return [_message(sorted(group)) for _, group in sorted(spellings.items()) if len(group) > 1]


def _message(spellings: list[str]) -> str:
    listed = " and ".join(f'"{name}"' for name in spellings)
    if len({name.strip() for name in spellings}) == 1:
        return f"The writers {listed} differ only by outer spaces, and are taken as one."
    return (
        f"The writers {listed} differ only by case or spaces, and are kept apart. "
        "If they are one person, spell the name in one way."
    )
