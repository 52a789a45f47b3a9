from brain_shared.migrating import run_environment
from brain_steering.store import metadata

run_environment(metadata)
