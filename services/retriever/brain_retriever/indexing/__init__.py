"""From an uploaded file to rows that a search can find.

`intake` stores the file as pending and queues a job. `indexer` reads and embeds it, and `versions`
swaps it in. `upkeep` queues what must be tried again, and `catalog` reports on all of it.
"""
