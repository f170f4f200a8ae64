"""Parquet, for databases."""

import io
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, BinaryIO

import pyarrow as pa
from pyarrow.parquet import ParquetWriter

from picrf._outputs.columns import TEXT
from picrf._outputs.entity_table import TableWriter, common_type, from_chunk, to_batch, to_chunk
from picrf._outputs.tagged import Tagged
from picrf._outputs.writer import scratch_folder

_GROUP_ROWS = 32_768


class Parquet(TableWriter):
    def draft(self, tagged: Tagged, first: bool, losses: Counter[str]) -> bytes:
        batch = to_batch(self.table(tagged, losses))
        return to_chunk(batch if self._has_open_types else _cast(batch, batch.schema.types))

    def write_stream(self, chunks: Iterable[bytes], file: BinaryIO) -> None:
        if self._has_open_types:
            batches = _in_common_types(chunks, file)
        else:
            batches = map(from_chunk, chunks)
        write_table(batches, file, "entities")

    @property
    def _has_open_types(self) -> bool:
        """Whether some columns are the notes' own, whose types only all the notes can settle."""
        return self.output.wide and bool(self.output.meta_names)


def write_table(batches: Iterable[Any], file: BinaryIO, name: str) -> None:
    batches = iter(batches)
    group = [next(batches)]
    # Few confidences repeat, so a dictionary would only cost time.
    repeating = [each for each in group[0].schema.names if not each.endswith("confidence")]
    with (
        ParquetWriter(file, group[0].schema, use_dictionary=repeating) as writer,
        ThreadPoolExecutor(1) as encoder,  # So that reading goes on while a row group is encoded.
    ):
        written = encoder.submit(lambda: None)
        for batch in batches:
            if sum(map(len, group)) >= _GROUP_ROWS:
                written.result()
                written = encoder.submit(writer.write_table, pa.Table.from_batches(group))
                group = []
            group.append(batch)
        written.result()
        writer.write_table(pa.Table.from_batches(group))


def _in_common_types(chunks: Iterable[bytes], file: BinaryIO) -> Iterator[Any]:
    """Parquet declares its types first, but the last note may be the first with a fraction."""
    with (
        scratch_folder(file) as folder,
        (folder / "chunks").open("w+b") if folder else io.BytesIO() as kept,
    ):
        seen, sizes = set(), []
        for chunk in chunks:
            seen.add(tuple(from_chunk(chunk).schema.types))
            sizes.append(kept.write(chunk))
        types = list(map(common_type, zip(*seen, strict=True)))
        kept.seek(0)
        yield from (_cast(from_chunk(kept.read(size)), types) for size in sizes)


def _cast(batch: Any, types: list[Any]) -> Any:
    """The first column, of ids, is always text."""
    types = [pa.string() if kind in (TEXT, pa.null()) else kind for kind in (TEXT, *types[1:])]
    return batch.cast(pa.schema(zip(batch.schema.names, types, strict=True)), safe=False)
