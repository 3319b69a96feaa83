# BASE is the image of umtkit's Dockerfile, which `base:` in system.yaml has the harness build first.
ARG BASE
FROM ${BASE}
# The neural stage on a CPU needs build.NEURAL=true. The CUDA base has these already.
ARG NEURAL=false
RUN if [ "$NEURAL" = true ]; then pip install --quiet --no-cache-dir --requirement /opt/toolkit/umtkit/neural/requirements.txt; fi
WORKDIR /system
COPY . .
RUN chmod -R a+rX .
