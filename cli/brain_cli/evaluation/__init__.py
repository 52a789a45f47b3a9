"""`brain eval`: measures the search and the gate on labelled questions. All names are internal."""
