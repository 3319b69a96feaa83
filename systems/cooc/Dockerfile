# BASE is the image of umtkit's Dockerfile, which `base:` in system.yaml has the harness build first.
ARG BASE
FROM ${BASE}
WORKDIR /system
COPY . .
RUN chmod -R a+rX .
