// Starts pywb's banner with the settings that the page carries, since it may have no inline script.
{
  const { settings, language } = document.currentScript.dataset;
  VueUI.main(JSON.parse(settings), language, i18nStrings);
}
