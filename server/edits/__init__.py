"""Works out what an edit, a patch or a shell command will write."""
