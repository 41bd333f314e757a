"""The pywb extension. Importing `app` lets gevent patch the process."""
