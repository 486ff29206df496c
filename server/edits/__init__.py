"""Works out what an edit, a patch or a shell command will write. Nothing here writes a file.

1. An agent's tool call becomes one `FileEdit` for each file: a function from the file's present
   text to its next (`file_edit`). The gate reads the file, calls it and shows the result.
2. Search-and-replace tools are in `replacing` and `matching`, patches in `patch_syntax`, `hunks`
   and `patching`, and notebook cells in `notebook`. Agents differ in what they forgive and in
   what they do to line endings, and a `Matching` or a `Dialect` lists one agent's habits.
3. A result is exact if the agent's own input is sure to give it. If it is not, or the person has
   corrected it, the agent is handed an `explicit` input that can give only the reviewed text.
   Where its tool has no such input, EditError says why.
4. A shell command's text is not computed. `shell` only names the files that it would touch.
5. Small input can ask for a huge result. `budget` refuses that before it is built.
"""
