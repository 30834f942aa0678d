"""Documents about species or genera, as JSON Lines or as a table."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from nanotext_core.core.errors import NanotextError
from nanotext_core.core.lineages import normalize_taxon_name
from nanotext_core.io.delimited import normalize_column_name, read_table
from nanotext_core.io.inputs import derive_genome_id
from nanotext_core.io.streams import PathLike, open_decoded

Texts = dict[str, dict[str, str]]  # by resource, then by the name of a species or genus


def read_texts(paths: Iterable[PathLike]) -> Texts:
    """Concatenate the documents of each organism and resource. `resource` defaults to the file name."""
    parts: dict[str, dict[str, set[str]]] = {}
    for path in paths:
        document_count = 0
        for document in _iter_documents(path):
            fields = {normalize_column_name(key): cell for key, cell in document if isinstance(cell, str)}
            name = normalize_taxon_name(fields.get("species") or fields.get("genus") or "")
            if name and (text := " ".join(fields.get("text", "").split())):
                resource = normalize_column_name(fields.get("resource") or Path(derive_genome_id(path)).stem)
                parts.setdefault(resource, {}).setdefault(name, set()).add(text)
                document_count += 1
        if not document_count:
            raise NanotextError(f"{path} has no document with a `text` and a `species` or `genus`")
    return {
        resource: {name: " ".join(sorted(texts)) for name, texts in sorted(by_name.items())}
        for resource, by_name in sorted(parts.items())
    }


def _iter_documents(path: PathLike) -> Iterator[Iterable[tuple[str, object]]]:
    """Yield the (field, value) pairs of each document."""
    with open_decoded(path) as stream:
        content = stream.read().strip()
    if not content.startswith(("{", "[")):
        table = read_table(path, ["text"])
        yield from (zip(table.columns, row, strict=True) for row in table.to_numpy())
        return
    for line_number, line in enumerate([content] if content[0] == "[" else content.split("\n"), 1):
        try:
            value = json.loads(line) if line.strip() else []
        except (ValueError, RecursionError) as error:
            raise NanotextError(f"{path}: line {line_number} is not JSON ({error})") from error
        for document in value if isinstance(value, list) else [value]:
            if not isinstance(document, dict):
                raise NanotextError(f"{path}: line {line_number} is not a JSON object")
            yield document.items()
