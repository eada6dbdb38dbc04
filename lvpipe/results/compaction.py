"""Folding each run's small Parquet files into one file a table."""

import json
import secrets
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

import pyarrow as pa
import pyarrow.compute as pc

from lvpipe.results import layout, parquet
from lvpipe.results.layout import Compaction
from lvpipe.results.removal import purge
from lvpipe.results.schema import RUN_TABLES, STORED
from lvpipe.results.store import Store

# Athena ends a query after 30 minutes by default.
LONGEST_QUERY_S = 3600
MAX_RUNS_A_PASS = 10_000
PARALLEL_READS = 32
FILES_A_BATCH = 512


def compact(store: Store, *, min_runs: int = 1, grace_s: float = LONGEST_QUERY_S) -> int:
    """Returns how many runs were folded in. Safe beside writers, readers and itself."""
    _delete_replaced(store, grace_s)
    removals = set(store.keys(layout.REMOVALS))
    live = layout.live_keys(store, list(RUN_TABLES))
    runs = [key for key in live["studies"] if layout.name_parts(key)[0] != layout.COMPACTED]
    if len(runs) < min_runs:
        return 0
    folded = {layout.name_parts(key)[1] for key in runs[:MAX_RUNS_A_PASS]}
    # Earlier compactions count only once their `studies` file is there: it is written last.
    folded |= {layout.name_parts(key)[1] for key in set(live["studies"]) - set(runs)}
    inputs = {
        table: [key for key in keys if layout.name_parts(key)[1] in folded]
        for table, keys in live.items()
    }

    studies = _one_copy(_read(store, "studies", inputs["studies"]))
    newest = studies.group_by("source_id").aggregate([("generation", "max")])
    newest_of_row = newest["generation_max"].take(
        pc.index_in(studies["source_id"], newest["source_id"])
    )
    is_current = pc.equal(studies["generation"], newest_of_row)
    old = studies.filter(pc.invert(is_current)).select(["study_id", "run_id"]).to_pylist()
    current = studies.filter(is_current)

    part = secrets.randbits(62) + 1
    for table in RUN_TABLES:
        rows = current if table == "studies" else _one_copy(_read(store, table, inputs[table]))
        rows = rows.filter(pc.is_in(rows["run_id"], current["run_id"]))
        rows = rows.set_column(
            rows.schema.get_field_index("part"), "part", pa.repeat(part, len(rows))
        )
        store.write(layout.table_key(table, layout.COMPACTED, part), parquet.encode(rows))
    record = Compaction(
        finished_at_s=time.time(),
        replaced=[key for keys in inputs.values() for key in keys],
        superseded=[layout.files_prefix(row["study_id"], row["run_id"]) for row in old],
    )
    store.write(f"{layout.COMPACTIONS}{part}.json", json.dumps(asdict(record)).encode())
    if meanwhile := set(store.keys(layout.REMOVALS)) - removals:
        purge(store, [layout.name_parts(key)[0] for key in meanwhile])
    return min(len(runs), MAX_RUNS_A_PASS)


def _delete_replaced(store: Store, grace_s: float) -> None:
    for key, record in layout.compactions(store).items():
        if time.time() - record.finished_at_s >= grace_s:
            store.delete(record.replaced)
            store.delete(key for prefix in record.superseded for key in store.keys(prefix))
            store.delete([key])


def _read(store: Store, table: str, keys: list[str]) -> pa.Table:
    def read(key: str) -> pa.Table | None:
        found = store.read(key)  # A removal may have deleted it.
        return found and parquet.decode(table, found.content)

    batches = [parquet.arrow_schema(STORED[table]).empty_table()]
    with ThreadPoolExecutor(PARALLEL_READS) as pool:
        for start in range(0, len(keys), FILES_A_BATCH):
            found = [rows for rows in pool.map(read, keys[start : start + FILES_A_BATCH]) if rows]
            batches.append(pa.concat_tables([batches[0], *found]).combine_chunks())
    return pa.concat_tables(batches)


def _one_copy(rows: pa.Table) -> pa.Table:
    copies = rows.group_by("run_id").aggregate([("part", "max")])
    chosen = copies["part_max"].take(pc.index_in(rows["run_id"], copies["run_id"]))
    return rows.filter(pc.equal(rows["part"], chosen))
