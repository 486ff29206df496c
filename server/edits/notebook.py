"""An edit of one cell of a Jupyter notebook. It is reviewed as that cell's source."""

import json
from typing import Literal

from server.edits.file_edit import Computed, EditError, FileEdit
from server.review.text import BOM

Mode = Literal["replace", "insert", "delete"]


def _source(name: str, text: str | None, cell_id: str | None) -> str:
    try:
        cells = json.loads((text or "").removeprefix(BOM))["cells"]
        named = [cell for cell in cells if cell.get("id") == cell_id]
        # A cell may also be named by its place, as cell-0.
        placed = [
            cell for place, cell in enumerate(cells) if cell_id in (f"cell-{place}", f"{place}")
        ]
        return "".join([*named, *placed][0]["source"])
    except IndexError:
        raise EditError(f"{name} has no cell {cell_id}.") from None
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise EditError(f"{name} is not a notebook.") from None


def sources(text: str) -> list[str]:
    """The source of each cell. What is no notebook has none."""
    try:
        return ["".join(cell["source"]) for cell in json.loads(text.removeprefix(BOM))["cells"]]
    except (ValueError, KeyError, TypeError, RecursionError):
        return []


def edit_cell(
    name: str, cell_id: str | None, mode: Mode, source: str, kind: str | None
) -> FileEdit:
    """An edit that replaces, inserts or deletes one cell."""

    def compute(text: str | None) -> Computed:
        if mode == "insert":
            where = f"after cell {cell_id}" if cell_id else "at the top"
            return Computed(source, part=("", f"a new {kind or 'code'} cell {where}"))
        old = _source(name, text, cell_id)
        if mode == "delete":
            return Computed("", part=(old, f"deletes cell {cell_id}"))
        return Computed(source, part=(old, f"cell {cell_id}" + (f", as {kind}" if kind else "")))

    return FileEdit(name, compute)
