"""What the runtimes that use containers share: which files a container gets, and where it finds them."""
