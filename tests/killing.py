"""Runs the command, and sends it SIGKILL as it reaches a line of the code that writes.

`python -m tests.killing FILE:LINE:TIME ARGUMENTS...`. With `-` for the place it prints every one.
"""

import os
import signal
import sys
from collections import Counter
from pathlib import Path

from some_replay import cli, folder, updates
from some_replay.catalog import outbox, restrictions, writer
from some_replay.indexing import cataloguer, cdxj, indexer, search_sync
from some_replay.ingest import converter, importer, ledger
from some_replay.search.tantivy import engine
from some_replay.util import files, manifest

WRITING = (folder, files, converter, importer, ledger, outbox, restrictions, writer, engine)
WRITING += (updates, cataloguer, cdxj, search_sync, indexer, manifest)
FILES = {module.__file__: Path(module.__file__).name for module in WRITING}

if __name__ == "__main__":
    # Small limits, so that a small collection goes through every step that a large one does.
    cataloguer.COMMIT_BYTES = cdxj.SMALL = cdxj.RUN_BYTES = 1
    search_sync.DOCUMENTS_PER_BATCH = 20
    fatal, reached = sys.argv.pop(1), Counter()

    def trace(frame, event, _):
        if name := FILES.get(frame.f_code.co_filename):
            reached[line := f"{name}:{frame.f_lineno}"] += 1
            if fatal == "-":
                print(f"{line}:{reached[line]}")
            elif fatal == f"{line}:{reached[line]}":
                os.kill(os.getpid(), signal.SIGKILL)
            return trace
        return None

    sys.settrace(trace)
    cli.main()
