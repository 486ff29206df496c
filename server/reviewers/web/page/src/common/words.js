// How agents' text and the daemon's figures are put on the page.

// They draw as nothing, or reorder the text around them. U+FE0F follows many ordinary emoji.
export const INVISIBLE = /[\p{Default_Ignorable_Code_Point}\u2028\u2029\ufff9-\ufffb](?<!\ufe0f)/gu;

/**
 * One line in which no character can hide or move another.
 * @param {string} text
 */
export function plain(text) {
  const spell = (/** @type {string} */ found) => `<${found.codePointAt(0)?.toString(16)}>`;
  return text.replace(INVISIBLE, spell).replace(/[\p{Cc}\p{Cs}]/gu, spell);
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} seconds Since 1970. */
export function when(seconds) {
  const time = new Date(seconds * 1000);
  const isToday = time.toDateString() === new Date().toDateString();
  const day = isToday ? {} : /** @type {const} */ ({ month: "short", day: "numeric" });
  return time.toLocaleString([], { ...day, hour: "numeric", minute: "2-digit" });
}

/** @param {string} path */
export function baseName(path) {
  return path.split(/[/\\]/).at(-1) || path;
}
