// Mends what pywb's banner gets wrong for keyboards and screen readers, each time it redraws.
function mend() {
  for (const button of document.querySelectorAll('.app [aria-pressed^="function"]')) {
    button.removeAttribute("aria-pressed");
  }
  for (const link of document.querySelectorAll('.app [tabindex="1"]')) link.tabIndex = 0;
  for (const scroller of document.querySelectorAll(".app .scroll:not([tabindex])")) scroller.tabIndex = 0;
}
new MutationObserver(mend).observe(document.querySelector(".app"), { childList: true, subtree: true });
mend();

// The frame's notice is about the first page in it, and goes when another is loaded.
let loads = 0;
document.addEventListener("load", (event) => {
  if (event.target.id === "replay_iframe" && event.target.src && ++loads > 1) {
    document.querySelector(".frame-notice")?.remove();
  }
}, true);
