# BASE is the image of umtkit's Dockerfile. The harness builds it first, because of `base:` in system.yaml.
ARG BASE
FROM ${BASE}
# The neural stage on a CPU needs build.NEURAL=true. The CUDA base image has these packages already.
ARG NEURAL=false
RUN if [ "$NEURAL" = true ]; then pip install --quiet --no-cache-dir --requirement /opt/toolkit/umtkit/neural/requirements.txt; fi
WORKDIR /system
COPY . .
RUN chmod -R a+rX .
