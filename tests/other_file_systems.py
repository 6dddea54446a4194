"""Stand-ins for Windows' held files and for a mounted drive."""

import errno
import io
import os
import shutil
from collections import Counter
from pathlib import Path


class Scanner:
    """Holds the files under a folder open, and lets each operation through only after refusing it so many times.

    The errors are those of CPython on Windows: `open` goes through the C library, and so carries no Windows code. A
    folder cannot be renamed while a file in it is open, nor removed until its deleted files are closed.
    """

    def __init__(self, monkeypatch, folder, refusals=2):
        self.folder, self.refusals, self.never_lets_go = Path(folder), refusals, ()
        self.refused, self._tries = Counter(), Counter()
        self._monkeypatch = monkeypatch
        self._guard(io, "open", None, errno.EACCES, "Permission denied")
        self._guard(os, "unlink", 32, errno.EACCES, "The file is being used by another process")
        self._guard(os, "rmdir", 145, errno.ENOTEMPTY, "The directory is not empty")
        for name in ("replace", "rename"):
            self._guard(os, name, 5, errno.EACCES, "Access is denied", paths=2)
        # As on Windows, rmtree then names each file in full.
        monkeypatch.setattr(shutil, "_use_fd_functions", False)
        monkeypatch.setattr(shutil, "_rmtree_impl", shutil._rmtree_unsafe, raising=False)

    def _holds(self, operation, paths):
        held = [path for path in paths if path.is_relative_to(self.folder) and path.exists() and path.suffix != ".lock"]
        if operation != "open" and any(path.match(pattern) for path in held for pattern in self.never_lets_go):
            return True
        key = (operation, *held)
        self._tries[key] += 1
        if held and self._tries[key] <= self.refusals:
            return True
        # Removing a tree starts again from its top, so a file that has been let go stays so.
        if operation not in ("unlink", "rmdir"):
            del self._tries[key]
        return False

    def _guard(self, module, name, winerror, number, text, paths=1):
        real = getattr(module, name)

        def guarded(*arguments, **options):
            named = [os.fspath(each) for each in arguments[:paths] if isinstance(each, str | Path)]
            if self._holds(name, list(map(Path, named))):
                self.refused[name] += 1
                error = OSError(number, text, named[0], None, *named[1:])
                error.winerror = winerror
                raise error
            return real(*arguments, **options)

        self._monkeypatch.setattr(module, name, guarded)


def mount_drive(monkeypatch, folder, number=errno.ENOSYS):
    """Under `folder` nothing can be locked, and no folder can be forced to disk."""
    import fcntl

    def limited(real, refuses):
        def call(file, *arguments):
            status = os.fstat(file if isinstance(file, int) else file.fileno())
            if any(os.path.samestat(status, path.stat()) and refuses(path) for path in (folder, *folder.rglob("*"))):
                code = errno.EINVAL if real is fsync else number
                raise OSError(code, os.strerror(code))
            return real(file, *arguments)

        return call

    fsync = os.fsync
    monkeypatch.setattr(fcntl, "flock", limited(fcntl.flock, Path.is_file))
    monkeypatch.setattr(os, "fsync", limited(fsync, Path.is_dir))
