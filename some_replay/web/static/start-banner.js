// Starts pywb's banner with the settings that the page carries, since it may have no inline script.
{
  // pywb's tooltip for a day names the month after it. The day is under its bar in any case.
  const words = { ...i18nStrings, "{capture_text} on {date}": "{capture_text}" };
  // The locale settles only how dates are written, and banner.js rewrites them from this form.
  VueUI.main(JSON.parse(document.currentScript.dataset.settings), "en-GB", words);
}
