# BASE is the image of umtkit's Dockerfile. The harness builds it first, because of `base:` in system.yaml.
ARG BASE
FROM ${BASE}
WORKDIR /system
COPY requirements.txt .
RUN pip install --quiet --no-cache-dir --no-deps --requirement requirements.txt && pip check
COPY . .
RUN chmod -R a+rX .
