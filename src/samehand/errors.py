"""Errors that users see. Each message gives the cause and what to do."""


class SamehandError(Exception):
    """A wrong call, or input with nothing usable in it."""


class DocumentError(SamehandError):
    """One document cannot be used. The rest of a batch goes on."""


class NoHandwritingError(DocumentError):
    """A page is blank or holds print alone. Inside a longer document it is skipped and listed."""


class TooLittleWritingError(DocumentError):
    """There is handwriting, but not enough to compare."""
