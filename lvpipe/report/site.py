"""Writing the pages into a folder."""

import re
import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from lvpipe.report import pages
from lvpipe.results.store import Store

PARALLEL_COPIES = 8
PENDING_PAGES = 256
STUDY_FOLDER = re.compile(r"[0-9a-f]{20}-\d+")


def write_site(store: Store, studies: list[pages.Row], out: Path) -> Iterator[str]:
    """Yields each study's ID as its page is written. Pages of studies that are gone are deleted."""
    study_ids = [study["study_id"] for study in studies]
    (out / "studies").mkdir(parents=True, exist_ok=True)
    for name in {folder.name for folder in (out / "studies").iterdir()} - set(study_ids):
        if STUDY_FOLDER.fullmatch(name):
            shutil.rmtree(out / "studies" / name)
    for file in pages.STATIC.iterdir():
        shutil.copyfile(file, out / file.name)
    (out / "index.html").write_text(pages.cohort_page(studies), "utf-8")

    def copy_pictures(folder: Path, keys: dict[str, str | None]) -> None:
        for name, key in keys.items():
            if stored := key and store.read(key):
                (folder / name).write_bytes(stored.content)
            else:
                (folder / name).unlink(missing_ok=True)

    with ThreadPoolExecutor(PARALLEL_COPIES) as pool:
        copies = []
        for study in pages.study_rows(store, study_ids):
            folder = out / "studies" / study["study_id"]
            folder.mkdir(exist_ok=True)
            (folder / "index.html").write_text(pages.study_page(study), "utf-8")
            copies.append(
                pool.submit(
                    copy_pictures,
                    folder,
                    {name: pages.picture_key(study, name) for name in pages.PICTURES},
                )
            )
            if len(copies) > PENDING_PAGES:
                copies.pop(0).result()
            yield study["study_id"]
        for copy in copies:
            copy.result()
