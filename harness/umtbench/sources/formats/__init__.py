"""The formats of users' files. A reader takes a stream of bytes and a `Request`, and yields lines."""
