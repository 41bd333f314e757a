"""Every class by which we extend pywb's server. Importing `app` lets gevent patch the process."""
