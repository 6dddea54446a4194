"""`daat doctor`. It must run where torch and the other libraries do not, so it imports them only in another process."""
