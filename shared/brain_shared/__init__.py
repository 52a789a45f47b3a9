"""What two or more parts of Brain need. Internal, but for the JSON that `contracts` describes."""
