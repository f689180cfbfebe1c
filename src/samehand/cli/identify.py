from typing import Annotated

from typer import Option

from samehand.cli import options as shared
from samehand.cli.output import emit, make_runner


def identify(
    gallery: shared.GalleryFile,
    sources: shared.Sources,
    top: Annotated[int, Option(metavar="N", min=0, help="Candidates to show; 0 means all.")] = 5,
    per_page: shared.PerPage = False,
    region: shared.RegionText = None,
    split_every: shared.SplitEvery = None,
    method: shared.MethodName = None,
    model: shared.ModelFile = None,
    option: shared.MethodOptions = None,
    as_json: shared.AsJson = False,
    csv: shared.CsvFile = None,
    workers: shared.Workers = None,
    scheduler: shared.Scheduler = None,
) -> None:
    """Rank the gallery's writers for each document.

    The decision is match, undecided or nobody, and allows for the number of writers searched.
    """
    from samehand.api.gallery import Gallery
    from samehand.api.model import choose_model

    chosen = choose_model(**shared.method_choice(method, model, option))
    with Gallery(gallery, create=False, runner=make_runner(workers, scheduler)) as known:
        results = known.identify_each(
            sources, top=top, model=chosen, per_page=per_page, region=region, split_every=split_every
        )
        emit(results, as_json=as_json, csv=csv)
