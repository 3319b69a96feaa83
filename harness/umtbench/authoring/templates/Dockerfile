ARG BASE_IMAGE=python:3.11-slim-bookworm
FROM ${BASE_IMAGE}

# Install what the system needs here: its commands run with no network and a read-only root.

WORKDIR /system
COPY . .
# Commands run as the calling user, who must be able to read these whatever the checkout's umask was.
RUN chmod -R a+rX .
