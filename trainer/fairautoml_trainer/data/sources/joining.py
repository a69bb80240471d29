"""Loads the files of a table into one frame, and refuses those that do not belong together."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fairautoml_api.errors import invalid_data
from fairautoml_api.spec import JobSpec

from ...capacity import Size, bytes_for_text
from ...serving.grammar import casefold
from ...wording import listing
from ..layout import File, Layout, Role
from .chunks import Chunks, blanks_of
from .parts import Source, Wanted

_MOST_NOTES = 3


def join(sources: list[tuple[Source, Role]], spec: JobSpec) -> tuple[pd.DataFrame, Layout, Size]:
    names = _shared_names([source for source, _ in sources], spec)
    size = Size(sum(source.rows for source, _ in sources), len(names))
    size.check(spec.data.uri, spec.search)
    blanks = blanks_of(spec.data.csv)
    as_words = set(map(casefold, [*spec.data.categorical, *spec.fairness.unbinned_attributes]))
    as_words |= {casefold(spec.data.target)} if spec.task == "MulticlassClassification" else set()
    as_text = set(
        map(casefold, [*spec.data.categorical, *filter(None, [spec.data.csv.date_format and spec.data.time_column])])
    )
    columns = {key: Chunks(key in as_words, blanks) for key in names}
    files, loaded, target, wanted = [], 0, casefold(spec.data.target), Wanted.of(spec)
    for source, role in sources:
        before = loaded
        for batch in batches_of(source, wanted):
            rows = len(next(iter(batch.values())))
            for key, chunks in columns.items():
                # A label that Parquet holds as text is answered as text.
                chunks.add(
                    batch.get(key, pa.nulls(rows)), keep_text=key in as_text or (key == target and not source.separator)
                )
            loaded += rows
            text_bytes = bytes_for_text([(chunks.texts, chunks.text_bytes) for chunks in columns.values()])
            if text_bytes > 100_000_000:  # enough to tell how much is to come
                (size := replace(size, text_bytes=text_bytes * size.rows // loaded)).check(spec.data.uri, spec.search)
        if loaded > before:
            files.append(File(source.part.uri, loaded - before, role, source.separator))
    frame = pd.DataFrame({name: columns[key].series() for key, name in names.items()}, copy=False)
    pa.default_memory_pool().release_unused()
    notes = [note for source, _ in sources for note in source.notes]
    more = [f"There are {len(notes) - _MOST_NOTES:,} more such notes."] * (len(notes) > _MOST_NOTES)
    layout = Layout(files, notes[:_MOST_NOTES] + more)
    return frame, layout, replace(size, rows=loaded)


def _names_of(source: Source) -> dict[str, str]:
    return {casefold(name): name.strip() for name in reversed([*source.names, *source.part.partition])}


def _shared_names(sources: list[Source], spec: JobSpec) -> dict[str, str]:
    """Each column's name, by its folded name. An unused column need not be in every file."""
    names, first = dict(reversed(_names_of(sources[0]).items())), sources[0]
    optional = set(map(casefold, spec.unused_columns()))
    for source in sources:
        own = _names_of(source)
        if differing := sorted((own | names)[key] for key in (own.keys() ^ names.keys()) - optional):
            raise invalid_data(
                f"{first.part.uri} and {source.part.uri} differ in the columns {listing(differing)}; keep one table"
                " there, or list a feature in data.exclude."
            )
        names |= {key: name for key, name in own.items() if key not in names}
    return names


def batches_of(source: Source, wanted: Wanted) -> Iterator[dict[str, pa.Array]]:
    """Each has its columns by their casefolded names."""
    keys, unused = list(map(casefold, source.names)), wanted.unused
    for arrays in source.batches():
        batch: dict[str, pa.Array] = {}
        arrays = _without_empty_rows(arrays)
        copies = zip(source.names, keys, arrays, strict=True)
        unlike = [
            name for name, key, own in copies if not _are_equal(batch.setdefault(key, own), own) and key not in unused
        ]
        if unlike:
            message = f"{source.part.uri} has several columns named {listing(unlike)}, with different values"
            raise invalid_data(f"{message}; rename them, or list a feature in data.exclude.")
        zeros = pa.array(np.zeros(len(arrays[0]), np.int32))
        partition = {
            casefold(name): pa.DictionaryArray.from_arrays(zeros, [v]) for name, v in source.part.partition.items()
        }
        if len(zeros):
            yield partition | batch


def _are_equal(first: pa.Array, second: pa.Array) -> bool:
    return first is second or first.equals(second)


def _without_empty_rows(arrays: list[pa.Array]) -> list[pa.Array]:
    if not all(array.null_count for array in arrays):
        return arrays
    is_filled = np.logical_or.reduce([pc.is_valid(array).to_numpy(zero_copy_only=False) for array in arrays])
    return [array.filter(is_filled) for array in arrays]
