# BASE is the image of umtkit's Dockerfile. The harness builds it first, because of `base:` in system.yaml.
ARG BASE
FROM ${BASE}
# The CUDA base image has torch already, and keeps its own build.
ARG TORCH=cpu
ARG TORCH_INDEX=https://download.pytorch.org/whl
RUN sh /opt/toolkit/umtkit/neural/install.sh "$TORCH" "$TORCH_INDEX"
WORKDIR /system
COPY requirements.txt .
RUN pip install --quiet --no-cache-dir --no-deps --requirement requirements.txt && pip check
COPY . .
RUN chmod -R a+rX .
