// Keeps the parts of a page that are marked data-live up to date. Without it, the page reloads.
async function refresh() {
  try {
    const response = await fetch(location.href);
    if (response.redirected) return location.reload();
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    for (const part of document.querySelectorAll("[data-live]")) {
      const now = fresh.getElementById(part.id);
      // By text, since a form's token differs each time, and a button must keep its focus.
      if (now && now.textContent !== part.textContent) part.replaceChildren(...now.childNodes);
    }
    document.getElementById("offline").hidden = response.ok;
    if (response.ok && !fresh.querySelector("[data-changing]")) return;
  } catch {
    document.getElementById("offline").hidden = false;
  }
  setTimeout(refresh, 1000);
}

if (document.querySelector("[data-changing]")) setTimeout(refresh, 1000);
