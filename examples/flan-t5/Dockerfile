ARG BASE_IMAGE=python:3.11-slim-bookworm
FROM ${BASE_IMAGE}

WORKDIR /system
COPY requirements.txt .
RUN python3 -m pip install --no-cache-dir -r requirements.txt

# The weights are not among these. As `assets`, they are mounted read-only at /system/weights.
COPY . .
RUN chmod -R a+rX .
