"""The WSGI entry point, for a server with gevent workers. It serves $SOME_REPLAY_ROOT."""

from gevent import monkey

monkey.patch_all()

import os
from pathlib import Path

from some_replay.config import load_config
from some_replay.web.pywb.app import App

_config = load_config(Path(os.environ.get("SOME_REPLAY_ROOT", ".")))
os.chdir(_config.root)  # pywb reads paths in config.yaml from the current folder
application = App(_config)
