# BASE is the image of umtkit's Dockerfile. The harness builds it first, because of `base:` in system.yaml.
ARG BASE
# Any image with /bin/micromamba.
ARG MAMBA_IMAGE=mambaorg/micromamba:2
FROM ${MAMBA_IMAGE} AS mamba


FROM ${BASE}
RUN pip install --quiet --no-cache-dir --constraint /opt/toolkit/umtkit/neural/requirements.txt sentencepiece

# fairseq does not import on Python 3.11, so it gets its own environment. Only its commands go on PATH.
COPY --from=mamba /bin/micromamba /usr/local/bin/
ARG DEVICE=cpu
# The version and build of conda-forge's pytorch.
ARG FAIRSEQ_TORCH="*=$DEVICE*"
RUN export MAMBA_ROOT_PREFIX=/tmp/mamba CONDA_OVERRIDE_CUDA=$([ "$DEVICE" = cuda ] && echo 12.9) \
    && micromamba create --quiet --yes --prefix /opt/fairseq --override-channels --channel conda-forge \
        fairseq=0.12.3 "pytorch=$FAIRSEQ_TORCH" \
    && rm -r /tmp/mamba \
    && ln -s /opt/fairseq/bin/fairseq-* /usr/local/bin/

WORKDIR /system
COPY . .
RUN chmod -R a+rX .
