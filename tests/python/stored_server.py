"""A real server with a store, which can crash, come back on its address, and find its disk full."""

import contextlib
import ctypes
import json
import resource
import sqlite3
import struct
import subprocess

from carom import programs
from live_support import eventually


class StoredServer:
    def __init__(self, folder):
        self.address = "127.0.0.1:0"
        self.store = folder / "sessions.db"
        self._log = folder / "log"
        self.start()

    def start(self):
        flags = ["--store", self.store, "--listen", self.address, "--http", "127.0.0.1:0"]
        with self._log.open("w") as log:
            # It inherits that Python ignores SIGXFSZ, so a write past the limit fails as on a full disk.
            self._process = subprocess.Popen(
                [programs.find("caromd"), *flags], stderr=log, restore_signals=False
            )
        eventually(lambda: self._listening() or self._process.poll() is not None)
        assert self._listening(), self._log.read_text()
        self.address = json.loads(self._listening()[0])["grpc"]

    def kill(self):
        self._process.kill()
        self._process.wait()

    def restart(self):
        self.kill()
        self.start()

    @contextlib.contextmanager
    def full_disk(self):
        pid = self._process.pid
        before = resource.prlimit(pid, resource.RLIMIT_FSIZE)
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (1, before[1]))
        yield
        resource.prlimit(pid, resource.RLIMIT_FSIZE, before)

    def edit_checkpoints(self, old, new, *, mend_checksums):
        with contextlib.closing(sqlite3.connect(self.store)) as database, database:
            parts = database.execute("SELECT rowid, session, position, part, bytes FROM parts").fetchall()
            assert any(old in part[-1] for part in parts)
            for row, session, position, part, data in parts:
                body, checksum = data[:-8].replace(old, new), data[-8:]
                if mend_checksums:
                    seed = _xxh3(struct.pack("<3Q", session, position, part + 1))
                    checksum = struct.pack("<Q", _xxh3(body, seed))
                database.execute("UPDATE parts SET bytes = ? WHERE rowid = ?", (body + checksum, row))

    def _listening(self):
        return [line for line in self._log.read_text().split("\n")[:-1] if '"message":"listening"' in line]


def _xxh3(data, seed=0):
    function = ctypes.CDLL("libxxhash.so.0").XXH3_64bits_withSeed
    function.restype = ctypes.c_uint64
    return function(data, ctypes.c_size_t(len(data)), ctypes.c_uint64(seed))
