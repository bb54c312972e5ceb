"""What a program did, for diagnosis, the shape tracker and grading. Nothing here names a crime."""
