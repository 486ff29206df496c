// Returns the contrast, as WCAG defines it, of each piece of text that the page shows.
() => {
  const pixel = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  /** The luminance of these colours, painted over one another. */
  function luminance(colours) {
    for (const colour of colours) {
      pixel.fillStyle = colour;
      pixel.fillRect(0, 0, 1, 1);
    }
    const [red, green, blue] = [...pixel.getImageData(0, 0, 1, 1).data]
      .map((byte) => byte / 255)
      .map((part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
  }
  function contrast(element) {
    const styles = [];
    for (let each = element; each; each = each.parentElement) styles.unshift(getComputedStyle(each));
    const grounds = styles.map((style) => style.backgroundColor);
    const opacity = styles.reduce((product, style) => product * style.opacity, 1);
    const ink = `color-mix(in srgb, ${styles.at(-1).color} ${opacity * 100}%, transparent)`;
    const pair = [luminance(grounds) + 0.05, luminance([...grounds, ink]) + 0.05];
    return Math.max(...pair) / Math.min(...pair);
  }
  const found = [];
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const { parentElement: element, data: text } = texts.currentNode;
    // A control that is disabled is faint on purpose.
    if (!text.trim() || element.closest(":disabled, [aria-disabled=true]")) continue;
    if (element.checkVisibility({ visibilityProperty: true })) found.push([text, contrast(element)]);
  }
  return found;
};
