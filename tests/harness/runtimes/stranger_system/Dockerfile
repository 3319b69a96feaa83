# Only Python and a shell are kept, because Apptainer's tests unpack several versions of this image.
ARG BASE_IMAGE=python:3.11-slim-bookworm
FROM ${BASE_IMAGE} AS full
RUN library=$(python3 -c 'import sysconfig; print(sysconfig.get_path("stdlib"))') \
    && programs="/bin/sh /bin/true $(command -v python3)" \
    && mkdir /small \
    && cp -a --parents "$library" /small \
    && cp -L --parents $programs $(ldd $programs | grep -o '/[^ ]*\.so[^ ]*' | sort -u) /small

FROM scratch
COPY --from=full /small /
ARG FLAVOUR=plain
ENV FLAVOUR=$FLAVOUR PATH=/usr/local/bin:/usr/bin:/bin LANG=C.UTF-8
WORKDIR /system
COPY . .
