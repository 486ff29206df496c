// The terminal's colours. They are the page's, so they follow its light and dark themes.

/** It fires `change` when the theme does. */
export const darkTheme = matchMedia("(prefers-color-scheme: dark)");

/** The colours for xterm.js. */
export function terminalTheme() {
  const style = getComputedStyle(document.documentElement);
  const foreground = style.getPropertyValue("--ink");
  const background = style.getPropertyValue("--paper");
  return {
    foreground,
    background,
    cursor: foreground,
    cursorAccent: background,
    selectionBackground: `${style.getPropertyValue("--accent")}55`,
  };
}

/** The colours as the daemon takes them, which it gives to a program that asks. */
export function viewerColours() {
  const { foreground, background } = terminalTheme();
  // The bundler shortens #ffffff to #fff.
  const digits = (/** @type {string} */ hex) =>
    hex.length === 4 ? hex.slice(1).replace(/./g, "$&$&") : hex.slice(1);
  return `${digits(foreground)} ${digits(background)}`;
}
