// Light or dark. Loaded before the page is drawn, so that it does not flash in the other theme.
"use strict";

{
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  const announce = () => dispatchEvent(new Event("themechange"));
  const withStorage = (use) => {
    try {
      return use(localStorage);
    } catch {
      return null; // storage is switched off: the choice lasts for this page
    }
  };

  root.style.colorScheme = withStorage((storage) => storage.getItem("pixtrack-theme")) ?? "";
  system.addEventListener("change", announce);
  addEventListener("click", (event) => {
    if (!event.target.closest("#theme")) return;
    const isDark = root.style.colorScheme ? root.style.colorScheme === "dark" : system.matches;
    root.style.colorScheme = isDark ? "light" : "dark";
    withStorage((storage) => storage.setItem("pixtrack-theme", root.style.colorScheme));
    announce();
  });
}
