"""One document against one of a gallery's writers, as `compare` would weigh it."""

from samehand.api.compare import Comparison, compare_described
from samehand.api.describing import bring_up_to_date
from samehand.api.gallery import Gallery
from samehand.api.model import Model
from samehand.errors import SamehandError
from samehand.gallery.records import DescribedDocument


def compare_with_writer(
    gallery: Gallery, model: Model, questioned: DescribedDocument, writer: str
) -> Comparison:
    store = gallery.store
    bring_up_to_date(store, model, gallery.runner)
    known = list(store.documents(store.document_ids([writer]), model.key).values())
    if not known:
        raise SamehandError(f"The gallery has no known writing by {writer}. Check the name, or add some.")
    return compare_described(model, questioned, known)
