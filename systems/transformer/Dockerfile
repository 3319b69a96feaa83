# BASE is the image of umtkit's Dockerfile, which `base:` in system.yaml has the harness build first.
ARG BASE
FROM ${BASE}
RUN pip install --quiet --no-cache-dir --requirement /opt/toolkit/umtkit/neural/requirements.txt
WORKDIR /system
COPY . .
RUN chmod -R a+rX .
