"""Makes closed spools searchable, in a process of its own so that no stream has to wait."""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path


class Indexer:
    def __init__(self, root: Path, collection: str, tell: Callable[[str], None]) -> None:
        module = [sys.executable, "-P", "-m", "some_replay"]
        self._command, self._tell = (
            [*module, "--root", str(root), "index", "--quick", collection],
            tell,
        )
        self._process: subprocess.Popen[bytes] | None = None
        self._output = tempfile.TemporaryFile()  # noqa: SIM115 - it lasts as long as the run
        self.is_due = True
        self.is_current = False

    def attend(self) -> bool:
        """Starts indexing if it is due, and tells whether indexing is running."""
        if self._process and self._process.poll() is None:
            return True
        if self._process:
            self._output.seek(0)
            self.is_current = self._process.returncode in (0, 1)
            if self._process.returncode:
                self._tell(f"Indexing: {self._output.read().decode(errors='replace')}")
            self._process = None
        if self.is_due:
            self.is_due = self.is_current = False
            self._output.seek(0)
            self._output.truncate()
            self._process = subprocess.Popen(
                self._command,
                stdin=subprocess.DEVNULL,
                stdout=self._output,
                stderr=self._output,
                start_new_session=True,  # Ctrl-C is meant for the harvest
            )
        return self._process is not None
