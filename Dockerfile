# The harness: `bench`, with the suites, the templates and the bundled systems.
# BASE_IMAGE is any Debian image whose python3 is 3.11 or later, with venv.
ARG BASE_IMAGE=python:3.11-slim-bookworm

# umtkit's Dockerfile starts with the same step, so the two builds share it.
FROM ${BASE_IMAGE} AS compiler
RUN apt-get update -q \
    && apt-get install -qy --no-install-recommends cmake g++ libpython3-dev ninja-build \
    && python3 -m venv /opt/build


FROM compiler AS wheel
COPY . /source
RUN chmod -R a+rX /source && /opt/build/bin/pip wheel --quiet --no-deps --wheel-dir /out /source


FROM ${BASE_IMAGE}
# The root may be read-only, so that Python cannot keep bytecode, and the official images ship none.
RUN python3 -m compileall -q -x '/(site-packages|tests?)/' \
    "$(python3 -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')" \
    && python3 -m venv /opt/venv
ENV PATH=/opt/venv/bin:$PATH

# The dependencies have a layer of their own, which a change to the code leaves alone.
WORKDIR /opt/install
COPY pyproject.toml constraints.txt ./
RUN python3 -c 'import sys, tomllib; print(*tomllib.load(sys.stdin.buffer)["project"]["dependencies"], sep="\n")' \
    <pyproject.toml >requirements.txt \
    && pip install --quiet --no-cache-dir --constraint constraints.txt --requirement requirements.txt

COPY --from=wheel /out .
COPY tools/as-owner /usr/local/bin/
RUN pip install --quiet --no-cache-dir --no-deps ./*.whl && chmod 755 /usr/local/bin/as-owner

# A uid that the image does not know has no home of its own.
ENV HOME=/tmp
WORKDIR /work
ENTRYPOINT ["bench"]
CMD ["--help"]
