from typing import Annotated

import typer
from typer import Argument, Option

from samehand.cli import options as shared
from samehand.cli.output import emit, say

gallery = typer.Typer(help="Look after a gallery: list, rename, remove.", no_args_is_help=True)


@gallery.command("list")
def list_contents(
    path: shared.GalleryFile,
    documents: Annotated[
        bool, Option("--documents", help="A row for each document, not each writer.")
    ] = False,
    as_json: shared.AsJson = False,
    csv: shared.CsvFile = None,
) -> None:
    """Show the writers, with their numbers of documents and pages."""
    from samehand.api.gallery import Gallery

    with Gallery(path, create=False) as known:
        contents = known.documents() if documents else known.writers()
    if not contents:
        say("The gallery is empty.")
    emit(contents, as_json=as_json, csv=csv)


@gallery.command()
def rename(
    path: shared.GalleryFile,
    old: Annotated[str, Argument(metavar="OLD")],
    new: Annotated[str, Argument(metavar="NEW")],
    merge: Annotated[
        bool, Option("--merge", help="Join OLD to the writer NEW, who is there already.")
    ] = False,
    as_json: shared.AsJson = False,
) -> None:
    """Give a writer another name."""
    from samehand.api.gallery import Gallery

    with Gallery(path, create=False) as known:
        emit([known.rename(old, new, merge=merge)], as_json=as_json)


@gallery.command()
def remove(
    path: shared.GalleryFile,
    writers: Annotated[list[str] | None, Argument(metavar="WRITER")] = None,
    document: Annotated[
        list[str] | None, Option(metavar="PATH", help="A document, by its path or id; may be repeated.")
    ] = None,
    as_json: shared.AsJson = False,
) -> None:
    """Erase writers or documents, with their ink, from the file."""
    from samehand.api.gallery import Gallery

    with Gallery(path, create=False) as known:
        removed = known.remove(*writers or (), documents=document or ())
    emit(removed, as_json=as_json)
    say(f"Documents removed: {len(removed)}.")
