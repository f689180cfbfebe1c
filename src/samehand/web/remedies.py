"""Messages name the command line's remedies. In the workbench they must name its own."""

from typing import Any

IN_THE_WORKBENCH = {
    "Choose a part with --region.": "To choose a part, open the page under Compare and crop it with Edit.",
    "Check the page with `samehand inspect`.": "Open the page under Compare, and turn it with Edit.",
    "with `samehand gallery remove --document` first.": "from the gallery first.",
    "if it is very large, use fewer --workers.": "if it is very large, use a lower resolution.",
}


def with_remedies(line: dict[str, Any]) -> dict[str, Any]:
    """The line with its messages reworded. Names and other text stay as they are."""
    return line | {key: _reworded(line[key]) for key in ("error", "notes", "remarks") if key in line}


def _reworded(text: str | list[str]) -> str | list[Any]:
    if not isinstance(text, str):
        return list(map(_reworded, text))
    for command, own in IN_THE_WORKBENCH.items():
        text = text.replace(command, own)
    return text
