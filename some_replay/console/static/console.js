// Gives a list the items of its fresh copy. Those that it has stay, so an open log stays open.
function updateList(list, fresh) {
  const items = [...fresh.children].map((item) => document.getElementById(item.id) ?? item.cloneNode(true));
  for (const item of [...list.children]) if (!items.includes(item)) item.remove();
  items.forEach((item, place) => {
    if (list.children[place] !== item) list.insertBefore(item, list.children[place] ?? null);
  });
}

// Keeps the parts of a page that are marked data-list or data-live up to date.
// Without it, the page reloads.
async function refresh() {
  try {
    const response = await fetch(location.href);
    if (response.redirected) return location.reload();
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    for (const list of document.querySelectorAll("[data-list]")) {
      const now = fresh.getElementById(list.id);
      if (now) updateList(list, now);
    }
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
