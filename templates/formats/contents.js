// Collapse the table of contents into a bar where the viewport has no margin for it.
const navigation = document.getElementById("TOC");
if (navigation) {
  const [details, summary] = ["details", "summary"].map((tag) => document.createElement(tag));
  const heading = navigation.querySelector("h2");
  summary.textContent = heading.textContent;
  heading.remove();
  details.append(summary, ...navigation.children);
  navigation.append(details);
  document.body.prepend(navigation);

  const wideViewport = matchMedia("(min-width: 75rem)");
  const resetContents = () => (details.open = wideViewport.matches);
  resetContents();
  wideViewport.addEventListener("change", resetContents);
  navigation.addEventListener("click", (event) => event.target.closest("a") && resetContents());
  navigation.addEventListener("keydown", (event) => event.key === "Escape" && resetContents());
}

// Expand an author's collapsed sections while the page is printed.
addEventListener("beforeprint", () => {
  for (const section of document.querySelectorAll("details:not([open])")) {
    section.open = true;
    addEventListener("afterprint", () => (section.open = false), { once: true });
  }
});
