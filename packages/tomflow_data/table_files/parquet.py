"""Parquet."""

from collections.abc import Iterator
from pathlib import Path

from tomflow_core.errors import TomflowError
from tomflow_data.table_files.blocks import Block, Layouts, record_names, require_size


def blocks(path: Path, required: Layouts) -> Iterator[Block]:
    import pyarrow
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(path)
        require_size(path, sum(file.metadata.row_group(n).total_byte_size for n in range(file.num_row_groups)))
        names, start = record_names(path, file.schema_arrow.names, required), 1
        for batch in file.iter_batches():
            yield Block("row", range(start, start + len(batch)), dict(zip(names, batch.columns, strict=True)))
            start += len(batch)
    except pyarrow.ArrowException as error:
        raise TomflowError(f"{path} cannot be read as Parquet ({error}).") from None
