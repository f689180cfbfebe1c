"""Group documents by hand, without labels and without being told how many hands there are."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Unpack

from samehand.api.collections import describe_sources, galleries_apart
from samehand.api.copies import Sheets, without_copies
from samehand.api.describing import SourceOptions, Sources
from samehand.api.findings import DocumentResult, document_fields
from samehand.api.grouper import Grouper
from samehand.api.model import Model, ModelSource, choose_model
from samehand.api.results import UNLISTED, Failure, Results, nothing_usable
from samehand.api.runner import Runner
from samehand.api.saving import write_csv
from samehand.api.weighing import Hand, uncalibrated
from samehand.errors import SamehandError
from samehand.evidence import wording
from samehand.evidence.grouping import Firmness, firmness
from samehand.gallery.records import DescribedDocument, pages_of

GROUPS_ARE_LEADS = "A group is a lead for a person to examine, not a finding."


@dataclass(frozen=True, kw_only=True)
class Membership(DocumentResult):
    group: int
    """From 1, the largest first."""
    group_size: int
    """Without duplicates. A lone document has a group of 1."""
    strength: float
    """Powers of ten by which the evidence favours this place over another group, or over standing alone."""
    firmness: Firmness
    next_group: int | None
    """The other group that it is most like, if the evidence favours that over a stranger."""
    duplicate_of: str | None
    """The document of whose sheets this is another capture. It shares that one's group, and has no say."""
    writer: str | None
    """The label that it came with. Grouping does not use it."""
    method: str
    population: str
    document: DescribedDocument = field(repr=False, compare=False, metadata=UNLISTED)

    def row(self) -> dict[str, Any]:
        names = ("group", "group_size", "strength", "firmness", "next_group", "duplicate_of", "writer")
        return self._row(**{name: getattr(self, name) for name in names})

    def screen_rows(self) -> list[dict[str, Any]]:
        place = self.firmness if self.group_size > 1 else f"alone, {self.firmness}"
        row = {
            "group": self.group,
            "document": self.label,
            "strength": self.strength,
            "membership": f"duplicate of {self.duplicate_of}" if self.duplicate_of else place,
        }
        return [row if self.writer is None else row | {"label": self.writer}]

    def small_print(self) -> tuple[str, ...]:
        return (GROUPS_ARE_LEADS, f"Reference population: {self.population}", wording.UNTESTED)


class Grouping(Results[Membership]):
    """Group after group, each with its firmest members first, and then the failures."""

    @property
    def groups(self) -> dict[int, list[Membership]]:
        groups: dict[int, list[Membership]] = {}
        for member in self.done:
            groups.setdefault(member.group, []).append(member)
        return groups

    @property
    def summary(self) -> str:
        sizes = Counter(member.group for member in self.done if not member.duplicate_of)
        alone = sum(size == 1 for size in sizes.values())
        return (
            f"Documents: {len(self.done):,}. Groups: {len(sizes) - alone:,}. Alone: {alone:,}. "
            f"Duplicates: {len(self.done) - sizes.total():,}."
        )

    def save_manifest(self, path: str | os.PathLike[str]) -> None:
        """A manifest for `enroll`, with a writer for each group. Lone and doubtful documents get none."""
        folder, groups, rows = Path(path).resolve().parent, self.groups, []
        names = Counter(member.columns.get("document") for member in self.done)
        for number, member in enumerate(self.done, 1):
            # With a digest in the name, the groups of two runs cannot become one writer in a gallery.
            mark = min(page.digest for page in groups[member.group][0].document.pages)[:6]
            is_sure = member.group_size > 1 and member.firmness != "doubtful"
            name = member.columns.get("document")
            for origin in () if member.duplicate_of else member.origins:
                row = {
                    "path": _path_from(folder, origin.path),
                    "writer": f"hand-{member.group}-{mark}" if is_sure else None,
                    "document": name if name and names[name] == 1 else f"document-{number}",
                    "page": origin.number,
                    "region": " ".join(map(str, origin.region or ())),
                }
                rows.append(row | {key: text for key, text in member.columns.items() if key not in row})
        write_csv(path, rows)


