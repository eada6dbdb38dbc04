"""Results: table schemas, storage in a folder or in S3, and SQL."""
