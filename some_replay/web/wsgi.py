"""The WSGI entry point, for a server with gevent workers. It serves $SOME_REPLAY_ROOT."""

from gevent import monkey

monkey.patch_all()

import os

from some_replay.web.pywb.app import App, public_archive

_archive = public_archive(os.environ.get("SOME_REPLAY_ROOT", "."))
os.chdir(_archive.config.root)  # pywb reads paths in config.yaml from the current folder
application = App(_archive)
