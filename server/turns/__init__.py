"""Records what each turn did to a workspace's files, and keeps or undoes it afterwards."""
