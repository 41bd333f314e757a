// Loads the archived page into pywb's frame.
{
  const { url, prefix, timestamp } = document.currentScript.dataset;
  window.cframe = new ContentFrame({ url: url + location.hash, prefix, request_ts: timestamp, iframe: "#replay_iframe" });
}
