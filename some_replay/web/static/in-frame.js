// Tells pywb's frame which capture this is, as pywb's own script does for rewritten pages.
if (window.parent !== window) {
  const capture = JSON.parse(document.currentScript.dataset.capture);
  window.parent.postMessage({ wb_type: "load", title: document.title, ...capture }, location.origin);
}
