"""A few notes, and questions that they do and do not answer."""

NOTES = {
    "gitea.md": "# Gitea\n\nGitea runs on the host forge and listens on port 3000.",
    "backups.md": "# Backups\n\nRestic backs up the NAS every night at 02:30 to an offsite bucket.",
    "printer.md": "# Label printer\n\nThe label printer is called quokka and sits in the garage.",
    "wifi.md": "# Guest Wi-Fi\n\nGuest Wi-Fi is on VLAN 40 and cannot reach the servers.",
}
GITEA = "Which port does Gitea listen on?"
BACKUPS = "When does restic back up the NAS?"
PRINTER = "What is the label printer called?"
SOURDOUGH = "How do I bake sourdough bread?"
