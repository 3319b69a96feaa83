# The base that the bundled systems share: Python, umtkit and lmplz. Its context is this folder alone.
# BASE_IMAGE is any Debian image whose python3 is 3.11 or later, with venv.
ARG BASE_IMAGE=python:3.11-slim-bookworm

# The harness's Dockerfile starts with the same step, so the two builds share it.
FROM ${BASE_IMAGE} AS compiler
RUN apt-get update -q \
    && apt-get install -qy --no-install-recommends cmake g++ libpython3-dev ninja-build \
    && python3 -m venv /opt/build


# lmplz is linked statically, so that the last stage needs no Boost.
FROM compiler AS lmplz
RUN apt-get update -q && apt-get install -qy --no-install-recommends \
    libboost-program-options-dev libboost-system-dev libboost-test-dev libboost-thread-dev
WORKDIR /kenlm
RUN echo "kenlm==0.3.0 --hash=sha256:c4628bb9fb63c8a6f9240035b8b037385cfc404cb72e933cf48878291edac1e8" >pin \
    && /opt/build/bin/pip download --quiet --no-deps --no-binary kenlm --requirement pin \
    && tar --extract --strip-components 1 --file kenlm-*.tar.gz \
    && cmake -B build -G Ninja -D CMAKE_BUILD_TYPE=Release -D FORCE_STATIC=ON \
    && cmake --build build --target lmplz \
    && install -D --strip build/bin/lmplz /out/bin/lmplz \
    && install -D --mode 644 --target-directory /out/share/doc/kenlm LICENSE COPYING*


FROM compiler AS native
RUN /opt/build/bin/pip install --quiet nanobind==3.1.0
COPY native /native
RUN cmake -S /native -B /build -G Ninja -D CMAKE_BUILD_TYPE=Release \
    -D Python_EXECUTABLE=/opt/build/bin/python -D nanobind_DIR="$(/opt/build/bin/python -m nanobind --cmake_dir)" \
    && cmake --build /build \
    && cmake --install /build --prefix /out --strip


FROM ${BASE_IMAGE}
# A job's root is read-only, so Python cannot keep bytecode, and the official images ship none.
RUN python3 -m compileall -q -x '/(site-packages|tests?)/' \
    "$(python3 -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')" \
    && python3 -m venv /opt/venv \
    && echo /opt/toolkit >"$(echo /opt/venv/lib/*/site-packages)/toolkit.pth"
ENV PATH=/opt/venv/bin:$PATH UMTKIT_IMAGE=1
COPY requirements.txt /opt/toolkit/
RUN pip install --quiet --no-cache-dir --no-deps --requirement /opt/toolkit/requirements.txt && pip check

# A CUDA build of torch brings the CUDA libraries; only the driver comes from the host.
ARG DEVICE=cpu
ARG TORCH=pypi
ARG TORCH_INDEX=https://download.pytorch.org/whl
COPY neural/requirements.txt neural/install.sh /opt/toolkit/neural/
RUN case "$DEVICE" in \
    cpu) ;; \
    cuda) sh /opt/toolkit/neural/install.sh "$TORCH" "$TORCH_INDEX" \
        && python3 -c 'import torch; assert torch.version.cuda, f"torch {torch.__version__} has no CUDA; pass build.TORCH=cu130"' ;; \
    *) echo "DEVICE is '$DEVICE'; it must be cpu or cuda" >&2; exit 1 ;; \
    esac

COPY --from=lmplz /out /usr/local
COPY --from=native /out /opt/toolkit
COPY . /opt/toolkit/umtkit
# Jobs run under the caller's uid, so all files must be readable. The import checks the hash of the C++ sources.
RUN python3 -m compileall -q /opt/toolkit && chmod -R a+rX /opt/toolkit && python3 -c "import umtkit"
