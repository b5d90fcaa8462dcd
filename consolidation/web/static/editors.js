// The boxes in which a change or a note is reworded.

export const isUnsaved = (element) =>
  [...element.querySelectorAll(".editor[open] textarea")].some(
    (box) => box.value !== box.defaultValue,
  );

export function focusText(editor) {
  const text = editor.querySelector("textarea");
  text.focus();
  text.setSelectionRange(text.value.length, text.value.length);
}

// Add the boxes of the summaries that could not follow an edit, and return the first.
export function askFor(form, fields) {
  const first = fields.querySelector("textarea");
  for (const field of [...fields.children]) {
    const shown = form.querySelector(`[data-summary="${field.dataset.summary}"]`);
    if (shown) shown.replaceWith(field);
    else form.querySelector(".row").before(field);
  }
  return first;
}

document.addEventListener("reset", ({ target }) => {
  const editor = target.closest(".editor");
  editor.open = false;
  (editor.closest("[data-item]") ?? editor.querySelector("summary")).focus();
});

// Opened here rather than by the browser, so that the very next key lands in the text.
document.addEventListener("click", (event) => {
  const editor = event.target.closest(".editor > summary")?.parentElement;
  if (!editor || editor.open) return;
  event.preventDefault();
  editor.open = true;
  focusText(editor);
});
