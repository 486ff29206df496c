"""Lists, shows and decides the files of a turn."""
