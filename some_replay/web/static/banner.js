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

// The server writes the notice for the frame's first page. This writes it for the later ones.
const plain = (url) => unescape(url).replace(/^\w+:\/+(www\.)?|#.*/g, "").replace(/\/(?=\?|$)/, "");
let shown;
addEventListener("message", ({ data, source }) => {
  const frame = document.querySelector("#replay_iframe");
  if (!frame || source !== frame.contentWindow || data?.wb_type !== "load") return;
  const previous = shown;
  shown = source.location.href;
  if (!previous || previous === shown) return;
  document.querySelector(".frame-notice")?.remove();
  const [asked, url] = [shown.split(/mp_\/(.*)/)[1], source.wbinfo?.url]; // cards have no wbinfo
  if (!asked || !url || plain(asked) === plain(url)) return;
  const notice = Object.assign(document.createElement("p"), { className: "frame-notice", role: "status" });
  const served = Object.assign(document.createElement("code"), { textContent: url });
  notice.append("That exact URL is not held. This is the capture of ", served);
  frame.parentElement.before(notice);
});
