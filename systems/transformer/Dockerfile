# BASE is the image of umtkit's Dockerfile. The harness builds it first, because of `base:` in system.yaml.
ARG BASE
FROM ${BASE}
RUN pip install --quiet --no-cache-dir --requirement /opt/toolkit/umtkit/neural/requirements.txt
WORKDIR /system
COPY . .
RUN chmod -R a+rX .
