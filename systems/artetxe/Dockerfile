# BASE is the image of umtkit's Dockerfile. The harness builds it first, because of `base:` in system.yaml.
ARG BASE
FROM ${BASE}
# The neural stage on a CPU needs build.NEURAL=true. The CUDA base image has these packages already.
ARG NEURAL=false
ARG TORCH=cpu
ARG TORCH_INDEX=https://download.pytorch.org/whl
RUN if [ "$NEURAL" = true ]; then sh /opt/toolkit/umtkit/neural/install.sh "$TORCH" "$TORCH_INDEX"; fi
WORKDIR /system
COPY . .
RUN chmod -R a+rX .
