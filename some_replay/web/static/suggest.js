// Offers handles and hashtags for the word being typed, in the browser's own list.
for (const input of document.querySelectorAll("input[data-suggest]")) {
  const list = Object.assign(document.createElement("datalist"), { id: `suggestions-${Math.random()}` });
  input.after(list);
  input.setAttribute("list", list.id);
  let timer;
  input.addEventListener("input", () => {
    clearTimeout(timer);
    const typed = input.value;
    const [, before, word] = typed.match(/^(.*?)((?:[@#]|\b(?:from|to):)[^\s()"]+)$/) ?? [];
    if (!word) return list.replaceChildren();
    timer = setTimeout(async () => {
      const answer = await fetch(`${input.dataset.suggest}?q=${encodeURIComponent(word)}`).catch(() => null);
      if (!answer?.ok || input.value !== typed) return;
      const { suggestions } = await answer.json();
      list.replaceChildren(...suggestions.map(({ value, label }) => new Option(label, before + value)));
    }, 120);
  });
}
