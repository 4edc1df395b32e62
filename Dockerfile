ARG BASE=python:3.11-slim-bookworm

FROM ${BASE} AS build
RUN python3 -m venv /opt/reelkin
COPY requirements/runtime.txt /source/
RUN /opt/reelkin/bin/pip install --no-cache-dir --requirement /source/runtime.txt
ARG TEXT=
COPY requirements/text.txt /source/
RUN [ -z "$TEXT" ] || /opt/reelkin/bin/pip install --no-cache-dir --requirement /source/text.txt
COPY pyproject.toml README.md /source/
COPY reelkin /source/reelkin
COPY offline /source/offline
COPY app /source/app
COPY cli /source/cli
RUN /opt/reelkin/bin/pip install --no-cache-dir --no-deps /source

FROM ${BASE}
# docker-compose.inputs.yml says why the input's folders are deep.
RUN useradd --create-home --uid 10001 reelkin \
    && install --directory --owner reelkin /data /var/cache/reelkin \
    && mkdir --parents /input/ratings/_/_/_/_/_/_ /input/movies/_/_/_/_/_/_
COPY --from=build /opt/reelkin /opt/reelkin
ENV PATH=/opt/reelkin/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    NUMBA_CACHE_DIR=/var/cache/reelkin \
    REELKIN_MODEL_DIR=/data/models \
    HF_HOME=/data/downloads/huggingface \
    REELKIN_CACHE_DIR=/data/downloads
USER 10001
WORKDIR /data
# Compiles the kernels into the image. On another kind of processor, they compile again at first use.
RUN reelkin build --out /tmp/sample && python -m app.serving.warmup /tmp/sample && rm -r /tmp/sample
VOLUME /data
EXPOSE 8000
# The server is not ready until the first build has ended.
HEALTHCHECK --interval=10s --start-period=30m \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000, timeout=5); c.request('GET', '/readyz'); exit(c.getresponse().status != 200)"]
CMD ["reelkin", "serve", "--host", "0.0.0.0"]
