// Shows the copy buttons, where the browser lets a page copy. Elsewhere one click selects the text.
if (navigator.clipboard) {
  for (const button of document.querySelectorAll(".copyable button")) {
    button.hidden = false;
    button.addEventListener("click", async () => {
      await navigator.clipboard.writeText(button.previousElementSibling.textContent);
      button.textContent = "Copied";
      setTimeout(() => (button.textContent = "Copy"), 1500);
    });
  }
}
