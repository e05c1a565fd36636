"""What earlier runs finished in an output folder, so that a rerun can skip it.

It is only a cache: if it is lost or unreadable, the work is done again.
"""

import hashlib
import json
import os
import sqlite3
from pathlib import Path
from threading import Lock
from typing import BinaryIO

from roadveil.results import FileResult

LEDGER_NAME = ".roadveil-done"

_SAMPLED_BYTES = 16 * 1024
_CHUNK_BYTES = 1024 * 1024
_SCHEMA = """
    PRAGMA synchronous = OFF;
    PRAGMA journal_mode = MEMORY;
    PRAGMA secure_delete = ON;
    CREATE TABLE IF NOT EXISTS done (target BLOB PRIMARY KEY, stamp, has_lines, summary);
    CREATE TABLE IF NOT EXISTS lines (target BLOB, place, chunk, PRIMARY KEY (target, place));
"""


def file_stamp(path: Path) -> str:
    """Changes when the file does. Dashcams reuse names, sizes and times, so its ends count."""
    with path.open("rb") as file:
        status = os.fstat(file.fileno())
        head = file.read(_SAMPLED_BYTES)
        file.seek(max(0, status.st_size - _SAMPLED_BYTES))
        ends = hashlib.sha256(head + file.read()).hexdigest()
    return f"{status.st_size}/{status.st_mtime_ns}/{ends}"


class Ledger:
    """Finished outputs, with their mask lines if a mask file was asked for. Threads may share it.

    `recipe` stands for all that an output depends on: the source, the settings and the detector.
    """

    def __init__(self, folder: Path) -> None:
        self._folder, self._lock = folder, Lock()
        folder.mkdir(parents=True, exist_ok=True)
        try:
            self._database = self._open()
        except sqlite3.DatabaseError:
            (folder / LEDGER_NAME).unlink(missing_ok=True)
            self._database = self._open()

    def close(self) -> None:
        self._database.close()

    def recall(
        self, source: Path, target: Path, recipe: str, lines: BinaryIO | None
    ) -> FileResult | None:
        """The earlier result, if `target` is still as that run left it. Writes its mask lines."""
        if not target.is_file():
            return None
        key = self._key(target)
        with self._lock:
            row = self._database.execute(
                "SELECT summary FROM done WHERE target = ? AND stamp = ? AND has_lines >= ?",
                (key, _stamp(recipe, target), lines is not None),
            ).fetchone()
            if row is None:
                return None
            if lines:
                query = "SELECT chunk FROM lines WHERE target = ? ORDER BY place"
                lines.writelines(chunk for (chunk,) in self._database.execute(query, (key,)))
        return FileResult(source, target, **json.loads(row[0]), reused=True)

    def record(self, result: FileResult, recipe: str, lines: BinaryIO | None) -> None:
        key = self._key(result.target)
        fields = ("frames", "masks", "left_out", "damaged_frames")
        summary = json.dumps({name: getattr(result, name) for name in fields})
        row = (key, _stamp(recipe, result.target), lines is not None, summary)
        with self._lock, self._database:
            self._database.execute("REPLACE INTO done VALUES (?, ?, ?, ?)", row)
            self._database.execute("DELETE FROM lines WHERE target = ?", (key,))
            if lines:
                lines.seek(0)
                chunks = enumerate(iter(lambda: lines.read(_CHUNK_BYTES), b""))
                rows = ((key, place, chunk) for place, chunk in chunks)
                self._database.executemany("INSERT INTO lines VALUES (?, ?, ?)", rows)

    def _key(self, target: Path) -> bytes:
        return os.fsencode(target.relative_to(self._folder))

    def _open(self) -> sqlite3.Connection:
        database = sqlite3.connect(self._folder / LEDGER_NAME, timeout=60, check_same_thread=False)
        try:
            database.executescript(_SCHEMA)
            if database.execute("PRAGMA quick_check").fetchone() != ("ok",):
                raise sqlite3.DatabaseError("damaged")
        except sqlite3.DatabaseError:
            database.close()
            raise
        return database


def _stamp(recipe: str, target: Path) -> str:
    return hashlib.sha256(f"{recipe}/{file_stamp(target)}".encode(errors="replace")).hexdigest()
