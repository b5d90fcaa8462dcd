// Light or dark follows the system until the button is pressed. This runs before the first paint.

const root = document.documentElement;
const systemTheme = () => (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
root.dataset.theme = localStorage.getItem("dream-theme") ?? "";

document.addEventListener("click", (event) => {
  if (event.target.id !== "theme") return;
  const next = (root.dataset.theme || systemTheme()) === "dark" ? "light" : "dark";
  root.dataset.theme = next === systemTheme() ? "" : next;
  localStorage.setItem("dream-theme", root.dataset.theme);
});