def _path_from(folder: Path, path: str) -> str:
    """Relative, so that the manifest can move with the scans, and never starting as a formula does."""
    file = Path(path).resolve()
    written = os.path.relpath(file, folder) if file.drive == folder.drive else str(file)
    return written if written[0].isalnum() or written[0] == "." else f"./{written}"


def cluster(
    sources: Sources,
    *,
    method: str | None = None,
    model: ModelSource | None = None,
    options: Mapping[str, Any] | None = None,
    runner: Runner | None = None,
    **how: Unpack[SourceOptions],
) -> Grouping:
    """Which of these documents share a hand? A gallery is a source too. Labels are ignored."""
    chosen, runner = choose_model(method, model, options), runner or Runner()
    if chosen.calibration is None:
        raise SamehandError(f"Grouping needs likelihood ratios. {uncalibrated(chosen)}")
    collection = _Collection(chosen)
    galleries, others = galleries_apart(sources)
    if galleries:
        collection.add_gallery(list(describe_sources(galleries[0], chosen, runner)))
    if (rest := [*galleries[1:], *others]) or not galleries:
        for outcome in describe_sources(rest, chosen, runner, **how):
            collection.add(outcome)
    if not collection.documents:
        failures = collection.failures
        raise nothing_usable(failures) if failures else SamehandError("There is no writing here. Enrol some.")
    with runner.on_all_cores():
        grouper = Grouper(chosen, collection.documents, runner.progress)
        grouper.run()
    return Grouping([*_memberships(grouper, collection.copies), *collection.failures])


class _Collection:
    """Usable documents, with each sheet once."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.documents: list[DescribedDocument] = []
        self.failures: list[Failure] = []
        self.copies: dict[int, list[DescribedDocument]] = {}
        """Under the place of a document, those that only repeat its sheets."""
        self._sheets = Sheets()
        self._places: dict[str, int] = {}

    def add_gallery(self, outcomes: Sequence[DescribedDocument | Failure]) -> None:
        """Enrolling kept each sheet once, so a gallery's pages need no checking against each other."""
        for outcome in outcomes:
            if document := self._usable(outcome):
                self._keep(document)
        self._sheets = Sheets(pages_of(self.documents))

    def add(self, outcome: DescribedDocument | Failure) -> None:
        if not (document := self._usable(outcome)):
            return
        if (rest := without_copies(document, self._sheets)).pages:
            self._keep(rest)
        else:
            original = self._sheets.copies_of(document.pages[0])[0]
            self.copies.setdefault(self._places[original.digest], []).append(document)

    def _usable(self, outcome: DescribedDocument | Failure) -> DescribedDocument | None:
        if isinstance(outcome, Failure):
            self.failures.append(outcome)
        elif shortage := Hand(self.model, [outcome]).shortage:
            self.failures.append(Failure(outcome.path, shortage))
        else:
            return outcome
        return None

    def _keep(self, document: DescribedDocument) -> None:
        self._places |= {page.digest: len(self.documents) for page in document.pages}
        self.documents.append(document)


def _memberships(grouper: Grouper, copies: Mapping[int, Sequence[DescribedDocument]]) -> Iterator[Membership]:
    model, groups = grouper.model, sorted(grouper.groups, key=lambda group: (-len(group), group[0]))
    assert model.calibration is not None
    numbers = {place: number for number, group in enumerate(groups, 1) for place in group}
    for group in groups:
        for place in sorted(group, key=grouper.strength, reverse=True):
            document, standing = grouper.documents[place], grouper.standings[place]
            strength = round(grouper.strength(place), 2)
            rival = standing.rival_member if (standing.rival or 0) > 0 else None
            member = Membership(
                **document_fields(document),
                group=numbers[place],
                group_size=len(group),
                strength=strength,
                firmness=firmness(strength),
                next_group=None if rival is None else numbers[rival],
                duplicate_of=None,
                writer=document.writer,
                method=model.label,
                population=model.calibration.population,
                document=document,
            )
            yield member
            for copy in copies.get(place, ()):
                fields = document_fields(copy, [f"It is a duplicate of {member.label}, and is counted once."])
                yield replace(member, **fields, duplicate_of=document.path, writer=copy.writer, document=copy)
