"""What the parent can ask of a judge or a worker. They run the halves of each check."""
