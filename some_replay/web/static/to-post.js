// Starts at the post that was asked for, when its ancestors push it out of sight.
const offset = document.querySelector(".card.full").getBoundingClientRect().top;
if (offset > innerHeight * 0.6) scrollBy(0, offset - innerHeight * 0.25);
